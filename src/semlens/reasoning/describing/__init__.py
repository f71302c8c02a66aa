"""Scene description graphs (Aditya et al., CVIU 2017), and the sentences that come from them."""
