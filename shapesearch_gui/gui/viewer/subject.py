"""What a viewport shows, and how it is read. Worker processes import this, so it has no Qt."""

from dataclasses import dataclass
from pathlib import Path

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
    from shapesearch_gui.rendering.thumbnails import thumbnail

    shape = load(path)
    pose = find_pose(shape, up)
    facts = None
    if outside:
        counts = len(shape.faces), len(shape.vertices)
        file = container(path).stat()
        measures = (tuple(shape.extents), shape.unit, *counts, shape.area)
        facts = FileFacts(path, file.st_size, file.st_mtime, *measures, thumbnail(shape, pose))
    return Subject(path, shape, pose, up), facts
