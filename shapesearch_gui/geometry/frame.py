"""A shape's natural axes, found from its flat faces, its mirror planes and its spread.

Points are oriented surface samples, centred and scaled into the unit sphere.
"""

import numba
import numpy as np

_CELLS = 40  # along each side of the occupancy grid that measures symmetry
_FLAT = np.cos(np.radians(3))  # normals this close count as one direction
_SAME = 1 - 1e-9
_FILE_BONUS = 0.25
_TRUST_BONUS = 1.5  # for each trusted axis; flat faces and a mirror plane give up to 1 each


def natural_frame(
    points: np.ndarray, normals: np.ndarray, covariance: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Find three axes, as rows in no order, and say whether the file's axes follow the shape.

    People model along the file's axes, so those win a close call, provided that something in
    the geometry agrees with one of them. A frame gains further by holding the file's Y and its
    Z, each as far as `trust` (2,) says. A shape lying at random gets no such favour.
    """
    leading = np.vstack([np.linalg.eigh(covariance)[1].T, _common_normals(normals)])
    trusted = np.eye(3)[1:][trust > 0]
    aligned = bool(len(trusted) or np.abs(leading).max() > np.cos(np.radians(2)))
    found = [f for axis in (*leading, *trusted) for f in frames_around(axis, normals, covariance)]
    frames = np.array([*found, np.eye(3)] if aligned else found)
    scores = _frame_scores(frames, points, normals, occupancy(points))
    scores += _TRUST_BONUS * (np.abs(frames[..., 1:]) > _SAME).sum(1) @ trust
    if aligned:
        scores[-1] += _FILE_BONUS
    return frames[int(scores.argmax())], aligned


def frame_around(
    axis: np.ndarray, points: np.ndarray, normals: np.ndarray, covariance: np.ndarray
) -> np.ndarray:
    """The best frame whose last row is `axis`."""
    frames = frames_around(axis, normals, covariance)
    return frames[_frame_scores(frames, points, normals, occupancy(points)).argmax()]


@numba.njit(cache=True, nogil=True, fastmath=True)
def frames_around(axis: np.ndarray, normals: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(2, 3, 3): frames with `axis` last, turned to suit the walls and to suit the spread."""
    u, v, least, squared = np.zeros(3), np.zeros(3), 0, 0.0
    for k in range(3):
        least = k if abs(axis[k]) < abs(axis[least]) else least
    v[least] = 1
    cross(axis, v, u)
    for k in range(3):
        squared += u[k] * u[k]
    for k in range(3):
        u[k] /= np.sqrt(squared)
    cross(axis, u, v)
    # Raising a wall's normal, as a complex number, to the 4th power makes all four walls of a
    # box agree. A few mean-shift steps then settle on the strongest set of walls.
    walls = np.empty(len(normals), np.complex128)
    for i, n in enumerate(normals):
        flat = complex(
            n[0] * u[0] + n[1] * u[1] + n[2] * u[2], n[0] * v[0] + n[1] * v[1] + n[2] * v[2]
        )
        walls[i] = flat * flat * flat * flat
    mode = walls.sum()
    for limit in (0.5, 0.85, 0.97):
        towards = mode.conjugate() / (abs(mode) + 1e-12)
        for wall in walls:
            if (wall * towards).real > limit:
                mode += 100 * wall / (1 - limit) ** 2
    uu = uv = vv = 0.0
    for k in range(3):
        for m in range(3):
            uu += u[k] * u[m] * covariance[k, m]
            uv += u[k] * v[m] * covariance[k, m]
            vv += v[k] * v[m] * covariance[k, m]
    frames = np.empty((2, 3, 3))
    angles = np.arctan2(mode.imag, mode.real) / 4, np.arctan2(2 * uv, uu - vv) / 2
    for i, angle in enumerate(angles):
        for k in range(3):
            frames[i, 0, k] = np.cos(angle) * u[k] + np.sin(angle) * v[k]
            frames[i, 1, k] = np.cos(angle) * v[k] - np.sin(angle) * u[k]
            frames[i, 2, k] = axis[k]
    return frames


@numba.njit(cache=True, nogil=True, fastmath=True)
def cross(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """Write the cross product into `out`. numba takes seconds to compile `np.cross`."""
    for k in range(3):
        m, n = (k + 1) % 3, (k + 2) % 3
        out[k] = a[m] * b[n] - a[n] * b[m]


@numba.njit(cache=True, nogil=True, fastmath=True)
def occupancy(points: np.ndarray) -> np.ndarray:
    """A grid over the unit sphere, true at the eight nodes around each point."""
    grid = np.zeros((_CELLS + 3, _CELLS + 3, _CELLS + 3), np.bool_)
    for p in points:
        x, y, z = _cell(p[0]), _cell(p[1]), _cell(p[2])
        grid[x : x + 2, y : y + 2, z : z + 2] = True
    return grid


@numba.njit(cache=True, nogil=True, fastmath=True)
def overlap(points: np.ndarray, matrix: np.ndarray, grid: np.ndarray) -> float:
    """The share of the surface that `matrix` maps back onto the surface."""
    hits, some = 0, points[::4]
    for p in some:
        x = matrix[0, 0] * p[0] + matrix[0, 1] * p[1] + matrix[0, 2] * p[2]
        y = matrix[1, 0] * p[0] + matrix[1, 1] * p[1] + matrix[1, 2] * p[2]
        z = matrix[2, 0] * p[0] + matrix[2, 1] * p[1] + matrix[2, 2] * p[2]
        hits += grid[_cell(x + 1 / _CELLS), _cell(y + 1 / _CELLS), _cell(z + 1 / _CELLS)]
    return hits / len(some)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _cell(coordinate: float) -> int:
    return min(max(int((coordinate + 1) * _CELLS / 2), 0), _CELLS + 1)


def _common_normals(normals: np.ndarray) -> np.ndarray:
    """Up to three directions that a fair share of the surface faces."""
    seeds = normals[:: max(len(normals) // 100, 1)]
    close = np.abs(seeds.astype(np.float32) @ normals[::3].T.astype(np.float32)) > _FLAT
    shares = close.mean(1)
    found: list[np.ndarray] = []
    while len(found) < 3 and shares.max() > 0.03:
        found.append(seeds[shares.argmax()])
        shares[np.abs(seeds @ found[-1]) > 0.95] = 0
    return np.reshape(found, (-1, 3))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _frame_scores(
    frames: np.ndarray, points: np.ndarray, normals: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """High for frames that lie along flat faces and a mirror plane, and give a tight box."""
    scores, reflection = np.zeros(len(frames)), np.empty((3, 3))
    for f, frame in enumerate(frames):
        mirror = 0.0
        for axis in frame:
            low, high, flat = 1.0, -1.0, 0.0
            for i in range(0, len(points), 2):
                along = axis[0] * points[i, 0] + axis[1] * points[i, 1] + axis[2] * points[i, 2]
                facing = axis[0] * normals[i, 0] + axis[1] * normals[i, 1] + axis[2] * normals[i, 2]
                low, high = min(low, along), max(high, along)
                flat += max(abs(facing) - 0.99, 0.0) * 100
            scores[f] += 2 * flat / len(points) - 0.4 * np.log(high - low + 0.05)
            for k in range(3):
                for m in range(3):
                    reflection[k, m] = (k == m) - 2 * (axis[k] * axis[m])
            mirror = max(mirror, overlap(points, reflection, grid))
        scores[f] += mirror**2
    return scores
