"""Takes some of a shape's elements: the faces of a mesh, or the points of a cloud."""

from dataclasses import replace

import numpy as np

from shapesearch_gui.geometry.shape import Shape


def select(shape: Shape, kept: np.ndarray) -> Shape:
    """The elements in the mask `kept`, in their order. The shape itself if they have no extent."""
    if kept.all() or not kept.any():
        return shape
    colours = shape.colours and shape.colours.take(kept)
    if shape.kind == "mesh":
        used = np.zeros(len(shape.vertices), bool)
        used[shape.faces[kept]] = True
        faces = (np.cumsum(used, dtype=np.int32) - 1)[shape.faces[kept]]
        part = replace(shape, vertices=shape.vertices[used], faces=faces, colours=colours)
        return part if part.area > 0 else shape
    normals = None if shape.normals is None else shape.normals[kept]
    part = replace(shape, vertices=shape.vertices[kept], normals=normals, colours=colours)
    return part if part.extents.any() else shape
