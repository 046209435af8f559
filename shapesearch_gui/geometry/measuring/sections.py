"""Cuts a mesh with a plane, and fills the outlines that close."""

from dataclasses import dataclass

import numpy as np
from mapbox_earcut import triangulate_float64
from numpy.typing import ArrayLike

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.geometry.measuring.adjacency import components
from shapesearch_gui.geometry.measuring.rays import across, cross_2d
from shapesearch_gui.geometry.shape import Shape

_STEPS = 2**21 - 1  # along the longest side; points within one step are one point
_PROBES = 8  # points of an outline that must lie in another, for it to be inside


@dataclass(frozen=True, eq=False)
class Section:
    """What a plane cuts, in the file's coordinates and unit."""

    lines: np.ndarray  # (n, 2, 3): where it meets the surface
    cap: np.ndarray  # (m, 3, 3): triangles over the cut material
    area: float  # of the cap. Where bodies overlap, each counts.
    closed: bool  # False if some lines enclose nothing, as those of an open surface do


def section(shape: Shape, normal: ArrayLike, offset: float) -> Section:
    """Cut a shape where `normal @ point == offset`. A point cloud gives nothing."""
    way = np.asarray(normal, float)
    if way.shape != (3,) or not np.isfinite([*way, offset]).all() or not way.any():
        raise ShapeSearchError("A plane needs a normal of three numbers, and a finite offset.")
    lines = _crossings(shape, shape.vertices @ way - offset)
    if not len(lines):
        return Section(lines, np.empty((0, 3, 3)), 0.0, True)
    points, index = _distinct(lines.reshape(-1, 3))
    flat = (points - points[0]) @ across(way).T
    loops, closed = _loops(_boundary(index.reshape(-1, 2), len(points)))
    triangles = [np.empty((0, 3), int)]
    for rings in _polygons(loops, flat):
        corners = np.concatenate(rings)
        ends = np.cumsum([len(ring) for ring in rings]).astype(np.uint32)
        triangles.append(corners[triangulate_float64(flat[corners], ends)].reshape(-1, 3))
    cap = np.concatenate(triangles)
    a, b, c = flat[cap.T]
    return Section(lines, points[cap], float(np.abs(cross_2d(b - a, c - a)).sum() / 2), closed)


def _crossings(shape: Shape, heights: np.ndarray) -> np.ndarray:
    """(n, 2, 3): the line in which each face crosses height 0."""
    above = (heights > 0)[shape.faces]
    crossing = (above[:, 0] != above[:, 1]) | (above[:, 0] != above[:, 2])
    edges = shape.faces[crossing][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    edges = edges[(heights[edges[:, 0]] > 0) != (heights[edges[:, 1]] > 0)]
    # From below to above, so that both faces of an edge get the very same point.
    low, high = np.take_along_axis(edges, heights[edges].argsort(axis=1), axis=1).T
    share = (heights[low] / (heights[low] - heights[high]))[:, None]
    start = shape.vertices[low]
    return (start + share * (shape.vertices[high] - start)).reshape(-1, 2, 3)


def _distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct points, and the index among them of each given point."""
    low = points.min(axis=0)
    cells = np.rint((points - low) * (_STEPS / ((points - low).max() or 1))).astype(np.int64)
    keys = cells @ [1 << 42, 1 << 21, 1]
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return points[first], index


def _boundary(links: np.ndarray, count: int) -> np.ndarray:
    """Drop the wall between two bodies that touch, but keep a surface that is doubled all over."""
    links = np.sort(links[links[:, 0] != links[:, 1]], axis=1)
    links, repeats = np.unique(links, axis=0, return_counts=True)
    outlines = components(count, *links.T)[links[:, 0]]
    odd = repeats % 2 == 1
    return links[odd | ~np.isin(outlines, outlines[odd])]


def _loops(links: np.ndarray) -> tuple[list[np.ndarray], bool]:
    """The closed paths along links, and whether they use them all."""
    onward: dict[int, set[int]] = {}
    for a, b in links.tolist():
        onward.setdefault(a, set()).add(b)
        onward.setdefault(b, set()).add(a)
    loops = []
    for start in onward:
        path, places = [start], {start: 0}
        while path:
            if not onward[path[-1]]:
                del places[path.pop()]
                continue
            point = onward[path[-1]].pop()
            onward[point].remove(path[-1])
            if point in places:
                loops.append(np.array(path[places[point] :]))
                while path[-1] != point:
                    del places[path.pop()]
            else:
                places[point] = len(path)
                path.append(point)
    return loops, sum(map(len, loops)) == len(links)


def _polygons(loops: list[np.ndarray], flat: np.ndarray) -> list[list[np.ndarray]]:
    """Each outer loop with its holes. A loop that only overlaps another is a body of its own."""
    rings = [flat[loop] for loop in loops]
    areas = [abs(cross_2d(ring, np.roll(ring, -1, axis=0)).sum()) for ring in rings]
    order = np.argsort(areas)[::-1]
    boxes = np.array([[*rings[i].min(axis=0), *-rings[i].max(axis=0)] for i in order])
    polygons: dict[int, list[np.ndarray]] = {}
    for rank, i in enumerate(order.tolist()):
        probes = rings[i][:: len(rings[i]) // _PROBES + 1]
        # A shaft that fills its bore has the bore's outline, give or take its facets.
        probes = probes + 0.02 * (rings[i].mean(axis=0) - probes)
        box = [*probes.min(axis=0), *-probes.max(axis=0)]
        around = order[:rank][(boxes[:rank] <= box).all(axis=1)][::-1].tolist()
        parent = next((j for j in around if _encloses(rings[j], rings[i], probes)), None)
        if parent in polygons:
            polygons[parent].append(loops[i])
        else:
            polygons[i] = [loops[i]]
    return list(polygons.values())


def _encloses(outer: np.ndarray, ring: np.ndarray, shrunk: np.ndarray) -> bool:
    """Whether a ring lies in another, as it is or when shrunk a little."""
    return _inside(outer, ring[:: len(ring) // _PROBES + 1]) or _inside(outer, shrunk)


def _inside(ring: np.ndarray, points: np.ndarray) -> bool:
    """Whether all the points are inside a ring, by the even-odd rule."""
    starts = ring - points[:, None]
    ends = np.roll(starts, -1, axis=1)
    rising = ends[..., 1] > 0
    crossed = ((starts[..., 1] > 0) != rising) & ((cross_2d(starts, ends) > 0) == rising)
    return bool((crossed.sum(axis=1) % 2).all())
