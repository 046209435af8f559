"""Turn a shape into what the networks read. Nothing here needs torch, so workers start quickly."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.descriptor import COLOURED, Descriptor
from shapesearch_gui.descriptors.starting import START, starting_descriptor
from shapesearch_gui.geometry.pose import Pose, find_pose
from shapesearch_gui.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class Inputs:
    pose: Pose
    arrays: dict[str, Sequence[np.ndarray]]  # each network's arguments; any `COLOURED` or `START`


def prepare(shape: Shape, descriptors: Iterable[Descriptor], up: str = "auto") -> Inputs:
    """Pose a shape and make these descriptors' inputs. The same shape gives the same inputs."""
    pose, arrays = find_pose(shape, up), {}
    for one in descriptors:
        arrays[one.name] = one.arrays(one.prepare(shape, pose))
        if shape.colours and (coloured := one.in_colour(shape, pose)):
            arrays[one.name + COLOURED] = coloured
        if start := starting_descriptor(one):
            arrays[one.name + START] = start.arrays(start.prepare(shape, pose))
    return Inputs(pose, arrays)
