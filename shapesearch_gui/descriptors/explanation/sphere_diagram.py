"""The flat diagrams of the Spheres inspector: a sphere's grid, and what each sphere adds."""

import numpy as np

from shapesearch_gui.descriptors.dlan.descriptor import DlanDescriptor
from shapesearch_gui.descriptors.dlan.layout import GRID
from shapesearch_gui.descriptors.explanation.pooling_diagram import add_pooling
from shapesearch_gui.descriptors.explanation.score_diagram import add_score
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
_LEAST_CHART, _MOST_CHART = 92, 190  # its height, with the title and the axes
_Y_AXIS = 42  # the width of the chart's labels at the left
_STACKED = 780  # the height from which two grids are drawn large, one above the other
_SECTION = 8  # between the parts of the diagram
_LAYERS = ("low", "middle", "high")


def lay_out_spheres(study: SphereStudy, width: float, height: float, heat: bool) -> Diagram:
    """Lay out the window's diagram: grids, chart, pooling and score. The chart takes spare height.

    `heat` adds the legend of the coloured surfaces.
    """

    def laid_out(chart: float) -> Diagram:
        diagram = Diagram()

        def below(tall: float = 0) -> Rect:
            return Rect(0, diagram.height + _SECTION * bool(diagram.marks), width, tall)

        if heat and study.match:
            words = "Surface: what a region adds"
            diagram.add(Text(Rect(0, 0, width - 170, LINE), words, size=SMALL))
            diagram.legend(Rect(width - 170, 0, 170, LINE), study.match.scale, "+.4f")
        if study.chosen:
            _add_grids(diagram, below(), study, height > _STACKED)
        add_contributions(diagram, below(chart), study)
        if not study.chosen:
            spheres = study.models[0].spheres
            diagram.paragraph(
                Rect(0, diagram.height + 2, width, 0),
                f"DLAN reads {len(spheres.radii)} spheres of {len(spheres.points):,} oriented "
                "points. Click a bar to open its sphere."
                + " The hit's score is explained below."
                * bool(study.score),
            )
        add_pooling(diagram, below(), study)
        if study.score:
            add_score(diagram, below(), study.score, DlanDescriptor.name)
        elif not study.match:
            diagram.paragraph(below(), "Select a hit of a search to see which regions match.")
        return diagram

    spare = max(height - laid_out(_LEAST_CHART).height, 0)
    return laid_out(min(_LEAST_CHART + spare, _MOST_CHART))


def _add_grids(diagram: Diagram, rect: Rect, study: SphereStudy, stacked: bool) -> None:
    """Add the chosen sphere's grid and its counterpart's, over their legend."""
    count, width = len(study.models), rect.width
    column = width if stacked else (width - _GUTTER * (count - 1)) / count
    for model in range(count):
        x, y = (0, rect.y + model * 168) if stacked else (model * (column + _GUTTER), rect.y)
        add_grid(diagram, Rect(x, y, column, 160), study, model)
    top, half = diagram.height + 2, width / 2 - 8
    axes = first_fitting(half, AXES_KEY, "Axis 1 across, 2 up")
    diagram.add(Text(Rect(0, top, half, LINE), axes, "muted", SMALL))
    diagram.legend(Rect(width - half, top, half, LINE), study.scale, ".2f")


def add_grid(diagram: Diagram, rect: Rect, study: SphereStudy, model: int) -> None:
    """Add the grid of a model's chosen sphere, as three layers of 7 by 6 cells under a caption."""
    assert study.chosen is not None
    regions, sphere = study.models[model], study.picks[model]
    x, y, width, height = rect
    title, radius = f"Sphere {sphere + 1}", f"r {regions.spheres.radii[sphere]:.2f}"
    facts = f"{radius} · {regions.inside(sphere).sum():,} points"
    if study.match and model != study.chosen[0]:
        cosines = study.match.cosines[study.chosen[0]][study.chosen[1], sphere]
        closest = f"{sphere + 1}, at {cosines:.2f}"
        title = first_fitting(width / 1.25, f"Closest: sphere {closest}", f"Closest: {closest}")
    adds = f"adds {signed(study.adds[model][sphere], '+.4f')}"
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


def add_contributions(diagram: Diagram, rect: Rect, study: SphereStudy) -> None:
    """Add a bar chart of what each sphere adds, from the smallest sphere to the largest."""
    x, y, width, height = rect
    model, whole = study.charted, "the descriptor, of length 1"
    if study.match:
        whole = f"DLAN's cosine, {signed(study.match.similarity, '.2f')}"
    who = "of the hit's spheres" if model else "sphere"
    diagram.add(Text(Rect(x, y, width, LINE), f"What each {who} adds to {whole}", bold=True))
    values, radii = study.adds[model].astype(float), study.models[model].spheres.radii
    plot = Rect(x + _Y_AXIS, y + LINE + 6, width - _Y_AXIS, height - 2 * LINE - 6)
    top, bottom = max(values.max(), 0), min(values.min(), 0)
    pitch, rise = plot.width / len(values), plot.height / max(top - bottom, 1e-9)
    zero, base = plot.y + top * rise, plot.y + plot.height
    for tick in _ticks(bottom, top, plot.height / 20):
        level, digits = zero - tick * rise, ".4f" if top - bottom < 0.004 else ".3f"
        label = Rect(x, level - 6, _Y_AXIS - 4, 12)
        diagram.add(
            Box(Rect(plot.x - 2, level - 0.4, plot.width + 2, 0.8), "line" if tick else "muted"),
            Text(label, signed(tick, digits), "muted", 10, align="right"),
        )
    diagram.add(
        Box(Rect(plot.x - 0.8, plot.y, 0.8, plot.height), "muted"),
        Text(Rect(x, base + 3, _Y_AXIS, LINE - 3), "Radius", "muted", 10),
    )
    for sphere in np.unique(np.linspace(0, len(values) - 1, 5).round().astype(int)):
        middle = plot.x + (sphere + 0.5) * pitch
        label = Rect(min(max(middle - 14, plot.x), plot.right - 28), base + 3, 28, LINE - 3)
        diagram.add(
            Box(Rect(middle - 0.4, base, 0.8, 3), "muted"),
            Text(label, f"{radii[sphere]:.2f}", "muted", 10, align="center"),
        )
    leading = set(study.leading(model).tolist())
    for sphere, value in enumerate(values):
        lane = plot._replace(x=plot.x + sphere * pitch, width=pitch)
        bar = Rect(lane.x + pitch / 8, zero - max(value, 0) * rise, pitch * 0.75, abs(value) * rise)
        diagram.add(Box(bar, "accent" if sphere in leading else "faint"))
        if study.chosen == (model, sphere):
            diagram.add(Box(lane.grown(1), stroke="text", radius=2, line=1.2))
        tip = f"Sphere {sphere + 1}, of radius {radii[sphere]:.2f}, adds {signed(value, '+.4f')}"
        diagram.hotspots.append(Hotspot(lane, tip, (model, sphere)))


def _ticks(low: float, high: float, most: float) -> np.ndarray:
    """Round values from `low` to `high`, which hold 0, at most `most` steps apart in all."""
    least = max((high - low) / most, 1e-4)
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    return step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
