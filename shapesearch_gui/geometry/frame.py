"""A shape's natural axes, found from its flat faces, its mirror planes and its spread.

Points are oriented surface samples, centred and scaled into the unit sphere.
"""

import numba
import numpy as np

_CELLS = 40  # along each side of the occupancy grid that measures symmetry
_FLAT = np.cos(np.radians(3))  # normals this close count as one direction
_FILE_BONUS = 0.25


def natural_frame(
    points: np.ndarray, normals: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Three axes as rows, in no order, and whether the file's own axes follow the shape.

    People model along the file's axes, so those win a close call, provided that something in
    the geometry agrees with one of them. A shape lying at random gets no such favour.
    """
    leading = np.vstack([np.linalg.eigh(covariance)[1].T, _common_normals(normals)])
    aligned = bool(np.abs(leading).max() > np.cos(np.radians(2)))
    frames = [f for axis in leading for f in frames_around(axis, normals, covariance)]
    if aligned:
        frames.append(np.eye(3))
    merits = _merits(np.array(frames), points, normals, occupancy(points))
    if aligned:
        merits[-1] += _FILE_BONUS
    return frames[int(merits.argmax())], aligned


def frame_around(
    axis: np.ndarray, points: np.ndarray, normals: np.ndarray, covariance: np.ndarray
) -> np.ndarray:
    """The best frame whose last row is `axis`."""
    frames = frames_around(axis, normals, covariance)
    return frames[_merits(frames, points, normals, occupancy(points)).argmax()]


@numba.njit(cache=True, nogil=True, fastmath=True)
def frames_around(axis: np.ndarray, normals: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(2, 3, 3): frames with `axis` last, turned to suit the walls and to suit the spread."""
    u = np.zeros(3)
    u[np.abs(axis).argmin()] = 1
    u = np.cross(axis, u)
    u /= np.sqrt((u * u).sum())
    v = np.cross(axis, u)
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
    uu, uv, vv = (
        (np.outer(u, u) * covariance).sum(),
        (np.outer(u, v) * covariance).sum(),
        (np.outer(v, v) * covariance).sum(),
    )
    frames = np.empty((2, 3, 3))
    for i, angle in enumerate((np.angle(mode) / 4, np.arctan2(2 * uv, uu - vv) / 2)):
        frames[i, 0] = np.cos(angle) * u + np.sin(angle) * v
        frames[i, 1] = np.cos(angle) * v - np.sin(angle) * u
        frames[i, 2] = axis
    return frames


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
def _merits(
    frames: np.ndarray, points: np.ndarray, normals: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """High for frames that lie along flat faces and a mirror plane, and give a tight box."""
    merits = np.zeros(len(frames))
    for f, frame in enumerate(frames):
        mirror = 0.0
        for axis in frame:
            low, high, flat = 1.0, -1.0, 0.0
            for i in range(0, len(points), 2):
                along = axis[0] * points[i, 0] + axis[1] * points[i, 1] + axis[2] * points[i, 2]
                facing = axis[0] * normals[i, 0] + axis[1] * normals[i, 1] + axis[2] * normals[i, 2]
                low, high = min(low, along), max(high, along)
                flat += max(abs(facing) - 0.99, 0.0) * 100
            merits[f] += 2 * flat / len(points) - 0.4 * np.log(high - low + 0.05)
            mirror = max(mirror, overlap(points, np.eye(3) - 2 * np.outer(axis, axis), grid))
        merits[f] += mirror**2
    return merits
