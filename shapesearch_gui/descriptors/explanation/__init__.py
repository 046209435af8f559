"""The networks' inputs and intermediate outputs, as numbers and diagrams.

It needs no torch or Qt.
"""
