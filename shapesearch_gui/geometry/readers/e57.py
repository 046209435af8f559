"""E57 point clouds, through pye57: every scan in its place, in metres."""

from pathlib import Path

import numpy as np
import pye57

from shapesearch_gui.geometry.readers import colouring, limits, refusals, scene, temporary
from shapesearch_gui.geometry.readers.scene import Mesh, Node, SceneGraph

_POSITION = ("cartesianX", "cartesianY", "cartesianZ")
_COLOUR = ("colorRed", "colorGreen", "colorBlue")


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    if not data.startswith(b"ASTM-E57"):
        raise refusals.not_a("E57")
    if len(data) < max(48, int.from_bytes(data[16:24], "little")):  # the header, and the length
        raise refusals.cut_short()
    try:
        # Never hand pye57 the user's own file: it may delete one that it fails to open.
        with temporary.copy(data, ".e57") as copy, pye57.E57(copy) as file:
            counts = [file.get_header(scan).point_count for scan in range(file.scan_count)]
            limits.check_counts(vertices=sum(counts))
            limits.check_expansion(len(data), 12 * sum(counts))
            scans = [_scan(file, scan, detailed) for scan, count in enumerate(counts) if count]
    except (pye57.libe57.E57Exception, RuntimeError, *refusals.MALFORMED) as error:
        raise refusals.damaged("its E57 data is not valid") from error
    return scene.build(None, lambda _: Node(scans), 1000)  # scans are views of one thing, not parts


def _scan(file: pye57.E57, number: int, detailed: bool) -> Mesh:
    fields = file.read_scan(number, colors=detailed, ignore_missing_fields=True)
    points, colours = np.column_stack([fields[name] for name in _POSITION]), None
    if all(name in fields for name in _COLOUR):
        colours = colouring.from_numbers(np.column_stack([fields[name] for name in _COLOUR]))
    return Mesh(points, None, colouring.of_points(colours))
