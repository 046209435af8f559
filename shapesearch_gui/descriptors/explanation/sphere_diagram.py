"""The flat diagrams of the Spheres inspector: a sphere's grid, and what each sphere adds."""

import numpy as np

from shapesearch_gui.descriptors.dlan.layout import GRID
from shapesearch_gui.descriptors.explanation.sphere_study import SphereStudy, channel_title
from shapesearch_gui.rendering.diagram import (
    LINE,
    SMALL,
    Box,
    Diagram,
    Hotspot,
    Rect,
    Text,
    first_fitting,
    signed,
)
from shapesearch_gui.rendering.palettes import as_hex

AXES_KEY = "Axis 1 across, 2 up, 3 by layer"
_GAP = 8  # between the layers of a grid
_GUTTER = 20  # between two models
_LEAST_BARS, _MOST_BARS = 22, 96  # the height of the chart
_LEGEND = 180  # the width of the surfaces' legend
_LAYERS = ("low", "middle", "high")


def lay_out_spheres(study: SphereStudy, width: float, height: float, heat: bool) -> Diagram:
    """Lay out the window's diagram: the grids above the bars. `heat` adds the surfaces' legend."""
    diagram, count = Diagram(), len(study.models)
    chart = LINE + 8 + _LEAST_BARS if study.match else 0
    if study.chosen:
        # Side by side, under their viewports, unless there is the height to draw them larger.
        room = height - chart - LINE - 2
        stacked = room / count > 2 * LINE + width / 4 + _GUTTER
        column = width if stacked else (width - _GUTTER * (count - 1)) / count
        for model in range(count):
            x, y = (0, diagram.height + 8) if stacked else (model * (column + _GUTTER), 0)
            add_grid(diagram, Rect(x, y, column, room / count if stacked else room), study, model)
        top, half = diagram.height + 2, width / 2 - 8
        axes = first_fitting(half, AXES_KEY, "Axis 1 across, 2 up")
        diagram.add(Text(Rect(0, top, half, LINE), axes, "muted", SMALL))
        diagram.legend(Rect(width - half, top, half, LINE), study.scale, ".2f")
    else:
        spheres = study.models[0].spheres
        lines = (
            f"DLAN reads {len(spheres.radii)} spheres of {len(spheres.points):,} oriented points.",
            "Click one to open it, or step with Page Down.",
            *(() if study.match else ("Select a hit of a search to see which regions match.",)),
        )
        for row, line in enumerate(lines):
            rect = Rect(0, 4 + row * (LINE + 3), width, LINE)
            diagram.add(Text(rect, line, "muted" if row else "text"))
    if study.match:
        top = diagram.height + (8 if study.chosen else 16)
        room = float(np.clip(height - top, LINE + _LEAST_BARS, LINE + _MOST_BARS))
        add_contributions(diagram, Rect(0, top, width, room), study, _LEGEND * heat)
        if heat:
            diagram.legend(Rect(width - _LEGEND, top, _LEGEND, LINE), study.match.scale, "+.4f")
    return diagram


def add_grid(diagram: Diagram, rect: Rect, study: SphereStudy, model: int) -> None:
    """Add the grid of a model's chosen sphere, as three layers of 7 by 6 cells under a caption."""
    assert study.chosen is not None
    regions, sphere = study.models[model], study.picks[model]
    x, y, width, height = rect
    title, radius = f"Sphere {sphere + 1}", f"r {regions.spheres.radii[sphere]:.2f}"
    facts = f"{radius} · {regions.inside(sphere).sum():,} points"
    if study.match:
        if model != study.chosen[0]:
            cosines = study.match.cosines[study.chosen[0]][study.chosen[1], sphere]
            closest = f"{sphere + 1}, at {cosines:.2f}"
            title = first_fitting(width / 1.25, f"Closest: sphere {closest}", f"Closest: {closest}")
        adds = f"adds {signed(study.match.contributions[model][sphere], '+.4f')}"
        facts = first_fitting(width + 10, f"{facts} · {adds}", f"{radius} · {adds}")
    diagram.add(
        Text(Rect(x, y, width, LINE), title, bold=True),
        Text(Rect(x, y + LINE - 1, width, LINE), facts, "muted", SMALL),
    )
    across, up, layers = GRID
    wide = (width - 4 - _GAP * (layers - 1)) / (across * layers)
    cell, top = max(min(wide, (height - 2 * LINE - 6) / up), 5), y + 2 * LINE + 3
    lefts = [x + 2 + layer * (across * cell + _GAP) for layer in range(layers)]
    for left in lefts:
        diagram.add(
            Box(Rect(left, top, across * cell, up * cell).grown(1.5), None, "faint", 3, 0.7)
        )
    values, occupied = study.grid(model), regions.occupied(sphere)
    colours, name = study.scale.colours(values), channel_title(study.channel)
    for a, b, c in np.ndindex(GRID):
        place = Rect(lefts[c] + a * cell, top + (up - 1 - b) * cell, cell, cell)
        # An empty cell is a speck, so that it is not taken for a value of zero.
        if occupied[a, b, c]:
            diagram.add(Box(place.grown(-0.5), as_hex(colours[a, b, c]), radius=1))
        else:
            diagram.add(Box(place.grown(-cell * 0.34), "line"))
        value = (
            f"{name}: {signed(float(values[a, b, c]), '.3f')}" if occupied[a, b, c] else "No points"
        )
        diagram.hotspots.append(
            Hotspot(place, f"Cell {a + 1}, {b + 1} of the {_LAYERS[c]} layer\n{value}")
        )


def add_contributions(diagram: Diagram, rect: Rect, study: SphereStudy, spare: float = 0) -> None:
    """Add a bar for each sphere, smallest first. `spare` is kept free after the title."""
    match, model = study.match, study.chosen[0] if study.chosen else 0
    assert match is not None
    x, y, width, height = rect
    whole = f"{signed(match.similarity, '.2f')} match"
    title = first_fitting(
        width - spare, f"What each sphere adds to the {whole}", f"Parts of {whole}"
    )
    diagram.add(Text(Rect(x, y, width - spare - 6, LINE), title, size=SMALL))
    values = match.contributions[model].astype(float)
    top, bottom = max(values.max(), 0), min(values.min(), 0)
    pitch, rise = width / len(values), (height - LINE - 4) / max(top - bottom, 1e-9)
    zero = y + LINE + 3 + top * rise
    for sphere, value in enumerate(values):
        lane = Rect(x + sphere * pitch, y + LINE + 1, pitch, height - LINE - 2)
        bar = Rect(lane.x + pitch / 8, zero - max(value, 0) * rise, pitch * 0.75, abs(value) * rise)
        chosen = study.chosen == (model, sphere)
        diagram.add(Box(bar, "accent" if chosen or sphere < study.shown else "faint"))
        if chosen:
            diagram.add(Box(lane.grown(1), stroke="text", radius=2, line=1.2))
        tip = f"Sphere {sphere + 1} adds {signed(value, '+.4f')}"
        diagram.hotspots.append(Hotspot(lane, tip, (model, sphere)))
