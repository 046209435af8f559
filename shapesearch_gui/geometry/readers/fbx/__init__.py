"""Autodesk FBX."""
