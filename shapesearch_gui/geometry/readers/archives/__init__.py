"""ZIP, 7z and RAR archives, read within the limits."""
