"""Search with a piece in the window."""
