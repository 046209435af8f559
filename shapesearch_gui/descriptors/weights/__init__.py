"""Sets of weights on disk: opening, fingerprinting, saving, and loading into torch."""
