"""How to turn, move and scale a shape so that it stands upright in the unit sphere."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.geometry.shape import Shape

UPS = ("+x", "-x", "+y", "-y", "+z", "-z")
_SAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Pose:
    """The rotation, centre and radius that stand a shape upright in the unit sphere."""

    rotation: np.ndarray  # (3, 3); its rows are the posed X, Y and Z in the file's coordinates
    centre: np.ndarray
    radius: float

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Pose the file's points (n, 3), with Z up. All but stray ones end in the unit sphere."""
        return (points - self.centre) @ (self.rotation.T / self.radius)


def find_pose(shape: Shape, up: str = "auto") -> Pose:
    """Stand a shape up, with its longer level side along X. `up` is "auto" or one of `UPS`."""
    # Compiled code loads here, so that naming `Pose` or `UPS` stays cheap.
    from shapesearch_gui.geometry.file_axes import file_axes
    from shapesearch_gui.geometry.frame import frame_around, natural_frame
    from shapesearch_gui.geometry.moments import moments
    from shapesearch_gui.geometry.sampling import sample_points
    from shapesearch_gui.geometry.strays import without_strays
    from shapesearch_gui.geometry.upright import up_scores

    if up != "auto" and up not in UPS:
        raise ShapeSearchError(f"Up must be auto or one of {' '.join(UPS)}, not {up!r}.")
    shape = without_strays(shape)
    centre, covariance, radius = moments(shape)
    points, normals = sample_points(shape, _SAMPLES)
    points = (points - centre) / radius
    if up == "auto":
        stored = file_axes(shape)
        frame, aligned = natural_frame(points, normals, covariance, stored.trust)
        ways = _both_ways(frame)
        scores = up_scores(points @ frame.T, normals @ frame.T)
        if aligned:
            scores = scores + (ways[:, 1:] > 0.99) @ stored.head_starts
        best = int(scores.argmax())
        vertical, level = ways[best], np.delete(frame, best // 2, 0)
    else:
        vertical = _both_ways(np.eye(3))[UPS.index(up)]
        level = frame_around(vertical, points, normals, covariance)[:2]
    return Pose(_facing(points, vertical, level), centre, radius)


def _both_ways(frame: np.ndarray) -> np.ndarray:
    return np.stack([frame, -frame], 1).reshape(6, 3)


def _facing(points: np.ndarray, vertical: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Choose among the four rotations about the vertical, by the geometry alone.

    The longer side lies along X, and the tall part, such as a chair's back, goes away from the
    viewer, who stands towards +X and -Y.
    """
    x = level[np.ptp(level @ points.T, axis=1).argmax()]
    y = np.cross(vertical, x)
    across = (np.array([x, -y]) @ points.T) * (points @ vertical)
    lean = across.mean(1)
    sign = -1 if lean[np.abs(lean).argmax()] > 0 else 1
    return np.array([sign * x, sign * y, vertical])
