"""Search a library of 3D models by shape, by words and by pictures.

The names below load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Containing": "library.pieces.query",
    "Filter": "library.records",
    "Library": "library.library",
    "PartOf": "library.records",
    "Picture": "library.records",
    "Query": "library.records",
    "ShapeSearchError": "errors",
    "SharedParts": "library.records",
    "evaluate": "training.evaluation",
    "find_cylinders": "geometry.measuring.cylinders",
    "load": "geometry.readers",
    "load_model": "geometry.readers",
    "section": "geometry.measuring.sections",
    "train": "training.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
