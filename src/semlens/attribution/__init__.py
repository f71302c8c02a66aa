"""Whose image is this: keyed marks on any image, and generators that are tuned to a key."""
