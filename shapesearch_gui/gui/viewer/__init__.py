"""The interactive 3D viewports."""
