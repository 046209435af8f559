"""The inspectors as PNG files. This loads matplotlib and the rasteriser, so use a worker."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from shapesearch_gui.descriptors.dlan.descriptor import DlanDescriptor
from shapesearch_gui.descriptors.explanation import group_diagram, sphere_diagram
from shapesearch_gui.descriptors.explanation.groups import GroupStudy, ViewGroups
from shapesearch_gui.descriptors.explanation.pooling_diagram import add_pooling
from shapesearch_gui.descriptors.explanation.score_diagram import add_score
from shapesearch_gui.descriptors.explanation.sphere_study import SphereStudy, channel_title
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.diagram import LINE, SMALL, Box, Diagram, Rect, Text
from shapesearch_gui.rendering.figure import ROLES, PngFigure
from shapesearch_gui.rendering.palettes import AXES, group_colour, rgb
from shapesearch_gui.rendering.scene import Scene
from shapesearch_gui.rendering.shape_panel import ShapePanel
from shapesearch_gui.rendering.thumbnails import CAMERA

Posed = Sequence[tuple[Shape, Pose]]
_WIDTH, _MARGIN, _TOP = 1024, 24, 56
_INNER = _WIDTH - 2 * _MARGIN
_PANEL = 212  # the side of a picture of a model
_TILE, _MATCH_TILE = 132, 84  # the most that a view's side is, in a group and in a pair
_HALF = (_INNER - 40) / 2


def spheres_figure(study: SphereStudy, shapes: Posed, basis: np.ndarray | None) -> bytes:
    """Draw a PNG with a row for each model: its spheres, the chosen one, its grid and the match."""
    study = replace(study, chosen=study.chosen or study.suggested)
    basis = CAMERA.basis if basis is None else basis
    count = len(study.models[0])
    side, grid = (_PANEL, 300) if study.match else (300, 352)
    gap = (_INNER - grid - (3 if study.match else 2) * side) / (3 if study.match else 2)
    lefts = _MARGIN + np.cumsum([0, side + gap, side + gap, grid + gap])
    headings = (
        f"The {study.shown} of {count} spheres that add most"
        if study.shown < count
        else "All spheres",
        "Principal axes and grid",
        channel_title(study.channel),
        *(["What each region adds"] if study.match else []),
    )
    diagram = _titled("DLAN: spheres of interest")
    for left, heading in zip(lefts, headings, strict=False):
        diagram.add(Text(Rect(left, _TOP - 4, side + gap, LINE), heading, "muted"))
    tops = [_TOP + 2 * LINE + 8 + model * (side + LINE + 6) for model in range(len(shapes))]
    for model, top in enumerate(tops):
        _add_name(diagram, top - LINE - 2, study.models[model].name)
        middle = top + side / 2 - 78
        sphere_diagram.add_grid(diagram, Rect(lefts[2], middle, grid, side), study, model)
        diagram.legend(Rect(lefts[2], diagram.height + 4, grid, LINE), study.scale, ".2f")
        diagram.add(
            Text(
                Rect(lefts[2], diagram.height, grid, LINE), sphere_diagram.AXES_KEY, "muted", SMALL
            )
        )
    bottom: float = tops[-1] + side
    if study.match:
        diagram.legend(Rect(lefts[3], bottom + 4, side, LINE), study.match.scale, "+.4f")
    bottom = max(diagram.height, bottom) + 10
    left, right = (Rect(x, bottom, _HALF, 0) for x in (_MARGIN, _WIDTH - _MARGIN - _HALF))
    sphere_diagram.add_contributions(diagram, left._replace(height=110), study)
    if study.score:
        add_pooling(diagram, left._replace(y=bottom + 118), study)
        add_score(diagram, right, study.score, DlanDescriptor.name)
    else:
        add_pooling(diagram, right, study)
    figure = PngFigure(_WIDTH, diagram.height + _MARGIN)
    figure.paint(diagram)
    for model, (top, posed) in enumerate(zip(tops, shapes, strict=True)):
        scene = Scene.of(*posed)
        rects = [Rect(left, top, side, side) for left in lefts]
        _draw_spheres(figure, rects[0], scene, basis, study, model)
        _draw_pick(figure, rects[1], scene, basis, study, model)
        if study.match:
            panel = ShapePanel(figure, rects[3], scene, basis, np.empty((0, 3)))
            panel.surface(colours=partial(study.surface_colours, model))
    return figure.png()


def groups_figure(study: GroupStudy, shapes: Posed, basis: np.ndarray | None) -> bytes:
    """Draw a PNG with a row of cameras and groups for each model, then the matches and score."""
    models = study.models
    basis = models[0].overview_basis if basis is None else basis
    area = Rect(_MARGIN + _PANEL + 16, 0, _INNER - _PANEL - 16, 0)
    diagram, tops, bottom = _titled("GVCNN: view groups"), [], _TOP - 8.0
    tile = float(np.clip(_INNER / len(models[0].views), 56, _TILE))
    for model, grouped in enumerate(models):
        _add_name(diagram, bottom + 8, grouped.name)
        tops.append(bottom + LINE + 14)
        group_diagram.add_groups(diagram, area._replace(y=tops[-1]), study, model, tile)
        bottom = max(diagram.height, tops[-1] + _PANEL) + 6
    diagram.paragraph(Rect(_MARGIN, bottom, _INNER, 0), group_diagram.share_rule(models))
    group_diagram.add_legend(diagram, Rect(_MARGIN, diagram.height + 4, _INNER, LINE), models)
    below = Rect(_MARGIN, diagram.height + 14, _INNER, 0)
    if study.score:
        table = below._replace(x=below.right - 380, width=380)
        add_score(diagram, table, study.score, GvcnnDescriptor.name)
        below = below._replace(width=_INNER - table.width - 32)
    if len(models) == 2:
        group_diagram.add_matches(diagram, below, study, min(tile, _MATCH_TILE))
    figure = PngFigure(_WIDTH, diagram.height + _MARGIN - 6)
    figure.paint(diagram)
    for grouped, posed, top in zip(models, shapes, tops, strict=True):
        _draw_cameras(figure, Rect(_MARGIN, top, _PANEL, _PANEL), Scene.of(*posed), basis, grouped)
    return figure.png()


def _titled(title: str) -> Diagram:
    return Diagram([Text(Rect(_MARGIN, 16, _INNER, 28), title, size=20, bold=True)])


def _add_name(diagram: Diagram, top: float, name: str) -> None:
    diagram.add(
        Box(Rect(_MARGIN, top - 3, _INNER, 0.8), "line"),
        Text(Rect(_MARGIN, top, _INNER, LINE), name, size=13, bold=True),
    )


def _around(centres: np.ndarray, radii: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The corners of the squares that hold the spheres in the picture."""
    corners = np.array(list(product((-1, 1), repeat=2))) @ basis[:2]
    return (centres[:, None] + radii[:, None, None] * corners).reshape(-1, 3)


def _draw_spheres(
    figure: PngFigure, rect: Rect, scene: Scene, basis: np.ndarray, study: SphereStudy, model: int
) -> None:
    regions = study.models[model]
    leading = study.leading(model)
    centres, radii = regions.spheres.centres[leading], regions.spheres.radii[leading]
    panel = ShapePanel(figure, rect, scene, basis, _around(centres, radii, basis))
    panel.surface(0.55)
    panel.lines(regions.normal_lines(), ROLES["muted"], 0.25, 0.5)
    panel.dots(regions.spheres.points, ROLES["text"], 0.8, 0.7)
    panel.bubbles(centres, radii, ROLES["accent"])
    panel.dots(centres, ROLES["accent"], 4)
    if (chosen := leading == study.picks[model]).any():
        panel.bubbles(centres[chosen], radii[chosen], ROLES["text"])


def _draw_pick(
    figure: PngFigure, rect: Rect, scene: Scene, basis: np.ndarray, study: SphereStudy, model: int
) -> None:
    regions, sphere = study.models[model], study.picks[model]
    centre, radius = regions.spheres.centres[[sphere]], regions.spheres.radii[[sphere]]
    box = regions.box_lines(sphere)
    framed = np.vstack([_around(centre, radius, basis), *box])
    panel = ShapePanel(figure, rect, scene, basis, framed, whole=False)
    panel.surface(0.45, lens=(centre[0], radius[0]))
    panel.bubbles(centre, radius, ROLES["accent"])
    panel.lines(box, ROLES["muted"], 0.5)
    faces = regions.cell_faces(sphere).reshape(-1, 4, 3)
    panel.solids(faces, study.cell_colours(model).repeat(6, 0), 0.5)
    inside = regions.spheres.points[regions.inside(sphere)]
    size = float(np.clip(rect.width / 6 / len(inside) ** 0.5, 0.9, 2.2))
    panel.dots(inside, ROLES["text"], size)
    for axis, (line, colour) in enumerate(zip(regions.axis_lines(sphere), AXES, strict=True)):
        panel.lines(line[None], colour, 1.8)
        panel.badge(line[1], str(axis + 1), colour)


def _draw_cameras(
    figure: PngFigure, rect: Rect, scene: Scene, basis: np.ndarray, model: ViewGroups
) -> None:
    labels = model.positions * 1.07
    panel = ShapePanel(figure, rect, scene, basis, np.vstack([labels, *model.pyramids[:, 4]]))
    colours = [group_colour(level) for level in model.levels]
    tones = np.array([rgb(colour) for colour in colours])
    near = model.positions @ basis[2] > 0
    for line, colour in zip(model.sight_lines, colours, strict=True):
        panel.lines(line[None], colour, 0.6, 0.6)
    panel.solids(model.pyramids[~near].reshape(-1, 3, 3), tones[~near].repeat(6, 0))
    panel.surface()
    panel.solids(model.pyramids[near].reshape(-1, 3, 3), tones[near].repeat(6, 0))
    for view, (place, colour) in enumerate(zip(labels, colours, strict=True)):
        panel.badge(place, str(view + 1), colour)
