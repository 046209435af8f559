"""Finds where a piece lies on a model: local features propose poses, and alignment checks them."""
