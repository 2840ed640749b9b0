"""Term-class counts, and the weights and class profiles learned from them."""
