"""A file's parts side by side, for a picture in which they would otherwise be specks."""

from collections.abc import Sequence

import numpy as np

from shapesearch_gui.geometry.bodies import bodies
from shapesearch_gui.geometry.parts import Model, Part
from shapesearch_gui.geometry.readers import colouring
from shapesearch_gui.rendering.scene import Scene

_MOST = 9  # parts on a sheet
_FILL = 0.9  # of a cell, by the largest part
_LEAST_FILL = 0.6
_SPECK = 0.25  # of the picture's side: the largest part is smaller than this
_SPARSE = 0.3  # of the picture, which squares around the parts cover
_APART = 0.8  # of the parts, which touch no other


def is_scattered(model: Model, parts: Sequence[Part]) -> bool:
    """Whether the parts lie on several plates, or far apart. An assembly's touch."""
    placed = [(part, placement) for part in parts for placement in part.placements]
    if len({placement.plate for _, placement in placed} - {None}) > 1:
        return True
    side = model.shape.extents.max()
    sizes = np.array([part.shape.extents.max() / side for part, _ in placed])
    if len(sizes) < 2 or sizes.max() > _SPECK or (sizes**2).sum() > _SPARSE:
        return False
    return bool(bodies(model.shape).max() + 1 >= _APART * len(placed))


def part_sheet(parts: Sequence[Part], view: np.ndarray) -> Scene:
    """The largest parts in rows, each as `view` (3, 3) shows its first copy, facing +Z."""
    shown = sorted(parts, key=lambda part: -part.shape.area)[:_MOST]
    columns = int(np.ceil(np.sqrt(len(shown))))
    seen = [part.shape.vertices @ (view @ part.placements[0].matrix[:3, :3]).T for part in shown]
    sides = np.array([np.ptp(points[:, :2], axis=0).max() for points in seen]).clip(1e-30)
    fills = np.maximum(_FILL * (sides / sides.max()) ** 0.25, _LEAST_FILL)  # hints at true size
    vertices, faces, start = [], [], 0
    for n, (part, points) in enumerate(zip(shown, seen, strict=True)):
        row, column = divmod(n, columns)
        cell = column - min(columns, len(shown) - row * columns) / 2, -row, 0
        middle = (points.min(0) + points.max(0)) / 2
        vertices.append((points - middle) * (fills[n] / sides[n]) + cell)
        faces.append(part.shape.faces + np.int32(start))
        start += len(points)
    colours = None
    if any(part.shape.colours for part in shown):
        colours = colouring.concatenate(
            [
                part.shape.colours
                or colouring.filled(None, len(part.shape.faces), 3, colouring.NONE)
                for part in shown
            ]
        )
    return Scene.of_mesh(np.concatenate(vertices), np.concatenate(faces), colours)
