"""An orthographic z-buffer for triangles and splats.

Screen coordinates are (column, row, height), in pixels, with height growing towards the camera.
"""

import numba
import numpy as np

EMPTY = -1  # in an id buffer: the background


@numba.njit(cache=True, nogil=True, fastmath=True)
def project(
    vertices: np.ndarray, basis: np.ndarray, size: int, span: float, margin: float
) -> tuple[np.ndarray, float]:
    """Project vertices to centred screen coordinates (n, 3). Also returns the pixels to a unit.

    The picture's longer side, with `margin` units at each end, is `span` pixels long.
    """
    screen = np.empty((len(vertices), 3), np.float32)
    low, high = np.full(3, 1e30), np.full(3, -1e30)
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        for k in range(3):
            value = basis[k, 0] * x + basis[k, 1] * y + basis[k, 2] * z
            screen[i, k] = value
            low[k], high[k] = min(low[k], value), max(high[k], value)
    scale = span / (max(high[0] - low[0], high[1] - low[1], 1e-3) + 2 * margin)
    middle = (low + high) / 2
    for i in range(len(vertices)):
        screen[i, 0] = size / 2 + (screen[i, 0] - middle[0]) * scale
        screen[i, 1] = size / 2 - (screen[i, 1] - middle[1]) * scale
        screen[i, 2] = (screen[i, 2] - middle[2]) * scale
    return screen, scale


@numba.njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _between_centres(a: float, b: float, c: float) -> bool:
    """Whether no pixel's centre lies in this range, as for most triangles of a fine mesh."""
    return np.ceil(min(a, b, c) - 0.5) == np.ceil(max(a, b, c) - 0.5)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def draw_triangles(
    screen: np.ndarray, faces: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The height of the nearest triangle at each pixel's centre, and its index."""
    heights = np.full((size, size), -1e9, np.float32)
    ids = np.full((size, size), EMPTY, np.int32)
    for face in range(len(faces)):
        # Unsigned indices spare the test for a negative one.
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        if _between_centres(screen[a, 1], screen[b, 1], screen[c, 1]) | _between_centres(
            screen[a, 0], screen[b, 0], screen[c, 0]
        ):
            continue
        if screen[a, 1] > screen[b, 1]:
            a, b = b, a
        if screen[b, 1] > screen[c, 1]:
            b, c = c, b
        if screen[a, 1] > screen[b, 1]:
            a, b = b, a
        ay, by, cy = screen[a, 1] - 0.5, screen[b, 1] - 0.5, screen[c, 1] - 0.5
        top, bottom = max(int(np.ceil(ay)), 0), min(int(np.ceil(cy)), size)
        ax, bx, cx = screen[a, 0] - 0.5, screen[b, 0] - 0.5, screen[c, 0] - 0.5
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        az, bz, cz = screen[a, 2], screen[b, 2], screen[c, 2]
        rise_x = ((bz - az) * (cy - ay) - (cz - az) * (by - ay)) / area
        rise_y = ((cz - az) * (bx - ax) - (bz - az) * (cx - ax)) / area
        # Scanlines, not bounding boxes: CAD meshes are full of long slanted slivers.
        long_slope = (cx - ax) / (cy - ay)
        upper_slope, lower_slope = (bx - ax) / max(by - ay, 1e-9), (cx - bx) / max(cy - by, 1e-9)
        for row in range(top, bottom):
            one = ax + (row - ay) * long_slope
            other = ax + (row - ay) * upper_slope if row < by else bx + (row - by) * lower_slope
            left = max(int(np.ceil(min(one, other))), 0)
            right = min(int(np.ceil(max(one, other))), size)
            start = az + (row - ay) * rise_y - ax * rise_x
            line = np.uint32(row)
            for column in range(left, right):
                height, at = start + column * rise_x, np.uint32(column)
                if height > heights[line, at]:
                    heights[line, at], ids[line, at] = height, face
    return heights, ids


@numba.njit(cache=True, nogil=True, fastmath=True)
def draw_splats(screen: np.ndarray, radius: float, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Like `draw_triangles`, for points drawn as shallow domes that face the camera."""
    heights = np.full((size, size), -1e9, np.float32)
    ids = np.full((size, size), EMPTY, np.int32)
    for point in range(len(screen)):
        x, y = screen[point, 0] - 0.5, screen[point, 1] - 0.5
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, size)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, size)):
                off = (column - x) ** 2 + (row - y) ** 2
                height = screen[point, 2] - off / radius
                if off <= radius * radius and height > heights[row, column]:
                    heights[row, column], ids[row, column] = height, point
    return heights, ids
