"""The tools of the 3D view: painting a region, measuring and sections."""
