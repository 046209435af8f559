"""Pictures of shapes, drawn on the CPU with no display."""
