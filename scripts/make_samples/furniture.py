"""Chairs and tables. A chair faces -Y."""

import numpy as np
import trimesh

from .solids import Solid, arc, assemble, box, circle, cushion, extrude, lathe, pick, smooth, tube

_CORNERS = [(-1, -1), (1, -1), (1, 1), (-1, 1)]


def _legs(width: float, depth: float, height: float, rng: np.random.Generator) -> list[Solid]:
    """Four legs of one kind, under the corners of a rectangle."""
    kind, r = pick(rng, "square", "splayed", "turned"), max(height, 480) * rng.uniform(0.04, 0.05)
    tops = np.array(_CORNERS) * [width / 2, depth / 2]
    if kind == "splayed":
        out = height * rng.uniform(0.06, 0.14)
        return [
            tube([(*(top + out * np.sign(top)), 0), (*top, height + 5)], [0.6 * r, 1.1 * r], 12)
            for top in tops
        ]
    radii, levels = [0.6, 0.8, 1.3, 0.7, 1.2, 1.1], [0, 0.3, 0.62, 0.72, 0.8, 1]
    turned = lathe(smooth(np.column_stack([radii, levels]) * [r, height], 11), 10)
    leg = box(1.8 * r, 1.8 * r, height) if kind == "square" else turned
    return [leg.moved(*top) for top in tops]


def _back(style: str, width: float, height: float, rng: np.random.Generator) -> list[Solid]:
    """A wooden back in the XZ plane, from Z = 0."""
    half, count = width / 2 - 20, int(rng.integers(3, 6))
    if style == "windsor":
        hoop = np.vstack([(half, 0), np.add(arc(half, 0, 180, 14), [0, height - half]), (-half, 0)])
        parts = [tube(np.insert(hoop, 1, 0, axis=1), 15, 8)]
        for x in np.linspace(-half, half, count + 3)[1:-1]:
            top = height - half + np.sqrt(half**2 - x**2)
            parts.append(tube([(0.8 * x, 0, 0), (x, 0, top)], 8, 8))
        return parts
    parts = [box(36, 30, height).moved(x=x) for x in (-half, half)]
    if style == "ladder":
        levels = np.linspace(0.3 * height, height - 70, count - 1)
        return parts + [box(2 * half, 16, 55).moved(z=z) for z in levels]
    parts.append(box(width + 10, 36, 70).moved(z=height - 60))
    slats = np.linspace(-half, half, count + 2)[1:-1]
    return parts + [box(34, 12, height - 30).moved(x=x) for x in slats]


def chair(rng: np.random.Generator) -> trimesh.Trimesh:
    style = pick(rng, "ladder", "slatted", "windsor", "padded", "office", "club", "cantilever")
    w, d = rng.uniform(400, 500), rng.uniform(400, 480)
    seat, rise, lean = rng.uniform(400, 470), rng.uniform(380, 600), rng.uniform(4, 13)
    if style == "club":
        w, d, seat = 1.3 * w, 1.4 * d, rng.uniform(90, 200)
        parts = [*_legs(w + 100, d - 100, seat, rng), cushion(w, d, 250, 45).moved(z=seat)]
        arm = cushion(rng.uniform(110, 170), d, rng.uniform(370, 460), 55)
        parts += [arm.moved(x=side * (w / 2 + 40), z=seat) for side in (-1, 1)]
        back = [cushion(w + 120, 160, rise + 200, 65)]
    elif style in ("ladder", "slatted", "windsor"):
        parts = [*_legs(w - 70, d - 70, seat, rng), cushion(w, d, 34, 20).moved(z=seat)]
        back = [part.moved(z=15) for part in _back(style, w, rise, rng)]
    else:
        parts = [cushion(w, d, rng.uniform(45, 85), 45).moved(z=seat)]
        gap = rng.uniform(70, 180)
        back = [cushion(w, rise - gap, 55, 60).turned("x", 90).moved(y=10, z=(rise + gap) / 2)]
        back += [tube([(x, 5, 10), (x, 5, 0.7 * rise)], 14) for x in (-0.36 * w, 0.36 * w)]
        if style == "padded":
            parts += _legs(w - 80, d - 80, seat, rng)
        elif style == "office":
            spoke = tube([(0, 0, 130), (310, 0, 70)], [26, 17], 8)
            castor = tube([(300, -20, 30), (300, 20, 30)], 32, 12)
            parts += [part.turned("z", 72 * i) for i in range(5) for part in (spoke, castor)]
            parts.append(lathe([(38, 90), (38, 260), (22, 265), (22, seat)], 14))
        else:
            side = [(d / 2, 0), (50 - d / 2, 0), (15 - d / 2, 15), (-d / 2, 50)]
            side += [(y, seat - z) for y, z in reversed(side)]
            parts += [tube([(x, y, z) for y, z in side], 14) for x in (-0.42 * w, 0.42 * w)]
            parts.append(tube([(-0.42 * w, d / 2, 0), (0.42 * w, d / 2, 0)], 14))
    parts += [part.turned("x", -lean).moved(y=d / 2 - 35, z=seat) for part in back]
    if style != "club" and rng.random() < (0.8 if style == "office" else 0.3):
        for x in (20 - w / 2, w / 2 - 20):
            parts.append(tube([(x, -0.25 * d, seat + 10), (x, -0.25 * d, seat + 230)], 14, 8))
            parts.append(cushion(55, 0.85 * d, 26, 12).moved(x, 0.08 * d, seat + 220))
    return assemble(parts, style, f"{style} chair {w / 10:.0f} cm")


def table(rng: np.random.Generator) -> trimesh.Trimesh:
    style = pick(rng, "dining", "coffee", "pedestal", "trestle", "oval", "side", "writing")
    w, d = rng.uniform(1100, 1900), rng.uniform(650, 950)
    h, gauge = rng.uniform(690, 750), rng.uniform(28, 55)
    if style == "coffee":
        w, d, h = 0.7 * w, 0.75 * d, 0.55 * h
    elif style in ("side", "pedestal"):
        w = d = d * (0.65 if style == "side" else 1.1)
    top = cushion(w, d, gauge, rng.uniform(10, 50))
    if style in ("pedestal", "oval"):
        top = extrude(circle(0.5, 48) * [w, d], gauge)
    parts = [top.moved(z=h)]
    if style == "pedestal":
        radii = w * np.array([0.3, 0.08, rng.uniform(0.04, 0.1), 0.04, 0.15])
        stem = smooth(np.column_stack([radii, h * np.array([0, 0.12, 0.45, 0.8, 1])]), 16)
        parts.append(lathe(stem, 28))
    elif style == "trestle":
        for x in (-0.36 * w, 0.36 * w):
            parts += [tube([(x, s * 0.4 * d, 0), (x, -s * 0.36 * d, h)], 48, 4) for s in (-1, 1)]
        parts.append(box(0.8 * w, 50, 70).moved(z=h / 2 - 10))
    else:
        across, deep = (0.62 * w, 0.58 * d) if style == "oval" else (w - 140, d - 140)
        parts += _legs(across, deep, h, rng)
        if style in ("coffee", "side"):
            parts.append(box(across + 60, deep + 60, 20).moved(z=h * rng.uniform(0.25, 0.45)))
        if style != "coffee":
            apron = 90 if style in ("dining", "oval") else 140
            parts.append(box(across, deep + 20, apron).moved(z=h - apron))
        if style == "writing":
            for x in (-0.24 * across, 0.24 * across):
                parts.append(box(0.4 * across, 24, 100).moved(x, -deep / 2 - 12, h - 120))
                parts.append(tube([(x, -deep / 2, h - 70), (x, -deep / 2 - 55, h - 70)], 16))
            parts.append(box(w - 40, 24, 110).moved(y=d / 2 - 30, z=h + gauge))
    return assemble(parts, style, f"{style} table {w / 10:.0f} cm")
