"""Shapes in memory: reading, posing, sampling and aligning them."""
