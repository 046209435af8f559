"""DLAN and GVCNN: from a shape to its embeddings."""
