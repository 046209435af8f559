"""The parts of the main window around the grid and the viewer."""
