"""Training and evaluating the descriptors."""
