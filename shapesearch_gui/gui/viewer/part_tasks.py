"""A file's parts in their places. Worker processes import this, so it has no Qt."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.measuring.rays import ray_hits
from shapesearch_gui.geometry.parts import Part
from shapesearch_gui.geometry.readers import load_model
from shapesearch_gui.geometry.shape import Shape


def read_parts(path: Path) -> tuple[Part, ...]:
    """The parts that the library numbers from 1, without their colours."""
    from shapesearch_gui.geometry.separation import searchable_parts

    return tuple(
        Part(
            part.name,
            replace(part.shape, colours=None),
            tuple(replace(placement, colours=None) for placement in part.placements),
        )
        for part in searchable_parts(load_model(path))
    )


def placed(shape: Shape, matrices: np.ndarray) -> Shape:
    """Copies of a shape, moved by (n, 4, 4) matrices, as one."""
    vertices = shape.vertices @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
    faces = shape.faces + len(shape.vertices) * np.arange(len(matrices))[:, None, None]
    return Shape(vertices.reshape(-1, 3), faces.reshape(-1, 3).astype(np.int32), shape.unit)


def matrices_of(part: Part) -> np.ndarray:
    return np.array([placement.matrix for placement in part.placements])


def part_at(parts: Sequence[Part], origin: np.ndarray, direction: np.ndarray) -> int | None:
    """The number of the first part that a ray meets."""
    best, nearest = None, np.inf
    for number, part in enumerate(parts, 1):
        shape, matrices = part.shape, matrices_of(part)
        middle = shape.vertices.min(axis=0) + shape.extents / 2
        offsets = matrices[:, :3] @ np.append(middle, 1) - origin
        radii = np.linalg.norm(matrices[:, :3, :3], 2, (1, 2)) * np.linalg.norm(shape.extents) / 2
        near = np.linalg.norm(np.cross(offsets, direction), axis=1) <= radii
        if near.any():
            copies = placed(shape, matrices[near])
            distance = ray_hits(copies.vertices, copies.faces, origin, direction)[1]
            if len(distance) and distance[0] < nearest:
                best, nearest = number, distance[0]
    return best
