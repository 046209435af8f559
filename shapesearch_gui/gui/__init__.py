"""The desktop window. Only this package uses Qt and VTK."""
