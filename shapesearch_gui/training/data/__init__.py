"""Labelled models: finding, vetting, splitting and reading them."""
