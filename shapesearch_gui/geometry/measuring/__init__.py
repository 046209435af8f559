"""Measures a shape in its file's coordinates: bores and shafts, distances and sections."""
