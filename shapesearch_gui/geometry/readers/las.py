"""LAS and LAZ point clouds, through laspy. They get no unit: that depends on a map projection."""

import io
import struct
from pathlib import Path

import laspy
import lazrs
import numpy as np

from shapesearch_gui.geometry.readers import colouring, limits, refusals, scene
from shapesearch_gui.geometry.readers.scene import Mesh, SceneGraph

_CHUNK = 1_000_000  # points
_SHORTEST_HEADER, _SHORTEST_RECORD = 227, 54  # bytes


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    if not data.startswith(b"LASF"):
        raise refusals.not_a("a LAS point cloud")  # well logs use the suffix too
    if len(data) < max(_SHORTEST_HEADER, int.from_bytes(data[96:100], "little")):
        raise refusals.cut_short()
    if _SHORTEST_RECORD * int.from_bytes(data[100:104], "little") > len(data):
        raise refusals.damaged("its header counts more records than it holds")
    try:
        with laspy.open(
            io.BytesIO(data), laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False
        ) as file:
            _check_size(file.header, data)
            return scene.single(_points(file, detailed))
    except (laspy.LaspyException, lazrs.LazrsError, struct.error, *refusals.MALFORMED) as error:
        raise refusals.damaged("its LAS data is not valid") from error


def _check_size(header: laspy.LasHeader, data: bytes) -> None:
    limits.check_counts(vertices=header.point_count)
    start, size = header.offset_to_point_data, header.point_count * header.point_format.size
    end = start + size
    if header.are_points_compressed:  # they begin with the place of the table that follows them
        end = int.from_bytes(data[start : start + 8], "little", signed=True) + 8
        limits.check_expansion(len(data), size)
    if max(end, start + 8 * bool(size)) > len(data):
        raise refusals.cut_short()


def _points(file: laspy.LasReader, detailed: bool) -> Mesh:
    count, start = file.header.point_count, 0
    has_colours = detailed and "red" in file.header.point_format.dimension_names
    points, colours = np.full((count, 3), np.nan), np.zeros((count * has_colours, 3), np.uint16)
    for chunk in file.chunk_iterator(_CHUNK):
        rows = slice(start, start := start + len(chunk))
        points[rows] = np.column_stack([chunk.x, chunk.y, chunk.z])
        points[rows][np.array(chunk.withheld, bool)] = np.nan  # the format's word for deleted
        if has_colours:
            colours[rows] = np.column_stack([chunk.red, chunk.green, chunk.blue])
    if not colours.any():
        return Mesh(points, None)
    return Mesh(points, None, colouring.of_points(colouring.from_numbers(colours)))
