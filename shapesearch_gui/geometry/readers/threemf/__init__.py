"""3MF, and the slicer projects that are built on it."""
