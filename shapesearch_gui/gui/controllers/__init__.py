"""Qt objects without widgets that run the window's background work."""
