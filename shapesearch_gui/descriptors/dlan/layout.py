"""The layout of DLAN's input. `spheres` computes it."""

from dataclasses import dataclass

import numpy as np

GRID = (7, 6, 3)
CHANNELS = (
    "density",
    *(f"offset {axis}" for axis in "123"),
    *(f"normals {pair}" for pair in ("11", "22", "33", "12", "13", "23")),
)
CONTEXT = 12  # numbers about a sphere as a whole


@dataclass(frozen=True, eq=False)
class Spheres:
    """A shape's oriented points and spheres of interest.

    They lie in the unit sphere, along the file's axes.
    """

    points: np.ndarray  # (p, 3)
    normals: np.ndarray  # (p, 3)
    centres: np.ndarray  # (s, 3)
    radii: np.ndarray  # (s,)
    axes: np.ndarray  # (s, 3, 3); rows are the signed principal axes
    boxes: np.ndarray  # (s, 2, 3); each grid's low and high corner along `axes`, from the centre
    grids: np.ndarray  # (s, 7, 6, 3, 10)
    context: np.ndarray  # (s, CONTEXT)
