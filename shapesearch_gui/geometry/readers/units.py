"""The units of length that 3MF, AMF and Rhino name."""

MILLIMETRES = {
    "nanometer": 1e-6,
    "microinch": 25.4e-6,
    "mil": 0.0254,
    "decimeter": 100,
    "yard": 914.4,
    "kilometer": 1e6,
    "mile": 1_609_344,
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "feet": 304.8,
    "meter": 1000,
}
