"""Desk models of aeroplanes. They are drawn one unit long, nose towards +X."""

import numpy as np
import trimesh

from .solids import Solid, assemble, box, lathe, loft, pick, smooth, tube

# Around a wing's section: the share of the chord behind the leading edge, and the height.
_AEROFOIL = np.array(
    [(0, 0), (0.06, 0.04), (0.3, 0.07), (0.65, 0.045), (1, 0), (0.5, -0.025), (0.08, -0.025)]
)


def _wing(span: float, chord: float, taper: float, sweep: float, lift: float = 0.05) -> Solid:
    """One wing along +Y, with the front of its root at the origin."""
    rings = []
    for out, narrow in [(0, 1), (0.94, 1), (1, 0.65)]:
        full = chord * (1 + (taper - 1) * out)
        x, z = (_AEROFOIL * full * narrow).T
        behind = sweep * span * out + full * (1 - narrow) / 2
        rings.append(np.column_stack([-x - behind, np.full(7, span * out), z + lift * span * out]))
    return loft(rings)


def _pod(length: float, radii: np.ndarray, sides: int = 14, rings: int = 8) -> Solid:
    """A streamlined body from its nose at the origin back along -X."""
    stations = -length * np.array([0, 0.07, 0.25, 0.6, 1])
    return lathe(smooth(np.column_stack([radii, stations]), rings), sides).turned("y", 90)


def _propeller(radius: float) -> list[Solid]:
    blade = tube(
        [(0, 0, z * radius) for z in (0, 0.6, 1)], np.array([0.05, 0.12, 0.05]) * radius, 6
    )
    return [blade.scaled(x=0.4).turned("x", angle) for angle in (0, 120, 240)]


def aeroplane(rng: np.random.Generator) -> trimesh.Trimesh:
    # The body's radius; the wing's span, chord, taper and sweep; its height in body radii.
    styles = {
        "airliner": (0.052, 0.47, 0.2, 0.25, 0.55, -0.5),
        "delta jet": (0.05, 0.32, 0.56, 0.08, 1.5, -0.2),
        "glider": (0.045, 0.95, 0.12, 0.45, 0.03, 0.5),
        "biplane": (0.08, 0.55, 0.19, 1.0, 0.0, -0.7),
        "bush plane": (0.075, 0.65, 0.19, 0.8, 0.02, 0.9),
        "twin prop": (0.06, 0.58, 0.17, 0.5, 0.1, 0.4),
    }
    style = pick(rng, *styles)
    r, span, chord, taper, sweep, level = np.array(styles[style]) * rng.uniform(0.87, 1.13, 6)
    tubular = style in ("airliner", "delta jet", "twin prop")
    radii = {"delta jet": [0.03, 0.35, 0.9, 1, 0.7], "glider": [0.1, 0.7, 1, 0.35, 0.2]}.get(
        style, [0.12, 0.8, 1, 1, 0.25] if tubular else [0.45, 0.9, 1, 0.65, 0.2]
    )
    front = -0.36 if tubular else -0.2
    wing = _wing(span, chord, taper, sweep).moved(front, 0, level * r)
    fin = _wing(rng.uniform(0.15, 0.21), 0.17, 0.45, 0.6, 0).turned("x", 90).moved(-0.81)
    middle, side = [_pod(1, r * np.array(radii), 18, 17), fin], [wing]
    if style != "delta jet":
        side.append(_wing(0.19, 0.11, 0.55, 0.15 + 0.7 * sweep).moved(-0.87))
    if style in ("airliner", "twin prop"):
        engine = _pod(0.14, np.array([0.022, 0.028, 0.03, 0.027, 0.014]))
        for out in [0.33, 0.6][: int(rng.integers(1, 3)) if style == "airliner" else 1]:
            at = (front - sweep * span * out + 0.07, span * out, level * r - 0.012)
            extras = _propeller(0.09) if style == "twin prop" else []
            side += [part.moved(*at) for part in [engine, *extras]]
    else:
        canopy = _pod(0.26, r * np.array([0.05, 0.35, 0.62, 0.6, 0.05]))
        middle.append(canopy.moved(-0.06 if style == "glider" else -0.17, 0, 0.6 * r))
    if style in ("biplane", "bush plane"):
        middle += _propeller(0.16)
        axle = np.array([-0.2, 0.12, -r - 0.08])
        side += [
            tube([(-0.2, 0, 0), axle], 0.008, 6),
            tube([axle, np.add(axle, [0, 0.025, 0])], 0.04, 14),
        ]
    if style == "biplane":
        side.append(wing.moved(z=0.21))
        strut = box(0.015, 0.008, 0.21).moved(y=0.7 * span, z=level * r + 0.035 * span)
        side += [strut.moved(front - share * chord) for share in (0.2, 0.7)]
    length = rng.uniform(120, 300)
    parts = [*middle, *side, *(part.scaled(y=-1) for part in side)]
    parts = [part.scaled(length, length, length) for part in parts]
    return assemble(parts, style, f"{style} {length:.0f} mm")
