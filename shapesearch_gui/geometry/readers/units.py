"""The units of length that 3MF and AMF name."""

MILLIMETRES = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "feet": 304.8,
    "meter": 1000,
}
