"""The training steps of each network."""
