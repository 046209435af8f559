"""The inspectors as PNG files. This loads matplotlib and the rasteriser, so use a worker."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from shapesearch_gui.descriptors.explanation import group_diagram, sphere_diagram
from shapesearch_gui.descriptors.explanation.groups import ViewGroups
from shapesearch_gui.descriptors.explanation.sphere_study import SphereStudy, channel_title
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.palettes import AXES, group_colour, rgb
from shapesearch_gui.rendering.portrait import Portrait
from shapesearch_gui.rendering.scene import Scene
from shapesearch_gui.rendering.sheet import LINE, SMALL, Box, Rect, Sheet, Text
from shapesearch_gui.rendering.slide import ROLES, Slide
from shapesearch_gui.rendering.thumbnails import CAMERA

Posed = Sequence[tuple[Shape, Pose]]
_WIDTH, _MARGIN, _TOP = 1024, 24, 56
_INNER = _WIDTH - 2 * _MARGIN
_PANEL = 212  # the side of a picture of a model
_TALLEST = 264  # a model's boxes of views, together


def spheres_slide(study: SphereStudy, shapes: Posed, basis: np.ndarray | None) -> bytes:
    """A row for each model: its spheres, the chosen one, that one's grid, and the match."""
    study = replace(study, chosen=study.chosen or study.suggested)
    basis = CAMERA.basis if basis is None else basis
    count = len(study.models[0])
    panel, grid = (_PANEL, 300) if study.match else (300, 352)
    gap = (_INNER - grid - (3 if study.match else 2) * panel) / (3 if study.match else 2)
    lefts = _MARGIN + np.cumsum([0, panel + gap, panel + gap, grid + gap])
    headings = (
        f"The smallest {study.shown} of {count} spheres" if study.shown < count else "All spheres",
        "Principal axes and grid",
        channel_title(study.channel),
        *(["What each region adds"] if study.match else []),
    )
    sheet = _titled("DLAN: spheres of interest")
    for left, heading in zip(lefts, headings, strict=False):
        sheet.add(Text(Rect(left, _TOP - 4, panel + gap, LINE), heading, "muted"))
    tops = [_TOP + 2 * LINE + 8 + model * (panel + LINE + 6) for model in range(len(shapes))]
    for model, top in enumerate(tops):
        _add_name(sheet, top - LINE - 2, study.models[model].name)
        middle = top + panel / 2 - 78
        sphere_diagram.add_grid(sheet, Rect(lefts[2], middle, grid, panel), study, model)
        sheet.legend(Rect(lefts[2], sheet.height + 4, grid, LINE), study.scale, ".2f")
        sheet.add(
            Text(Rect(lefts[2], sheet.height, grid, LINE), sphere_diagram.AXES_KEY, "muted", SMALL)
        )
    bottom = tops[-1] + panel
    if study.match:
        chart = Rect(_MARGIN, bottom + 4, _INNER - panel - 24, LINE + 40)
        sphere_diagram.add_additions(sheet, chart, study)
        sheet.legend(Rect(lefts[3], bottom + 4, panel, LINE), study.match.scale, "+.4f")
    slide = Slide(_WIDTH, max(sheet.height, bottom) + _MARGIN)
    slide.paint(sheet)
    for model, (top, posed) in enumerate(zip(tops, shapes, strict=True)):
        scene = Scene.of(*posed)
        rects = [Rect(left, top, panel, panel) for left in lefts]
        _draw_spheres(slide, rects[0], scene, basis, study, model)
        _draw_pick(slide, rects[1], scene, basis, study, model)
        if study.match:
            portrait = Portrait(slide, rects[3], scene, basis, np.empty((0, 3)))
            portrait.surface(colours=partial(study.surface_colours, model))
    return slide.png()


def groups_slide(models: Sequence[ViewGroups], shapes: Posed, basis: np.ndarray | None) -> bytes:
    """A row for each model: the cameras around it, and its views in their groups."""
    basis = models[0].overview if basis is None else basis
    area = Rect(_MARGIN + _PANEL + 16, 0, _INNER - _PANEL - 16, 0)

    def tall(model: ViewGroups, tile: float) -> float:
        group_diagram.add_groups(trial := Sheet(), area, model, tile)
        return trial.height

    tile = group_diagram.largest_tile(lambda side: max(tall(m, side) for m in models) <= _TALLEST)
    sheet, tops, bottom = _titled("GVCNN: view groups"), [], _TOP - 8.0
    for model in models:
        _add_name(sheet, bottom + 8, model.name)
        boxes = tall(model, tile)
        row = max(boxes, _PANEL)
        middle = bottom + LINE + 14 + row / 2
        group_diagram.add_groups(sheet, area._replace(y=middle - boxes / 2), model, tile)
        tops.append(middle - _PANEL / 2)
        bottom = middle + row / 2 + 4
    group_diagram.add_legend(sheet, Rect(_MARGIN, bottom + 6, _INNER, LINE), models)
    slide = Slide(_WIDTH, sheet.height + _MARGIN - 6)
    slide.paint(sheet)
    for model, posed, top in zip(models, shapes, tops, strict=True):
        _draw_cameras(slide, Rect(_MARGIN, top, _PANEL, _PANEL), Scene.of(*posed), basis, model)
    return slide.png()


def _titled(title: str) -> Sheet:
    return Sheet([Text(Rect(_MARGIN, 16, _INNER, 28), title, size=20, bold=True)])


def _add_name(sheet: Sheet, top: float, name: str) -> None:
    sheet.add(
        Box(Rect(_MARGIN, top - 3, _INNER, 0.8), "line"),
        Text(Rect(_MARGIN, top, _INNER, LINE), name, size=13, bold=True),
    )


def _around(centres: np.ndarray, radii: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The corners of the squares that hold the spheres in the picture."""
    corners = np.array(list(product((-1, 1), repeat=2))) @ basis[:2]
    return (centres[:, None] + radii[:, None, None] * corners).reshape(-1, 3)


def _draw_spheres(
    slide: Slide, rect: Rect, scene: Scene, basis: np.ndarray, study: SphereStudy, model: int
) -> None:
    regions = study.models[model]
    centres, radii = regions.spheres.centres[: study.shown], regions.spheres.radii[: study.shown]
    portrait = Portrait(slide, rect, scene, basis, _around(centres, radii, basis))
    portrait.surface(0.55)
    portrait.lines(regions.normal_lines(), ROLES["muted"], 0.25, 0.5)
    portrait.dots(regions.spheres.points, ROLES["text"], 0.8, 0.7)
    portrait.bubbles(centres, radii, ROLES["accent"])
    portrait.dots(centres, ROLES["accent"], 4)
    if (sphere := study.picks[model]) < study.shown:
        portrait.bubbles(centres[[sphere]], radii[[sphere]], ROLES["text"])


def _draw_pick(
    slide: Slide, rect: Rect, scene: Scene, basis: np.ndarray, study: SphereStudy, model: int
) -> None:
    regions, sphere = study.models[model], study.picks[model]
    centre, radius = regions.spheres.centres[[sphere]], regions.spheres.radii[[sphere]]
    box = regions.box_lines(sphere)
    framed = np.vstack([_around(centre, radius, basis), *box])
    portrait = Portrait(slide, rect, scene, basis, framed, whole=False)
    portrait.surface(0.45, lens=(centre[0], radius[0]))
    portrait.bubbles(centre, radius, ROLES["accent"])
    portrait.lines(box, ROLES["muted"], 0.5)
    faces = regions.cell_faces(sphere).reshape(-1, 4, 3)
    portrait.solids(faces, study.cell_colours(model).repeat(6, 0), 0.5)
    inside = regions.spheres.points[regions.inside(sphere)]
    size = float(np.clip(rect.width / 6 / len(inside) ** 0.5, 0.9, 2.2))
    portrait.dots(inside, ROLES["text"], size)
    for axis, (line, colour) in enumerate(zip(regions.axis_lines(sphere), AXES, strict=True)):
        portrait.lines(line[None], colour, 1.8)
        portrait.badge(line[1], str(axis + 1), colour)


def _draw_cameras(
    slide: Slide, rect: Rect, scene: Scene, basis: np.ndarray, model: ViewGroups
) -> None:
    labels = model.stands * 1.07
    portrait = Portrait(slide, rect, scene, basis, np.vstack([labels, *model.pyramids[:, 4]]))
    colours = [group_colour(level) for level in model.levels]
    tones = np.array([rgb(colour) for colour in colours])
    near = model.stands @ basis[2] > 0
    for line, colour in zip(model.sight_lines, colours, strict=True):
        portrait.lines(line[None], colour, 0.6, 0.6)
    portrait.solids(model.pyramids[~near].reshape(-1, 3, 3), tones[~near].repeat(6, 0))
    portrait.surface()
    portrait.solids(model.pyramids[near].reshape(-1, 3, 3), tones[near].repeat(6, 0))
    for view, (place, colour) in enumerate(zip(labels, colours, strict=True)):
        portrait.badge(place, str(view + 1), colour)
