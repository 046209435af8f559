"""From matched keypoints to the pose that lays a piece on a model's stored points.

One match fixes a pose but for the turn about its axis. That is swept against a grid of distances,
and iterative closest points (Chen and Medioni, 1992) then settle it. Lengths are in cells. A pose
is (3, 4), and oriented points are (6, n).
"""

import numba
import numpy as np

NEARBY = 32  # the piece's points around a keypoint that choose the turn
_TURNS = 32
_MOST_CELLS = 1 << 18
_SIDEWAYS = np.float32(0.2)  # a point stands for a disc, so distance along the surface counts less
_FAR = np.float32(2.0)  # a squared distance at which nothing is near
_ROUGH_POINTS = 48  # of the piece, on which every pose is settled
_COSINES = np.cos(np.arange(_TURNS) * 2 * np.pi / _TURNS).astype(np.float32)
_SINES = np.sin(np.arange(_TURNS) * 2 * np.pi / _TURNS).astype(np.float32)

Box = tuple[np.float32, int, int, int]  # a grid's cells per length, and its sides


@numba.njit(cache=True, nogil=True, fastmath=True)
def best_poses(
    models: np.ndarray,
    keypoints: np.ndarray,
    matches: np.ndarray,
    frames: np.ndarray,
    nearby: np.ndarray,
    piece: np.ndarray,
    tolerance: float,
    polished: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each model's best pose, and how well the piece then fits, from 0 to 1.

    `models` and `keypoints` hold each model's oriented points. `matches` (n, m, 2) pairs keypoints
    with the piece's `frames`: poses that move one of its own to the origin, and the axis to z.
    `nearby` has the points around each two frames. The best `polished` poses settle on all points.
    """
    count, tries = matches.shape[0], matches.shape[1]
    best, scores = np.zeros((count, 3, 4), np.float32), np.full(count, -1.0)
    distances, owners = np.empty(_MOST_CELLS, np.float32), np.empty(_MOST_CELLS, np.int16)
    poses, fits = np.empty((tries, 3, 4), np.float32), np.empty(tries)
    system = np.empty((6, 7))
    for n in range(count):
        model = models[n]
        box = _fill_grid(model, distances, owners)
        for t in range(tries):
            key, frame, pose = matches[n, t, 0], matches[n, t, 1], poses[t]
            around = nearby[frame // 2]
            _sweep(keypoints[n], key, frames[frame], around, box, distances, pose)
            _settle(model, around, NEARBY, box, owners, pose, 2, tolerance, system, False)
            fits[t] = _settle(
                model, piece, _ROUGH_POINTS, box, owners, pose, 4, tolerance, system, False
            )
        for _ in range(max(polished, 1)):
            t = 0
            for other in range(tries):
                t = other if fits[other] > fits[t] else t
            fit, fits[t] = fits[t], -1.0
            if polished:
                fit = _settle(
                    model, piece, piece.shape[1], box, owners, poses[t], 5, tolerance, system, True
                )
            if fit > scores[n]:
                scores[n] = fit
                for k in range(12):
                    best[n, k // 4, k % 4] = poses[t, k // 4, k % 4]
    return best, scores


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fill_grid(model: np.ndarray, distances: np.ndarray, owners: np.ndarray) -> Box:
    """Note each grid cell's nearest point."""
    x = y = z = np.float32(0)
    for i in range(model.shape[1]):
        x, y, z = max(x, model[0, i]), max(y, model[1, i]), max(z, model[2, i])
    fine = np.float32(1.1)
    while (int(x * fine) + 5) * (int(y * fine) + 5) * (int(z * fine) + 5) > _MOST_CELLS:
        fine *= np.float32(0.9)
    box = fine, int(x * fine) + 5, int(y * fine) + 5, int(z * fine) + 5
    for i in range(box[1] * box[2] * box[3]):
        distances[i], owners[i] = _FAR, -1
    step, first = np.float32(1) / fine, np.float32(1.5)
    for i in range(model.shape[1]):
        x, y, z = model[0, i], model[1, i], model[2, i]
        u, v, w = model[3, i], model[4, i], model[5, i]
        a0, b0, c0 = int(x * fine) + 1, int(y * fine) + 1, int(z * fine) + 1
        for a in range(a0, a0 + 3):
            dx = (np.float32(a) - first) * step - x
            for b in range(b0, b0 + 3):
                dy = (np.float32(b) - first) * step - y
                for c in range(3):
                    dz = (np.float32(c0 + c) - first) * step - z
                    height = dx * u + dy * v + dz * w
                    squared = height * height + _SIDEWAYS * (dx * dx + dy * dy + dz * dz)
                    cell = np.uint64((a * box[2] + b) * box[3] + c0 + c)
                    # Without a branch, which the processor could not predict.
                    owners[cell] += (squared < distances[cell]) * (i - owners[cell])
                    distances[cell] = min(distances[cell], squared)
    return box


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _cell(box: Box, x: float, y: float, z: float) -> np.uint32:
    """What lies outside the grid goes to its border, which is empty."""
    fine, two, zero = box[0], np.float32(2), np.float32(0)
    a = np.int32(min(max(x * fine + two, zero), np.float32(box[1] - 1)))
    b = np.int32(min(max(y * fine + two, zero), np.float32(box[2] - 1)))
    c = np.int32(min(max(z * fine + two, zero), np.float32(box[3] - 1)))
    return np.uint32((a * box[2] + b) * box[3] + c)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    keys: np.ndarray,
    key: int,
    frame: np.ndarray,
    around: np.ndarray,
    box: Box,
    distances: np.ndarray,
    pose: np.ndarray,
) -> None:
    """Set `pose` to the best of those that lay the frame on the model's keypoint."""
    u, v, w = keys[3, key], keys[4, key], keys[5, key]
    # Two directions across the axis (Duff et al., 2017).
    sign = np.float32(1 if w >= 0 else -1)
    a = np.float32(-1) / (sign + w)
    one = np.float32(1) + sign * u * u * a, sign * u * v * a, -sign * u
    other = u * v * a, sign + v * v * a, -v
    costs, cells = np.zeros(_TURNS, np.float32), np.empty(_TURNS, np.uint32)
    for i in range(NEARBY):
        x, y, z = _moved(frame, around[0, i], around[1, i], around[2, i])
        px, py, pz = keys[0, key] + z * u, keys[1, key] + z * v, keys[2, key] + z * w
        for turn in range(_TURNS):
            s, t = _COSINES[turn] * x - _SINES[turn] * y, _SINES[turn] * x + _COSINES[turn] * y
            cells[turn] = _cell(
                box,
                px + s * one[0] + t * other[0],
                py + s * one[1] + t * other[1],
                pz + s * one[2] + t * other[2],
            )
        for turn in range(_TURNS):
            costs[turn] += distances[cells[turn]]
    best = 0
    for turn in range(_TURNS):
        best = turn if costs[turn] < costs[best] else best
    for k in range(3):
        s = _COSINES[best] * one[k] + _SINES[best] * other[k]
        t = _COSINES[best] * other[k] - _SINES[best] * one[k]
        for m in range(4):
            pose[k, m] = s * frame[0, m] + t * frame[1, m] + keys[3 + k, key] * frame[2, m]
        pose[k, 3] += keys[k, key]


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _turned(pose: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z,
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z,
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z,
    )


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _moved(pose: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = _turned(pose, x, y, z)
    return x + pose[0, 3], y + pose[1, 3], z + pose[2, 3]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _nearest(model: np.ndarray, x: float, y: float, z: float, u: float, v: float, w: float) -> int:
    """The point that is nearest and faces most alike, by trying them all: at most 1,024."""
    xs, ys, zs, us, vs, ws = model[0], model[1], model[2], model[3], model[4], model[5]
    best = np.int32(0x7FFFFFFF)
    for j in range(len(xs)):
        dx, dy, dz = xs[j] - x, ys[j] - y, zs[j] - z
        height, cosine = dx * us[j] + dy * vs[j] + dz * ws[j], u * us[j] + v * vs[j] + w * ws[j]
        squared = height * height + _SIDEWAYS * (dx * dx + dy * dy + dz * dz)
        squared += np.float32(0.3) * (np.float32(1.01) - cosine * cosine)
        best = min(best, np.int32(np.float32(squared).view(np.int32) & -1024 | j))
    return int(best) & 1023


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _settle(
    model: np.ndarray,
    piece: np.ndarray,
    count: int,
    box: Box,
    owners: np.ndarray,
    pose: np.ndarray,
    steps: int,
    tolerance: float,
    system: np.ndarray,
    exact: bool,
) -> float:
    """Improve `pose` on the first `count` points. Returns the fit before the last step.

    Each point is paired through the grid or, if `exact`, with the very nearest.
    """
    fit = 0.0
    for step in range(steps):
        for k in range(6):
            for m in range(7):
                system[k, m] = 0
        fit, soft = 0.0, (0.25 if exact else 1.0) * 0.5**step + 0.02
        for i in range(count):
            rx, ry, rz = _turned(pose, piece[0, i], piece[1, i], piece[2, i])
            x, y, z = rx + pose[0, 3], ry + pose[1, 3], rz + pose[2, 3]
            a, b, c = _turned(pose, piece[3, i], piece[4, i], piece[5, i])
            j = (
                _nearest(model, x, y, z, a, b, c)
                if exact
                else np.int64(owners[_cell(box, x, y, z)])
            )
            if j < 0:
                continue
            dx, dy, dz = model[0, j] - x, model[1, j] - y, model[2, j] - z
            u, v, w = model[3, j], model[4, j], model[5, j]
            height, cosine = dx * u + dy * v + dz * w, a * u + b * v + c * w
            # A point stands for a disc about a cell in radius.
            beyond = max(dx * dx + dy * dy + dz * dz - height * height - 1.2, 0.0)
            squared, alike = height * height + 0.25 * beyond, 0.3 + 0.7 * cosine * cosine
            fit += alike * tolerance**2 / (tolerance**2 + squared)
            weight = alike * soft / (soft + squared)
            row = ry * w - rz * v, rz * u - rx * w, rx * v - ry * u, u, v, w, height
            for k in range(6):
                for m in range(k, 7):
                    system[k, m] += weight * row[k] * row[m]
        _step(system, pose)
    return fit / count


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _step(system: np.ndarray, pose: np.ndarray) -> None:
    """Solve the upper triangle of the normal equations, and turn and move the pose by that."""
    for k in range(6):  # The damping holds still what the shape leaves free.
        system[k, k] = system[k, k] * 1.001 + (5.0 if k < 3 else 0.1)
    for k in range(6):
        for m in range(k + 1, 6):
            factor = system[k, m] / system[k, k]
            for n in range(m, 7):
                system[m, n] -= factor * system[k, n]
    for k in range(5, -1, -1):
        for m in range(k + 1, 6):
            system[k, 6] -= system[k, m] * system[m, 6]
        system[k, 6] /= system[k, k]
    a, b, c = system[0, 6] / 2, system[1, 6] / 2, system[2, 6] / 2
    factor = 2 / (1 + a * a + b * b + c * c)  # of Cayley's rotation
    for m in range(3):
        x, y, z = pose[0, m], pose[1, m], pose[2, m]
        u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
        pose[0, m] += factor * (u + b * w - c * v)
        pose[1, m] += factor * (v + c * u - a * w)
        pose[2, m] += factor * (w + a * v - b * u)
        pose[m, 3] += system[3 + m, 6]
