"""Evidence, from a file's format and coordinates, that its shape stands on Y or on Z.

People build with level faces, rings and floors, and often put the floor at zero or the origin at
the foot. A shape that was turned at random seldom has any of these.
"""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.shape import Shape

_MOST_FACES = 1000  # whose edges are looked at
_LEVEL = 1e-4  # the slope of an edge that is level but for rounding
_LEAST_SHARE = 0.004  # of the edges' length; chance gives less
_BOXY = 0.3  # the share of level edges from which the file's axes are fully trusted
_ON_FLOOR = 0.01  # of the longest side
_AT_FOOT, _CENTRED = 0.03, 0.25  # of the height, and of each level side
_FORMAT_TRUST = 0.4  # in the axis that the format mostly has up, where nothing else speaks for it
# In the upright network's logits, for +Y and +Z. Y-up files mostly have their floor at zero.
_HEAD_START = 3.0
_FOR_FORMAT = 2.0
_FOR_TRUST = np.array([1.5, 2.1])
_FOR_LEVEL_EDGES, _FOR_FLOOR = 5.0, 4.0


@dataclass(frozen=True, eq=False)
class FileAxes:
    """How strongly a file suggests Y and Z as up. Each array has a number for Y and one for Z."""

    trust: np.ndarray  # from 0 to 1: how evidently the shape was built along that axis
    head_starts: np.ndarray  # logits in favour of the axis as up


def file_axes(shape: Shape) -> FileAxes:
    """Weigh the level edges, the floor, the origin and the format as evidence for each axis."""
    low, sides = np.array([column.min() for column in shape.vertices.T]), shape.extents
    lowest = np.abs(low[1:]) / sides.max()
    x, y, z = np.abs(low + sides / 2) <= _CENTRED * sides
    at_foot = (np.abs(low[1:]) < _AT_FOOT * sides[1:]) & [x and z, x and y]  # is the origin
    corners = shape.vertices[shape.faces[:: len(shape.faces) // _MOST_FACES + 1]]
    edges = np.abs(corners - corners[:, [1, 2, 0]]).reshape(-1, 3)
    lengths = np.linalg.norm(edges, axis=1)
    shares = lengths / (lengths.sum() or 1)
    level = edges < _LEVEL * lengths[:, None]
    lines = shares @ level[:, 1:]
    # An edge along one axis stays level when the shape is tilted about that axis.
    planes = (shares * (level.sum(1) == 1)) @ level[:, 1:]
    trust = (planes > _LEAST_SHARE) * np.minimum(lines / _BOXY, 1)
    trust[at_foot | (lines > _LEAST_SHARE) & (lowest < _LEVEL)] = 1
    usual = np.array([shape.usual_up == axis and shape.kind == "mesh" for axis in "yz"])
    head_starts = (
        _HEAD_START
        + _FOR_FORMAT * usual
        + _FOR_TRUST * trust.min()
        + _FOR_FLOOR * (at_foot | (lowest < _ON_FLOOR))
        + _FOR_LEVEL_EDGES * (lines - lines.mean())
    )
    return FileAxes(np.maximum(trust, _FORMAT_TRUST * usual), head_starts)
