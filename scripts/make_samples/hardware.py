"""Gears, bolts, brackets and wrenches."""

import numpy as np
import trimesh

from .solids import Solid, arc, around, assemble, circle, extrude, lathe, loft, pick, polar, rounded


def _teeth(count: int, root: float, tip: float, style: str) -> np.ndarray:
    if style == "ratchet":
        phases, heights = [0, 0.45, 0.95], [0, 0.6, 1]
    elif style == "sprocket":
        phases, heights = [0, 0.2, 0.33, 0.46, 0.54, 0.67, 0.8], [0, 0.12, 0.45, 1, 1, 0.45, 0.12]
    else:
        phases, heights = [0, 0.08, 0.21, 0.43, 0.56, 0.64], [0, 0.55, 1, 1, 0.55, 0]
    angles = (around(count)[:, None] + np.array(phases) * 2 * np.pi / count).ravel()
    return polar(np.tile(root + (tip - root) * np.array(heights), count), angles)


def gear(rng: np.random.Generator) -> trimesh.Trimesh:
    style = pick(rng, "spur", "spoked", "helical", "bevel", "sprocket", "ratchet", "compound")
    count = int(rng.integers(24, 40) if style == "spoked" else rng.integers(11, 28))
    module = rng.uniform(1, 3)
    root, tip = module * (count / 2 - 1.25), module * (count / 2 + 1)
    outline = _teeth(count, root, tip, style)
    thin = style in ("spoked", "sprocket", "ratchet")
    height = tip * (rng.uniform(0.1, 0.22) if thin else rng.uniform(0.25, 0.55))
    bore = circle(root * rng.uniform(0.14, 0.22))
    holes, top = [bore], None
    windows = int(rng.integers(4, 8))
    if style == "spoked":
        half = 180 / windows
        for middle in np.degrees(around(windows)):
            outer = arc(0.82 * root, middle - half + 5, middle + half - 5)
            inner = arc(0.4 * root, middle + half - 10, middle - half + 10, 4)
            holes.append(np.concatenate([outer, inner]))
    elif style in ("spur", "sprocket", "ratchet") and rng.random() < 0.7:
        holes += [circle(0.16 * root, 16, *at) for at in polar(0.63 * root, around(windows))]
    elif style == "helical":
        turn = rng.uniform(0.1, 0.2)
        top = outline @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    elif style == "bevel":
        top = outline * rng.uniform(0.58, 0.75)
    parts = [extrude(outline, height, holes, top)]
    if style == "compound":
        pinion = _teeth(max(count // 2, 8), 0.42 * root, 0.42 * root + 2 * module, style)
        parts.append(extrude(pinion, height * rng.uniform(1, 1.6), [bore]).moved(z=height))
    elif rng.random() < 0.7:
        hub = extrude(circle(0.35 * root), tip * rng.uniform(0.1, 0.35), [bore])
        parts.append(hub.moved(z=height))
    return assemble(parts, style, f"{style} gear {count} teeth")


def _thread(radius: float, length: float, pitch: float) -> Solid:
    """A right-handed thread from Z = 0 to `length`: rings that climb by one pitch in a turn."""
    sides = 16
    angles = around(sides)
    steps = np.arange(-2, int(2 * length / pitch) + 2)
    rings = []
    for step in steps:
        z = np.clip((step / 2 + angles / (2 * np.pi)) * pitch, 0, length)
        rings.append(np.column_stack([polar(radius - step % 2 * 0.55 * pitch, angles), z]))
    grid = np.arange(len(steps) * sides).reshape(-1, sides)
    # After a whole turn a ring continues as the one two steps above it.
    after = np.column_stack([grid[:-2, 1:], grid[2:, 0]])
    here = grid[:-2]
    lower = np.stack([here[:-1], after[:-1], after[1:]], -1)
    upper = np.stack([here[:-1], after[1:], here[1:]], -1)
    vertices, faces = np.concatenate(rings), np.concatenate([lower, upper]).reshape(-1, 3)
    faces = faces[np.ptp(vertices[faces, 2], axis=1) > 0]
    used, faces = np.unique(faces, return_inverse=True)
    return Solid(vertices[used], faces.reshape(-1, 3))


def bolt(rng: np.random.Generator) -> trimesh.Trimesh:
    style = pick(rng, "hex", "flange", "socket", "countersunk", "carriage", "slotted", "thumb")
    size = int(rng.choice([4, 5, 6, 8, 10, 12, 16]))
    length = round(size * rng.uniform(2, 6))
    r, pitch = size / 2, size * 0.2
    threaded = min(length, size * rng.uniform(2.4, 4))
    core = [(r - 0.6 * pitch, 0), (r - 0.6 * pitch, threaded - 0.1), (r, threaded - 0.1)]
    shank = [_thread(r, threaded, pitch), lathe([*core, (r, length)], 16)]
    socket = [circle(0.9 * r, 6)]
    if style in ("hex", "flange"):
        head = [lathe([(1.85 * r, 0), (1.85 * r, 1.15 * r), (1.6 * r, 1.35 * r)], 6)]
        if style == "flange":
            head.append(lathe([(2.3 * r, -0.1 * r), (2.3 * r, 0.15 * r), (1.6 * r, 0.45 * r)]))
    elif style == "socket":
        wall = extrude(circle(1.55 * r), 1.4 * r, socket).moved(z=0.6 * r)
        head = [extrude(circle(1.55 * r), 0.6 * r), wall]
    elif style == "countersunk":
        head = [extrude(circle(r), 1.1 * r, [circle(0.75 * r, 6)], circle(2.1 * r))]
    elif style == "carriage":
        neck = lathe([(1.42 * r, -r), (1.42 * r, 0)], 4)
        head = [neck, lathe(arc(1, 0, 85, 7) * [2.3 * r, 1.1 * r])]
    elif style == "slotted":
        half = extrude(arc(1.75 * r, 8, 172, 12), 0.6 * r).moved(z=0.6 * r)
        head = [extrude(circle(1.75 * r), 0.6 * r), half, half.turned("z", 180)]
    else:
        knurl = 1 + 0.04 * (np.arange(48) % 2)
        head = [lathe([(1.5 * r, 0), (1.5 * r, r)])]
        head.append(lathe([(3 * r, r), (3 * r, 2.2 * r)], 48, knurl))
    parts = shank + [part.moved(z=length) for part in head]
    return assemble(parts, style, f"{style} bolt M{size}x{length}")


def _tab(length: float, width: float, gauge: float, rng: np.random.Generator) -> Solid:
    """A drilled plate from X = 0 to `length`, with round corners at its far end."""
    corner = width * rng.choice([0.12, 0.25, 0.48])
    end = rounded(2 * length, width, corner)
    outline = np.concatenate([[(0, -width / 2)], end[15:], end[:5], [(0, width / 2)]])
    radius, rows = min(width, length) * 0.1, int(rng.integers(1, 4))
    if rows == 3:
        holes = [rounded(0.4 * length, 2 * radius, radius) + np.array([0.58 * length, 0])]
    else:
        sides = [-0.24, 0.24] if width > 0.7 * length and corner < 0.3 * width else [0]
        along = [0.72, 0.4][:rows]
        holes = [circle(radius, 16, x * length, y * width) for x in along for y in sides]
    return extrude(outline, gauge, holes)


def bracket(rng: np.random.Generator) -> trimesh.Trimesh:
    style = pick(rng, "angle", "gusset", "channel", "offset", "shelf", "saddle")
    length = rng.uniform(30, 90)
    height, width = length * rng.uniform(0.6, 1.3), length * rng.uniform(0.45, 1.0)
    gauge = length * rng.uniform(0.05, 0.09)
    if style == "shelf":
        width *= 0.45
    foot = _tab(length, width, gauge, rng)
    wall = _tab(height, width, gauge, rng).turned("y", -90)
    parts = [foot, wall]

    def upright(outline: np.ndarray, thickness: float, y: float) -> Solid:
        return extrude(outline, thickness).turned("x", 90).moved(y=y + thickness / 2)

    def plate(span: float) -> Solid:
        outline = np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)]) * [span, width]
        return extrude(outline, gauge, [circle(min(span, width) * 0.18, 20, span / 2)])

    if style == "gusset":
        web = np.array([(0, gauge), (0.6 * length, gauge), (0, 0.6 * height)])
        parts += [upright(web, gauge, side * (width - gauge) / 2) for side in (-1, 1)]
    elif style == "shelf":
        bow = np.concatenate([arc(0.62, 0, 90, 12), arc(0.54, 90, 0, 12)]) * [length, height]
        parts.append(upright(bow, 0.4 * width, 0))
    elif style == "channel":
        parts = [plate(length), wall, wall.moved(x=length + gauge)]
    elif style == "offset":
        upper = foot.turned("z", 180).moved(x=-gauge, z=0.7 * height - gauge)
        parts = [foot, plate(0.7 * height).turned("y", -90), upper]
    elif style == "saddle":
        r = 0.55 * height
        band = np.concatenate([arc(r + gauge, 0, 180, 18), arc(r, 180, 0, 18)])
        foot = _tab(0.7 * length, width, gauge, rng).moved(x=r + gauge)
        parts = [upright(band, width, 0), foot, foot.turned("z", 180)]
    return assemble(parts, style, f"{style} bracket {length:.0f}x{width:.0f}")


def wrench(rng: np.random.Generator) -> trimesh.Trimesh:
    style = pick(rng, "open", "ring", "combination", "single", "stubby")
    size = int(rng.integers(8, 25))
    length = size * (rng.uniform(4, 5.5) if style == "stubby" else rng.uniform(7, 11))
    gauge, grip = size * rng.uniform(0.35, 0.5), size * rng.uniform(0.4, 0.55)

    def jaw(gap: float) -> Solid:
        slot = np.array([(0, -0.5), (-0.22, -0.25), (-0.28, 0), (-0.22, 0.25), (0, 0.5)]) * gap
        head = extrude(np.concatenate([arc(1.08 * gap, 27.6, 332.4, 26), slot]), gauge)
        return head.turned("z", rng.choice([0, 15, 22])).moved(x=0.55 * gap)

    def ring(gap: float) -> Solid:
        points = polar(gap * (0.58 - 0.06 * (np.arange(24) % 2)), around(24))
        hole = points if rng.random() < 0.6 else circle(0.58 * gap, 6)
        return extrude(circle(0.85 * gap, 28), 1.3 * gauge, [hole]).moved(x=0.62 * gap)

    eye = extrude(circle(1.15 * grip), gauge, [circle(0.5 * grip, 16)]).moved(x=0.6 * grip)
    first = ring(size) if style == "ring" else jaw(size)
    second = {"open": jaw(0.85 * size), "single": eye}.get(style) or ring(0.9 * size)
    along, waist = np.linspace(-0.5, 0.5, 9), rng.uniform(0, 1.2)
    rings = []
    for x in along:
        section = rounded(2 * grip * (0.75 + waist * (x * x - 0.1)), 0.7 * gauge, 0.25 * gauge, 3)
        rings.append(np.column_stack([np.full(len(section), x * length), section]))
    parts = [loft(rings).moved(z=gauge / 2), first.moved(x=length / 2)]
    parts.append(second.moved(x=length / 2).turned("z", 180))
    return assemble(parts, style, f"{style} wrench {size} mm")
