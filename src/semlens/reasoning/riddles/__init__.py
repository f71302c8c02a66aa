"""Image riddles (Aditya et al., UAI 2018): the one word that several pictures share."""
