"""What a viewport shows, and how it is read. Worker processes import this, so it has no Qt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.parts import Part
from shapesearch_gui.geometry.pose import Pose, find_pose
from shapesearch_gui.geometry.readers import SUFFIXES, load, load_model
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
    part: str = ""  # the name of the part of the file that `shape` is, unless it is the whole


@dataclass(frozen=True)
class FileFacts:
    """The facts that an `Entry` would hold, for a file from outside the library."""

    path: Path
    size: int
    modified: float
    unit: str | None
    faces: int
    vertices: int
    area: float
    sides: tuple[float, float, float]
    volume: float | None
    thumbnail: bytes


def part_title(name: str) -> str:
    """A part's name, without the suffix of the file that a slicer imported it from."""
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and dot + suffix.lower() in SUFFIXES else name


def numbered(parts: Sequence[Part], number: int) -> Part:
    """A part by its number, from 1."""
    from shapesearch_gui.library.found_parts import check_number

    check_number(number, len(parts))
    return parts[number - 1]


def read_subject(
    path: Path, up: str, outside: bool, number: int | None = None
) -> tuple[Subject, FileFacts | None]:
    """Read and pose a model or its part of that `number`. What is `outside` is measured too."""
    from shapesearch_gui.geometry.separation import searchable_parts
    from shapesearch_gui.geometry.sides import sides
    from shapesearch_gui.geometry.volume import volume
    from shapesearch_gui.rendering.normals import corner_normals
    from shapesearch_gui.rendering.thumbnails import thumbnail

    part = numbered(searchable_parts(load_model(path)), number) if number else None
    shape = part.shape if part else load(path, coloured=True)
    pose = find_pose(shape, up)
    facts = None
    if outside:
        counts = len(shape.faces), len(shape.vertices)
        file = container(path).stat()
        measures = (
            shape.unit,
            *counts,
            shape.area,
            sides(shape),
            volume(shape),
        )
        facts = FileFacts(path, file.st_size, file.st_mtime, *measures, thumbnail(shape, pose))
    normals = corner_normals(pose.apply(shape.vertices), shape.faces) if len(shape.faces) else None
    plain, name = replace(shape, colours=None), part.name if part else ""
    return Subject(path, plain, pose, up, shape.colours, normals, name), facts
