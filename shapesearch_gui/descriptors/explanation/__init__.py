"""What the networks saw in a shape, as numbers and as diagrams. Neither torch nor Qt is needed."""
