"""GVCNN's way from views to groups to the shape descriptor, after Figures 2 and 6 of its paper."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil

from shapesearch_gui.descriptors.explanation.groups import GroupStudy, ViewGroup, ViewGroups
from shapesearch_gui.descriptors.explanation.score_diagram import add_score
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor
from shapesearch_gui.rendering.diagram import (
    LINE,
    SMALL,
    TIMES,
    Bitmap,
    Box,
    Diagram,
    Hotspot,
    Polygon,
    Rect,
    Text,
    first_fitting,
    signed,
)
from shapesearch_gui.rendering.palettes import NO_VALUE, group_colour, legible_on

_TILES = range(150, 59, -10)  # the sides to try for a view; the last is used with scrolling
_LEAST_TILE = 44  # below this side, views wrap into more rows
_PAD = 3  # between a box and its views, and between those
_GAP = 4  # between boxes
_BAND = 15  # the height of a box's heading, of a view's label, and of the descriptor's bar
_LINKS = 20  # the height of the bands from the groups to the descriptor
_CAPTION = 104  # the width of the words beside the descriptor's bar
_NUMBER = "#5f6b7d"  # on a view, which is white in any theme
_RULES = {
    "counted": f"A group's share is its weight {TIMES} its views, over the total.",
    "groups": "A group's share is its weight over the sum of the weights.",
    "max": "These weights pool all views by maximum, so the groups play no part.",
}


def lay_out_groups(study: GroupStudy, width: float, height: float) -> Diagram:
    """Lay out the window's diagram. Views are as large as lets all but the score fit `height`."""

    def laid_out(tile: float) -> Diagram:
        diagram = Diagram()
        for model, grouped in enumerate(study.models):
            top = diagram.height + 4 * bool(model)
            diagram.add(Text(Rect(0, top, width, LINE), grouped.name, bold=True))
            add_groups(diagram, Rect(0, top + LINE + 1, width, 0), study, model, tile)
        diagram.paragraph(Rect(0, diagram.height + 4, width, 0), share_rule(study.models))
        if len(study.models) == 2:
            add_matches(diagram, Rect(0, diagram.height + 6, width, 0), study, tile)
        return diagram

    diagram = next((d for d in map(laid_out, _TILES) if d.height <= height), laid_out(_TILES[-1]))
    add_legend(diagram, Rect(0, diagram.height + 6, width, LINE), study.models)
    if study.score:
        add_score(diagram, Rect(0, diagram.height + 8, width, 0), study.score, GvcnnDescriptor.name)
    return diagram


def share_rule(models: Sequence[ViewGroups]) -> str:
    """Say how shares come from weights, with an example if a lighter group has the larger one."""
    rule = _RULES[models[0].fusion]
    for model in models:
        for heavy, light in combinations(model.groups, 2):
            if (light.share or 0) > (heavy.share or 0) + 1e-4:
                more, less = (
                    f"{_product(g)} = {g.weight * len(g.views):.3g}" for g in (light, heavy)
                )
                return f"{rule} So a lighter group can count more: {more} beats {less}."
    return rule


def add_groups(diagram: Diagram, rect: Rect, study: GroupStudy, model: int, tile: float) -> None:
    """Add a row of boxes, heaviest group first, and bands from each to the shape descriptor.

    Views are at most `tile` wide. A box takes several rows of them if one would make them tiny.
    """
    grouped = study.models[model]
    groups, sizes = grouped.groups, [len(group.views) for group in grouped.groups]
    free = rect.width - len(groups) * (_PAD + _GAP) + _GAP
    for rows in range(1, max(sizes) + 1):
        columns = [ceil(size / rows) for size in sizes]
        step = min(free / sum(columns), tile + _PAD)
        if step - _PAD >= max(_LEAST_TILE, 0.6 * tile) or sum(columns) == len(groups):
            break
    tile, spare = step - _PAD, (free - step * sum(columns)) / sum(columns)
    height = _BAND + _PAD + rows * (tile + _BAND)
    bar = Rect(rect.x + _CAPTION, rect.y + height + _LINKS, rect.width - _CAPTION, _BAND + 1)
    x, filled = rect.x, bar.x
    for group, across in zip(groups, columns, strict=True):
        box = Rect(x, rect.y, across * (step + spare) + _PAD, height)
        _add_box(diagram, box, group)
        for place, view in enumerate(group.views):
            row, column = divmod(place, across)
            left = x + _PAD + across * spare / 2 + column * step
            at = Rect(left, rect.y + _BAND + _PAD + row * (tile + _BAND), tile, tile)
            _add_view(diagram, at, study, model, view)
            below = Rect(at.x, at.y + tile, tile, _BAND - 1)
            diagram.add(Text(below, f"{grouped.scores[view]:.2f}", size=10, align="center"))
        part = len(group.views) / len(grouped.views) if group.share is None else group.share
        segment = bar._replace(x=filled, width=part * bar.width)
        _add_share(diagram, box, segment, group, grouped.fusion)
        x, filled = box.right + _GAP, segment.right
    diagram.add(Text(bar._replace(x=rect.x, width=_CAPTION - 3), "Shape descriptor", size=SMALL))
    if grouped.fusion == "max":
        diagram.add(Text(bar, "Maximum of all views", "#000000", SMALL, align="center"))


def add_matches(diagram: Diagram, rect: Rect, study: GroupStudy, tile: float) -> None:
    """Add each view of the first model above the closest view of the second, best pair first."""
    x, y, width, _ = rect
    pairs = [(view, *study.counterpart(0, view)) for view in range(len(study.models[0].views))]
    pairs.sort(key=lambda pair: -pair[2])
    title = "Each view of the query, over the hit's closest"
    title = first_fitting(width / 1.15, f"{title}, and their cosine", title, "Matching views")
    diagram.add(Text(Rect(x, y, width, LINE), title, bold=True))
    across = ceil(len(pairs) / ceil(len(pairs) / max(width // (_LEAST_TILE + _PAD), 1)))
    step = (width + _PAD) / across
    tile = min(tile, step - _PAD)
    for place, (view, other, cosine) in enumerate(pairs):
        row, column = divmod(place, across)
        top = y + LINE + 2 + row * (2 * tile + _BAND + _GAP)
        at = Rect(x + column * step + (step - _PAD - tile) / 2, top, tile, tile)
        _add_view(diagram, at, study, 0, view)
        _add_view(diagram, at._replace(y=top + tile), study, 1, other)
        diagram.add(
            Box(at._replace(height=2 * tile).grown(-0.4), stroke="faint", radius=2, line=0.8),
            Text(
                Rect(at.x, top + 2 * tile, tile, _BAND),
                signed(cosine, ".2f"),
                size=10,
                align="center",
            ),
        )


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
        tip = f"Scores from {level / count:.3g} to {(level + 1) / count:.3g}"
        diagram.hotspots.append(Hotspot(place, tip))
    diagram.add(Text(Rect(x + bar + 51, y, 10, height), "1", "muted", SMALL))
    rest = Rect(x + bar + 66, y, width - bar - 66, height)
    key = first_fitting(
        rest.width,
        "Under a view is its score. A group's weight is the top of its range of scores.",
        "Under a view in a box is its score",
        "Under a view: its score",
    )
    diagram.add(Text(rest, key, "muted", SMALL, align="right"))


def _product(group: ViewGroup) -> str:
    return f"{group.weight:.3g} {TIMES} {len(group.views)}"


def _add_box(diagram: Diagram, box: Rect, group: ViewGroup) -> None:
    colour, band = group_colour(group.level), box._replace(height=_BAND)
    weight = f"{group.weight:.3g}"
    words = first_fitting(box.width - 4, f"Weight {weight}", weight, f"{group.weight + 1e-6:.2f}")
    diagram.add(
        Box(band, colour, radius=4),
        Box(Rect(box.x, box.y + _BAND / 2, box.width, _BAND / 2), colour),
        Box(box.grown(-0.75), stroke=colour, radius=4, line=1.5),
        Text(band, words, legible_on(colour), 10, True, "center"),
    )
    diagram.hotspots.append(Hotspot(band, f"Weight {weight}: the top of its range of scores"))


def _add_share(diagram: Diagram, box: Rect, segment: Rect, group: ViewGroup, fusion: str) -> None:
    """Add a group's segment of the descriptor's bar, and the band that leads there."""
    colour, bottom = group_colour(group.level), box.y + box.height
    corners = (box.x + 2, bottom), (box.right - 2, bottom), (segment.right, segment.y), segment[:2]
    diagram.add(
        Polygon(corners, colour, 0.4), Box(segment, NO_VALUE if fusion == "max" else colour)
    )
    if group.share is None:
        return
    share = f"{group.share:.0%}"
    vote = _product(group) if fusion == "counted" else f"{group.weight:.3g}"
    views = f"{vote} view{'s' * (len(group.views) > 1)}" if fusion == "counted" else vote
    words = first_fitting(segment.width, f"{views}: {share}", f"{vote}: {share}", share, "")
    diagram.add(Text(segment, words, legible_on(colour), 10, align="center"))
    tip = f"The mean of this group's views is {share} of the descriptor: {views}, over the total"
    diagram.hotspots.append(Hotspot(segment, tip))


def _add_view(diagram: Diagram, at: Rect, study: GroupStudy, model: int, view: int) -> None:
    grouped = study.models[model]
    camera, corner = grouped.cameras[view], Rect(at.x + 2, at.y, at.width - 4, 13)
    diagram.add(Bitmap(at, grouped.views[view]), Text(corner, str(view + 1), _NUMBER, 10, True))
    if study.picks[model : model + 1] == (view,):
        diagram.add(Box(at.grown(-1), stroke="accent", radius=2, line=2.5))
    tip = (
        f"View {view + 1}, score {grouped.scores[view]:.3f}\nAzimuth {camera.azimuth:g}°, "
        f"elevation {camera.elevation:g}°, {camera.up.upper()} up"
    )
    if len(study.models) == 2:
        other, cosine = study.counterpart(model, view)
        tip += f"\nClosest on the other model: view {other + 1}, at {signed(cosine, '.3f')}"
    diagram.hotspots.append(Hotspot(at, tip, (model, view)))
