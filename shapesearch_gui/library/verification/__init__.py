"""Decide by alignment whether two models are copies, for search and for duplicates."""
