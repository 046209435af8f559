"""Finds the patches of a mesh that curve in one direction only, and so may be cylinders."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.measuring.adjacency import Adjacency, components, sums
from shapesearch_gui.geometry.subdivision import edge_lengths

SMOOTH = np.radians(47)  # An octagon's sides make a round surface, and a hexagon's do not.
_FLAT = np.radians(0.2)
_UNCHAMFERED = np.radians(25)  # less than the angle of a chamfer or a countersink
_PARALLEL = np.cos(np.radians(1))
_WIDER = 1.6  # times its neighbour: such a facet is a flat side, as in a slot
_GENERIC = np.array(
    [0.2673, 0.5345, 0.8018]
)  # sorting by the angle to it brings parallels together


@dataclass(frozen=True, eq=False)
class Patch:
    """Faces that may lie on one cylinder."""

    faces: np.ndarray
    vertices: np.ndarray  # those that would lie on the true surface, and not on a chord
    axis: np.ndarray  # a first guess
    turn: float  # roughly how many degrees it covers


class _Groups:
    """Looks up the values that have a label."""

    def __init__(self, labels: np.ndarray, values: np.ndarray) -> None:
        order = np.argsort(labels, kind="stable")
        self._labels, self._values = labels[order].astype(np.int64), values[order]

    def __getitem__(self, label: int | np.integer) -> np.ndarray:
        start, end = np.searchsorted(self._labels, [int(label), int(label) + 1])
        return self._values[start:end]

    def of(self, labels: np.ndarray) -> np.ndarray:
        """The values that have any of some distinct labels."""
        starts, ends = np.searchsorted(self._labels, [labels, labels + 1])
        counts = ends - starts
        return self._values[np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)]


def curved_patches(mesh: Adjacency) -> list[Patch]:
    """All such patches, the widest turn first. They may overlap."""
    # A tall wall meets its fillet along the shortest edges of its triangles.
    shortest = edge_lengths(mesh.vertices, mesh.faces).min(axis=1)[mesh.pairs].max(axis=1)
    long = np.linalg.norm(np.subtract(*mesh.vertices[mesh.ends.T]), axis=1) > 1.001 * shortest
    patches = [
        *_strips(mesh),
        *_sleeves(mesh, mesh.bends < _UNCHAMFERED),
        *_sleeves(mesh, long & (mesh.bends < SMOOTH)),
    ]
    return sorted(patches, key=lambda patch: -patch.turn)


def _strips(mesh: Adjacency) -> list[Patch]:
    """Runs of flat facets of about one width, hinged on parallel edges, whatever they run into."""
    facets = components(len(mesh.faces), *mesh.pairs[mesh.bends <= _FLAT].T)
    hinges = np.flatnonzero((mesh.bends > _FLAT) & (mesh.bends < SMOOTH))
    if not len(hinges):
        return []
    starts, stops = mesh.vertices[mesh.ends[hinges].T]
    ways = (stops - starts) / np.linalg.norm(stops - starts, axis=1, keepdims=True)

    # A slat is a facet with its hinges of one direction. Each hinge has a slat on either side.
    facet = facets[mesh.pairs[hinges]].ravel()
    order = np.lexsort((np.abs(ways @ _GENERIC).repeat(2), facet))
    before, after = order[:-1] // 2, order[1:] // 2
    parallel = np.abs((ways[before] * ways[after]).sum(axis=1)) > _PARALLEL
    same = parallel & (np.diff(facet[order]) == 0)
    slats = np.empty(len(order), np.int64)
    slats[order] = np.append(0, np.cumsum(~same))
    widths = np.zeros(slats.max() + 1)
    apart = np.linalg.norm(np.cross(starts[after] - starts[before], ways[before]), axis=1)
    np.maximum.at(widths, slats[order[1:]][same], apart[same])

    sides = slats.reshape(-1, 2)
    alike = widths[sides].max(axis=1) < _WIDER * widths[sides].min(axis=1)
    runs = components(len(widths), *sides[alike].T)
    hinges_of = _Groups(runs[sides[alike, 0]], np.flatnonzero(alike))
    faces_of = _Groups(facets, np.arange(len(facets)))
    patches = []
    for run in np.flatnonzero(np.bincount(runs) >= 4):
        own = hinges_of[run]
        edges = hinges[own]
        members = np.unique(facets[mesh.pairs[edges]])
        faces = faces_of.of(members)
        turn = len(members) * float(np.degrees(np.median(mesh.bends[edges])))
        patches.append(Patch(faces, np.unique(mesh.ends[edges]), ways[own[0]], turn))
    return patches


def _sleeves(mesh: Adjacency, joined: np.ndarray) -> list[Patch]:
    """Surfaces, across the `joined` edges, whose normals lie in one plane."""
    labels = components(len(mesh.faces), *mesh.pairs[joined].T)
    weighted = mesh.normals * mesh.areas[:, None]
    areas = np.maximum(np.bincount(labels, mesh.areas), 1e-300)
    large = np.flatnonzero(np.bincount(labels) >= 8)
    moments = np.stack([sums(labels, weighted * mesh.normals[:, [k]]) for k in range(3)], axis=1)
    spreads, axes = np.linalg.eigh(moments[large] / areas[large, None, None])
    # The mean normal of an arc shrinks from 1 to 0 as the arc closes.
    turns = 360 * np.sqrt((1 - np.linalg.norm(sums(labels, weighted), axis=1) / areas).clip(0))
    faces_of = _Groups(labels, np.arange(len(labels)))
    return [
        Patch(faces := faces_of[label], np.unique(mesh.faces[faces]), axis[:, 0], turns[label])
        for label, spread, axis in zip(large, spreads, axes, strict=True)
        if spread[1] > 0.03 and spread[0] < 0.05 * spread[1]
    ]
