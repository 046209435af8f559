"""What a viewport shows, and how it is read. Worker processes import this, so it has no Qt."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.pose import Pose, find_pose
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.readers.sources import container
from shapesearch_gui.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class Subject:
    """A model in memory. Viewports draw `pose.apply(shape.vertices)`: Z up, in the unit sphere."""

    path: Path
    shape: Shape
    pose: Pose
    up: str = "auto"  # or the user's correction, from which `pose` came
    colours: Colours | None = None  # not in `shape`, which is often sent to a worker
    normals: np.ndarray | None = None  # (m, 3, 3) posed, for each corner of each face


@dataclass(frozen=True)
class FileFacts:
    """The facts that an `Entry` would hold, for a file from outside the library."""

    path: Path
    size: int
    modified: float
    extents: tuple[float, ...]
    unit: str | None
    faces: int
    vertices: int
    area: float
    thumbnail: bytes


def read_subject(path: Path, up: str, outside: bool) -> tuple[Subject, FileFacts | None]:
    """Read and pose a model, and measure it too if it is from `outside` the library."""
    from shapesearch_gui.rendering.normals import corner_normals
    from shapesearch_gui.rendering.thumbnails import thumbnail

    shape = load(path, coloured=True)
    pose = find_pose(shape, up)
    facts = None
    if outside:
        counts = len(shape.faces), len(shape.vertices)
        file = container(path).stat()
        measures = (tuple(shape.extents), shape.unit, *counts, shape.area)
        facts = FileFacts(path, file.st_size, file.st_mtime, *measures, thumbnail(shape, pose))
    normals = corner_normals(pose.apply(shape.vertices), shape.faces) if len(shape.faces) else None
    return Subject(path, replace(shape, colours=None), pose, up, shape.colours, normals), facts
