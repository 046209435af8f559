"""Child processes, which keep a crash or a heavy import away from the caller."""
