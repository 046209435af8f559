"""Views boxed by group, as in Figure 6 of the GVCNN paper: a row for each model."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from math import ceil

from shapesearch_gui.descriptors.explanation.groups import ViewGroup, ViewGroups
from shapesearch_gui.rendering.diagram import (
    LINE,
    SMALL,
    Bitmap,
    Box,
    Diagram,
    Hotspot,
    Rect,
    Text,
    first_fitting,
)
from shapesearch_gui.rendering.palettes import group_colour, legible_on

_TILES = range(176, 43, -2)  # the sides to try for a view
_PAD = 3  # between a box and its views, and between those
_GAP = 5  # between boxes
_BAND = 16  # the height of a box's heading, and of a view's label
_NUMBER = "#5f6b7d"  # on a view, which is white in any theme
_WITH_WORDS, _FULL_SIZE = (
    118,
    60,
)  # the sides of a view from which headings have words, and full size
_KEYS = (
    "A box is a group, with its weight and its share of the descriptor. Under a view is its score.",
    "Box: weight and share. View: its score.",
    "Box: weight and share",
)
_KEYS_MAX = ("These weights pool by maximum, not by group.", "Pooled by maximum")


def lay_out_groups(
    models: Sequence[ViewGroups], width: float, height: float, chosen: tuple[int, int] | None = None
) -> Diagram:
    """Lay out the window's diagram, with views as large as fit. If none fit, it is taller."""

    def laid_out(tile: float) -> Diagram:
        diagram = Diagram()
        for number, model in enumerate(models):
            top = diagram.height + 4 * bool(number)
            diagram.add(Text(Rect(0, top, width, LINE), model.name, bold=True))
            add_groups(diagram, Rect(0, top + LINE + 1, width, 0), model, tile, number, chosen)
        add_legend(diagram, Rect(0, diagram.height + 5, width, LINE), models)
        return diagram

    return laid_out(largest_tile(lambda tile: laid_out(tile).height <= height))


def largest_tile(fits: Callable[[float], bool]) -> int:
    """The largest side for a view that `fits`, or else the smallest that is legible."""
    return _TILES[bisect_left(_TILES[:-1], True, key=fits)]


def add_groups(
    diagram: Diagram,
    rect: Rect,
    model: ViewGroups,
    tile: float,
    number: int = 0,
    chosen: tuple[int, int] | None = None,
) -> None:
    """Add a box for each group, in rows that start at the top of `rect` and wrap at its width."""
    x, y, bottom = rect.x, rect.y, rect.y
    step, most = tile + _PAD, max(int((rect.width - _PAD) // (tile + _PAD)), 1)
    for group in model.groups:
        rows = ceil(len(group.views) / most)
        columns = ceil(len(group.views) / rows)
        width = columns * step + _PAD
        if x > rect.x and x + width > rect.x + rect.width:
            x, y = rect.x, bottom + _GAP
        box = Rect(x, y, width, _BAND + _PAD + rows * (tile + _BAND))
        _add_box(diagram, box, group, tile)
        for place, view in enumerate(group.views):
            row, column = divmod(place, columns)
            at = Rect(x + _PAD + column * step, y + _BAND + _PAD + row * (tile + _BAND), tile, tile)
            _add_view(diagram, at, model, (number, view), chosen == (number, view))
        x, bottom = x + width + _GAP, max(bottom, y + box.height)


def add_legend(diagram: Diagram, rect: Rect, models: Sequence[ViewGroups]) -> None:
    """Add a bar that maps scores to the groups' colours, and a key to the boxes."""
    x, y, width, height = rect
    count = len(models[0].views)
    used = {group.level for model in models for group in model.groups}
    bar = min(width * 0.24, 24 * count)
    diagram.add(Text(Rect(x, y, 46, height), "Score 0", "muted", SMALL))
    for level in range(count):
        place = Rect(x + 46 + level * bar / count, y, bar / count, height)
        thick = 10 if level in used else 3
        swatch = Rect(place.x + 0.5, y + (height - thick) / 2, place.width - 1, thick)
        diagram.add(Box(swatch, group_colour(level), radius=1.5))
        diagram.hotspots.append(Hotspot(place, _range(level, count)))
    diagram.add(Text(Rect(x + bar + 51, y, 10, height), "1", "muted", SMALL))
    rest = Rect(x + bar + 66, y, width - bar - 66, height)
    key = first_fitting(rest.width, *(_KEYS_MAX if models[0].groups[0].share is None else _KEYS))
    diagram.add(Text(rest, key, "muted", SMALL, align="right"))


def _add_box(diagram: Diagram, box: Rect, group: ViewGroup, tile: float) -> None:
    colour = group_colour(group.level)
    band = Rect(box.x, box.y, box.width, _BAND)
    size = SMALL if _FULL_SIZE <= tile < _WITH_WORDS or tile > 150 else 9 + (tile > 50)
    weight = f"{group.weight:.3g}" if tile >= _FULL_SIZE else f"{group.weight + 1e-6:.2f}"
    share = "" if group.share is None else f"{group.share:.0%}"
    tip = f"Weight {group.weight:.3g}" + (f", {share} of the descriptor" if share else "")
    if tile >= _WITH_WORDS:
        weight, share = f"Weight {weight}", share and f"Share {share}"
    words = Rect(box.x + 3, box.y, box.width - 6, _BAND)
    diagram.add(
        Box(band, colour, radius=4),
        Box(Rect(box.x, box.y + _BAND / 2, box.width, _BAND / 2), colour),
        Box(box.grown(-0.75), stroke=colour, radius=4, line=1.5),
        Text(words, weight, legible_on(colour), size, bold=True),
        Text(words, share, legible_on(colour), size, align="right"),
    )
    diagram.hotspots.append(Hotspot(band, tip))


def _add_view(
    diagram: Diagram, at: Rect, model: ViewGroups, target: tuple[int, int], chosen: bool
) -> None:
    view = target[1]
    camera, score = model.cameras[view], model.scores[view]
    below, size = Rect(at.x, at.y + at.height, at.width, _BAND - 1), SMALL - (at.width < _FULL_SIZE)
    diagram.add(
        Bitmap(at, model.views[view]),
        Text(Rect(at.x + 3, at.y + 1, 20, 13), str(view + 1), _NUMBER, size - 1, bold=True),
        Text(below, f"{score:.2f}", "accent" if chosen else "text", size, chosen, "center"),
    )
    if chosen:
        diagram.add(Box(at.grown(-0.5), stroke="accent", radius=2, line=2.5))
    tip = (
        f"View {view + 1}, score {score:.3f}\nAzimuth {camera.azimuth:g}°, "
        f"elevation {camera.elevation:g}°, {camera.up.upper()} up"
    )
    diagram.hotspots.append(Hotspot(at._replace(height=at.height + _BAND), tip, target))


def _range(level: int, count: int) -> str:
    return f"Scores from {level / count:.3g} to {(level + 1) / count:.3g}"
