"""Builds the bundled weights from openly licensed models that have no labels."""
