"""Tours that lead the real window through its states, and the camera that follows them."""
