"""Decentralized Attribution of Generative Models (Kim, Ren and Yang, ICLR 2021)."""
