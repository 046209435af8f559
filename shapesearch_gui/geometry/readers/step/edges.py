"""The edges of a solid as polylines: lines, conics and B-splines."""

import math

import numpy as np

from shapesearch_gui.geometry.readers.step.entities import Entities, Point, UnsureError

_TURN = math.tau / 31.99  # how far a curve may turn in one segment: a circle has 32
_SAG = 0.004  # how far a segment may lie from the curve, as a share of the edge's length
_WRAPPERS = ("SURFACE_CURVE", "SEAM_CURVE", "INTERSECTION_CURVE")
_DENSE = 96  # the fewest points at which a free curve is looked at, before it is thinned
MISFIT = 0.01  # how far a point may be off its curve or surface, as a share of that one's size


def segments(angle: float) -> int:
    """How many an arc needs."""
    return math.ceil(max(angle / _TURN, math.sqrt(angle / (8 * _SAG))))


def polyline(entities: Entities, edge: str) -> list[Point]:
    """From the edge's first vertex to its second. Both come exactly as they are written."""
    first, second, curve = entities.references(edge)
    start, end = (entities.point(entities.references(vertex)[0]) for vertex in (first, second))
    if entities.kind(curve) in _WRAPPERS:
        curve = entities.references(curve)[0]
    kind = entities.kind(curve)
    if kind == "LINE":
        return [start, end]
    step = 1 if entities.is_forward(edge) else -1
    ends = np.array([start, end][::step])  # in the curve's own direction
    if kind in ("CIRCLE", "ELLIPSE"):
        points = _arc(entities, curve, ends, closed=first == second)
    elif kind == "HYPERBOLA":
        points = _thinned(_hyperbola(entities, curve, ends))
    elif "B_SPLINE_CURVE_WITH_KNOTS(" in entities.records[curve]:
        points = _thinned(_between(_spline(entities, curve), ends))
    else:
        raise UnsureError(kind)
    return [start, *map(tuple, points[1:-1][::step].tolist()), end]


def _arc(entities: Entities, curve: str, ends: np.ndarray, closed: bool) -> np.ndarray:
    frame, radii = entities.frame(entities.references(curve)[0]), entities.measures(curve)
    a, b = radii[0], radii[-1]
    angles = []
    for x, y, z in ((ends - frame[3]) @ frame[:3].T).tolist():
        if not math.hypot(math.hypot(x / a, y / b) - 1, z / a) < MISFIT:
            raise UnsureError("a vertex is off its arc")
        angles.append(math.atan2(y / b, x / a))
    sweep = math.tau if closed else (angles[1] - angles[0]) % math.tau
    if not closed and not 1e-5 < sweep < math.tau - 1e-5:
        raise UnsureError("an arc may be nothing or a full turn")
    is_round = len(radii) == 1
    count = segments(sweep) if is_round else _DENSE
    turns = angles[0] + np.arange(count + 1)[:, None] * (sweep / count)
    points = np.cos(turns) * (a * frame[0]) + np.sin(turns) * (b * frame[1]) + frame[3]
    return points if is_round else _thinned(points)


def _hyperbola(entities: Entities, curve: str, ends: np.ndarray) -> np.ndarray:
    """Its arcs are the edges of every chamfered nut."""
    frame, (a, b) = entities.frame(entities.references(curve)[0]), entities.measures(curve)
    first, last = np.arcsinh((ends - frame[3]) @ frame[1] / b)
    turns = np.linspace(first, last, _DENSE)[:, None]
    points = np.cosh(turns) * (a * frame[0]) + np.sinh(turns) * (b * frame[1]) + frame[3]
    return _between(points, ends)


def _spline(entities: Entities, curve: str) -> np.ndarray:
    """Close points along the whole curve."""
    from scipy.interpolate import BSpline

    poles = np.array([entities.point(pole) for pole in entities.references(curve)])
    repeats, distinct, *rest = entities.lists(curve)
    degree = int(sum(repeats)) - len(poles) - 1
    if f"{degree},(#" not in entities.records[curve] or not 0 < degree < len(poles):
        raise UnsureError("the knots do not suit the degree")
    knots = np.repeat(distinct, np.array(repeats, int))
    weights = np.array(rest[0] if rest else [1.0] * len(poles))[:, None]
    spans = np.unique(knots[degree : len(poles) + 1])
    count = (len(spans) - 1) * max(1 if degree == 1 else 4 * degree, _DENSE // len(spans))
    places = np.interp(np.linspace(0, len(spans) - 1, count + 1), np.arange(len(spans)), spans)
    points = BSpline(knots, np.hstack([poles * weights, weights]), degree)(places)
    return points[:, :3] / points[:, 3:]


def _between(points: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The stretch of a dense polyline from one of `ends` to the other."""
    steps = np.diff(points, axis=0)
    squares = (steps**2).sum(axis=1)
    length = np.sqrt(squares).sum()
    if np.abs(points[[0, -1]] - ends).max() < 1e-4 * length:
        return points
    offsets = ends[:, None] - points[:-1]  # (2, steps, 3)
    shares = ((offsets * steps).sum(axis=2) / (squares + 1e-300)).clip(0, 1)
    misses = np.linalg.norm(offsets - shares[..., None] * steps, axis=2)
    first, last = misses.argmin(axis=1)
    # Too few points would be left of a short stretch, and a closed curve may be left either way.
    if last - first < 8 or not misses.min(axis=1).max() < MISFIT * length / 10:
        raise UnsureError("an edge is not a plain stretch of its curve")
    return np.vstack([ends[0], points[first + 2 : last], ends[1]])


def _thinned(points: np.ndarray) -> np.ndarray:
    """As many of a dense polyline's points as `segments` would give an arc."""
    steps = np.diff(points, axis=0)
    lengths = np.sqrt((steps**2).sum(axis=1)) + 1e-300
    turns = np.sqrt((np.diff(steps / lengths[:, None], axis=0) ** 2).sum(axis=1))
    sags = turns * (lengths[1:] + lengths[:-1]) / (2 * lengths.sum())
    needs = np.maximum(turns / _TURN, np.sqrt(sags / (8 * _SAG))).cumsum()
    count = math.ceil(needs[-1])
    inner = np.unique(needs.searchsorted(np.arange(1, count) * (needs[-1] / max(count, 1))))
    return points[[0, *(inner + 1), -1]]
