"""Image search by scene graphs and embeddings, with not, and, or."""
