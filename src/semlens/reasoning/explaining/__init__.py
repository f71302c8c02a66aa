"""PSL-VQA (Aditya et al., AAAI 2018): an answer to an open question, with the evidence for it."""
