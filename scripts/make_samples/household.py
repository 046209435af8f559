"""Mugs, vases and lamps."""

import numpy as np
import trimesh

from .solids import Solid, arc, around, assemble, lathe, pick, smooth, tube


def _hollow(outside: np.ndarray, wall: float) -> np.ndarray:
    """A vessel's profile: up the outside, over the rim and down the inside, more coarsely."""
    inside = outside[:0:-2] - [wall, 0]
    rim = outside[-1] + [-wall / 2, wall / 3]
    return np.concatenate([outside, [rim], inside])


def _in_xz(points: np.ndarray) -> np.ndarray:
    return np.insert(points, 1, 0, axis=1)


def mug(rng: np.random.Generator) -> trimesh.Trimesh:
    # Radii from foot to rim, and the height, in units of the mug's size.
    styles = {
        "straight": ([1, 1, 1, 1], 2.3),
        "latte": ([0.65, 0.78, 0.92, 1.05], 3.0),
        "barrel": ([0.75, 1.05, 1.05, 0.85], 2.2),
        "tea": ([0.4, 0.85, 1.05, 1.15], 1.4),
        "tankard": ([1.1, 0.98, 0.9, 0.88], 3.0),
        "diner": ([1, 0.86, 0.88, 1.05], 2.1),
        "faceted": ([0.8, 0.95, 1, 1], 2.2),
    }
    style = pick(rng, *styles)
    size = rng.uniform(32, 48)
    radii = size * np.array(styles[style][0]) * rng.uniform(0.96, 1.04, 4)
    height = size * styles[style][1] * rng.uniform(0.85, 1.15)
    outside = smooth(np.column_stack([radii, np.linspace(0, height, 4)]), 10)
    wall = size * rng.uniform(0.08, 0.12)
    parts = [lathe(_hollow(outside, wall), int(rng.integers(8, 13)) if style == "faceted" else 36)]
    low, high = height * rng.uniform(0.2, 0.35), height * rng.uniform(0.75, 0.85)
    bow = arc(1, -90, 90, 14)
    z = (low + high) / 2 + np.sign(bow[:, 1]) * np.abs(bow[:, 1]) ** 0.9 * (high - low) / 2
    reach = np.abs(bow[:, 0]) ** rng.uniform(0.45, 1) * size * rng.uniform(0.55, 0.85)
    x = np.interp(z, outside[:, 1], outside[:, 0]) - 0.7 * wall + reach
    handle = tube(_in_xz(np.column_stack([x, z])), size * rng.uniform(0.08, 0.12))
    parts.append(handle.scaled(y=rng.uniform(1, 1.8)))
    if style == "tea" and rng.random() < 0.6:
        saucer = np.array([(0.7, -0.1), (1.3, -0.02), (1.7, 0.22), (1.3, 0.06), (0.6, 0)])
        parts.append(lathe(saucer * size, 36))
    return assemble(parts, style, f"{style} mug {height:.0f} mm")


def vase(rng: np.random.Generator) -> trimesh.Trimesh:
    styles = {
        "bud": [0.5, 1, 0.7, 0.25, 0.2, 0.3],
        "amphora": [0.4, 0.65, 0.95, 0.9, 0.38, 0.55],
        "trumpet": [0.6, 0.35, 0.35, 0.45, 0.65, 1],
        "gourd": [0.55, 1, 0.5, 0.7, 0.3, 0.35],
        "round": [0.55, 1.2, 1.45, 1.3, 0.65, 0.7],
        "twisted": [0.55, 0.85, 0.9, 0.7, 0.55, 0.7],
        "fluted": [0.5, 0.8, 0.9, 0.65, 0.45, 0.75],
    }
    style = pick(rng, *styles)
    height = rng.uniform(120, 340)
    radii = np.array(styles[style]) * rng.uniform(0.88, 1.12, 6) * height * rng.uniform(0.22, 0.32)
    outside = smooth(np.column_stack([radii, np.linspace(0, height, 6)]), 20)
    sides, ripple, twist = 32, np.ones(32), 0.0
    if style in ("twisted", "fluted"):
        lobes = int(rng.choice([6, 8, 12]))
        sides, ripple = 48, 1 + rng.uniform(0.05, 0.1) * np.cos(lobes * around(48))
        twist = rng.uniform(1, 2) / height if style == "twisted" else 0.0
    parts = [lathe(_hollow(outside, 0.015 * height), sides, ripple, twist)]
    if style == "amphora":
        x, z = [0.95 * radii[3], 1.1 * radii[3], radii[3], radii[4]], [0.6, 0.74, 0.87, 0.85]
        path = smooth(np.column_stack([x, np.array(z) * height]), 12)
        handle = tube(_in_xz(path), 0.018 * height, 8)
        parts += [handle, handle.turned("z", 180)]
    return assemble(parts, style, f"{style} vase {height:.0f} mm")


def _shade(profile: np.ndarray, sides: int = 32) -> Solid:
    """A thin bell over (radius, z) points from its mouth to its top."""
    return lathe(np.concatenate([profile[::-1] - [3, 3], profile]), sides)


def lamp(rng: np.random.Generator) -> trimesh.Trimesh:
    style = pick(rng, "bedside", "floor", "desk", "arc", "tripod", "mushroom")
    tall = style in ("floor", "arc", "tripod")
    h = rng.uniform(1200, 1700) if tall else rng.uniform(300, 520)
    r = h * (rng.uniform(0.13, 0.19) if tall else rng.uniform(0.25, 0.36))
    foot = lathe(np.array([(0.7, 0), (0.7, 0.06), (0.6, 0.11), (0.1, 0.16)]) * r, 28)
    drum = np.array([(r, 0), (r * rng.uniform(0.45, 1), r * rng.uniform(1, 1.4))])
    shade = _shade(drum, int(rng.choice([6, 32, 32]))).moved(z=h - drum[1, 1])
    dome = arc(1, 0, 82, 8) * [r, r * rng.uniform(0.7, 1)]
    pole = tube([(0, 0, 0), (0, 0, h - 2)], 0.05 * r)
    if style == "bedside":
        radii = r * np.array([0.4, rng.uniform(0.3, 0.7), rng.uniform(0.2, 0.55), 0.08])
        body = smooth(np.column_stack([radii, np.linspace(0, 0.55 * h, 4)]), 12)
        parts = [lathe(body, 24), pole, shade]
    elif style == "floor":
        parts = [foot, pole, shade]
    elif style == "tripod":
        leg = tube([(r * rng.uniform(1, 1.5), 0, 0), (0, 0, 0.75 * h)], [0.04 * r, 0.07 * r])
        neck = tube([(0, 0, 0.7 * h), (0, 0, h - 2)], 0.06 * r)
        parts = [*(leg.turned("z", angle) for angle in (0, 120, 240)), neck, shade]
    elif style == "mushroom":
        stem = smooth([(0.55 * r, 0), (0.25 * r, 0.25 * h), (0.15 * r, 0.55 * h + dome[-1, 1])], 8)
        parts = [lathe(stem, 24), _shade(dome * [1.3, 1]).moved(z=0.56 * h)]
    else:
        reach = h * rng.uniform(0.35, 0.6)
        head = _shade(dome * (0.7, 0.95)).moved(z=-0.95 * dome[-1, 1])
        if style == "arc":
            path = _in_xz(
                np.vstack([(0, 0), np.add(arc(reach / 1.7, 180, 35, 14), [reach / 1.7, 0.7 * h])])
            )
            parts = [foot, tube(path, 0.04 * r), head.moved(*path[-1])]
        else:
            elbow, end = (-h * rng.uniform(0.1, 0.25), 0, 0.55 * h), (0.7 * reach, 0, h)
            parts = [foot, tube([(0, 0, 0.1 * r), elbow], 0.06 * r), tube([elbow, end], 0.06 * r)]
            parts.append(tube(np.add(elbow, [(0, -0.1 * r, 0), (0, 0.1 * r, 0)]), 0.13 * r, 14))
            parts.append(head.turned("y", -rng.uniform(15, 40)).moved(*end))
    return assemble(parts, style, f"{style} lamp {h / 10:.0f} cm")
