"""Search with a piece: the models that contain a broken part, a scan or a region."""
