"""Aligns one surface with another, to tell whether it is a copy and to measure how it differs.

Importing `relation`, `motion` and `difference` is cheap. The other modules load compiled code.
"""
