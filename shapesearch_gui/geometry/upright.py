"""Predicts which of a frame's six directions is up, with a small network."""

from functools import cache
from pathlib import Path

import numba
import numpy as np
from safetensors.numpy import load_file

from shapesearch_gui.geometry.frame import occupancy, overlap
from shapesearch_gui.locations import bundled

_LEVELS = 12  # slices of the height profile
_BLOCK = 3  # cells across each half of the footprint


def network_file() -> Path:
    return bundled("models_weights") / "upright.safetensors"


def up_scores(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Logits for +x, -x, +y, -y, +z and -z, from oriented points in the natural frame."""
    values = orientation_features(points, normals)
    for depth, (weight, bias) in enumerate(_layers()):
        values = (np.maximum(values, 0) if depth else values) @ weight.T + bias
    return values[:, 0]


def orientation_features(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Features (6, n) of the shape with each direction as up, whichever way it then faces."""
    grid = occupancy(points)
    mirrors = np.array([overlap(points, np.diag(1 - 2 * axis), grid) for axis in np.eye(3)])
    columns, facing = points.T.copy(), np.abs(normals)
    low, high = columns.min(1), columns.max(1)
    sides = high - low + 1e-3
    boxed = (columns - (low + high)[:, None] / 2) / sides[:, None] * 2  # (3, n), in -1..1
    rows = []
    for up in range(3):
        order = [*sorted({0, 1, 2} - {up}, key=lambda axis: -sides[axis]), up]
        quarter_turn = np.zeros((3, 3))
        quarter_turn[order, [order[1], order[0], up]] = 1, -1, 1
        whole = [sides[order] / sides.max(), mirrors[order], [overlap(points, quarter_turn, grid)]]
        standing, turned = boxed[order].T, facing[:, order]
        for _ in range(2):
            rows.append(np.concatenate([*whole, *_profile(standing, turned)]))
            standing[:, 2] *= -1
    return np.array(rows, np.float32)


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    arrays = load_file(network_file())
    return [(arrays[f"{i}.weight"], arrays[f"{i}.bias"]) for i in range(len(arrays) // 2)]


def _profile(points: np.ndarray, normals: np.ndarray) -> list[np.ndarray]:
    """Where the area lies, level by level, and what the shape would rest on."""
    areas = np.zeros((_LEVELS, 3))  # all of it, the level part, the sloping part
    widths = np.zeros((_LEVELS, 2))
    blocks = np.zeros((_LEVELS // 2, _BLOCK, _BLOCK))
    foot_low, foot_high = np.ones(2), -np.ones(2)
    mean, facing, sole = np.zeros(3), np.zeros(3), np.zeros(2)
    _tally(points, normals, areas, widths, blocks, foot_low, foot_high, mean, facing, sole)
    steadiness = np.minimum(mean[:2] - foot_low, foot_high - mean[:2])
    shares = np.sqrt(np.concatenate((areas.ravel(), blocks.ravel(), sole, facing)))
    return [shares, widths.ravel(), foot_high - foot_low, steadiness, np.abs(mean[:2]), mean[2:]]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _tally(points: np.ndarray, normals: np.ndarray, *sums: np.ndarray) -> None:
    """Add each point to the arrays of `_profile`."""
    areas, widths, blocks, foot_low, foot_high, mean, facing, sole = sums
    share = 1 / len(points)
    for i, p in enumerate(points):
        level = int((p[2] + 1) / 2 * _LEVELS)
        areas[level, 0] += share
        areas[level, 1] += share * (normals[i, 2] > 0.98)
        areas[level, 2] += share * (0.2 < normals[i, 2] <= 0.98)
        blocks[level // 2, int(abs(p[0]) * _BLOCK), int(abs(p[1]) * _BLOCK)] += share
        for k in range(3):
            mean[k] += share * p[k]
            facing[k] += share * (normals[i, k] > 0.98)
        for k in range(2):
            widths[level, k] = max(widths[level, k], abs(p[k]))
            if p[2] < -0.95:
                foot_low[k], foot_high[k] = min(foot_low[k], p[k]), max(foot_high[k], p[k])
        if p[2] < -0.95:
            sole[int(normals[i, 2] > 0.98)] += share
