"""Find the 3D files under a folder, for indexing and for training."""
