"""How the two viewports show their models: their colours, their scale, and what is lit."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.viewer.subject import Subject
from shapesearch_gui.gui.viewer.viewport import Viewport
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.gui.viewer.layers import Layers
    from shapesearch_gui.gui.viewer.vtk_mesh import VtkMesh

LIT, _LIT_EDGES = "#f59a2e", "#7a4a12"
_CONTEXT = 3.5  # The view closes in until it is this many times as wide as what is lit.
Make = Callable[[Progress], tuple[Shape, str]]


@dataclass(frozen=True, eq=False)
class Lit:
    """A part or a piece in its place on a model, posed."""

    surface: VtkMesh
    centre: np.ndarray
    radius: float  # of the ball about `centre` to show
    name: str


class Display(QObject):
    """While the viewports are lent to an inspector or to Compare, they show plain clay."""

    lent_changed = Signal()

    def __init__(self, session: Session, query: Viewport, selected: Viewport) -> None:
        super().__init__(query)
        self._session, self._viewports = session, (query, selected)
        self.lent = self._solid = False
        self.lit: dict[Viewport, Lit] = {}
        self._keys: dict[Viewport, Hashable] = {}
        self._layers: dict[Viewport, Layers] = {}
        for viewport in self._viewports:
            viewport.changed.connect(partial(self.light, viewport))
            viewport.changed.connect(self.show)
        session.look_changed.connect(self.show)
        self.show()

    def lend(self, lent: bool) -> None:
        if lent != self.lent:
            self.lent = lent
            self.show()
            self.lent_changed.emit()

    def set_solid(self, solid: bool) -> None:
        """A tool needs the model solid, even around what is lit."""
        self._solid = solid
        self.show()

    def light(self, viewport: Viewport, key: Hashable = None, make: Make | None = None) -> None:
        """Light up a shape on a viewport's model and fade the rest, or without `make` nothing.

        `make` runs in a job, and gives the shape in the file's coordinates, and its name if it has
        one. Nothing is done while the `key` stays the same.
        """
        if key == self._keys.get(viewport):
            return
        lane, self._keys[viewport] = f"light-{viewport.accessibleName()}", key
        self._session.jobs.cancel(lane)

        def done(lit: Lit) -> None:
            self.lit[viewport] = lit
            self.show()

        def failed(reason: str) -> None:
            self.lit.pop(viewport, None)
            self.show()
            self._session.warn_once(reason)

        if make and viewport.subject and viewport.plotter is not None:
            self._session.jobs.start(lane, partial(_build, viewport.subject, make), done, failed)
        elif self.lit.pop(viewport, None):
            self.show()

    def show(self) -> None:
        """Apply the settings. At true scale, a file without a unit counts as millimetres."""
        settings = self._session.settings
        lit = {} if self.lent else self.lit
        # The radius that each viewport shows, in the file's unit.
        reaches = {
            one: one.subject.pose.radius * (lit[one].radius if one in lit else 1)
            for one in self._viewports
            if one.subject
        }
        if settings.true_scale and not self.lent:
            reaches = dict.fromkeys(reaches, max(reaches.values(), default=1))
        for viewport in self._viewports:
            view, here = np.eye(4), lit.get(viewport)
            if viewport.subject:
                scale = viewport.subject.pose.radius / reaches[viewport]
                view[:3] = scale * np.column_stack([np.eye(3), -here.centre if here else [0] * 3])
            viewport.set_view(view)
            viewport.name_part(here.name if here else "")
            viewport.set_look(not (settings.clay or self.lent), bool(here) and not self._solid)
            self._draw(viewport, here)

    def _draw(self, viewport: Viewport, lit: Lit | None) -> None:
        if viewport.plotter is None or not (lit or viewport in self._layers):
            return
        from shapesearch_gui.gui.viewer.layers import ON_SURFACE, Layers

        layers = self._layers.setdefault(viewport, Layers(viewport.plotter))
        layers.clear()
        if lit:
            # A part may lie under many faded layers, which would dim it.
            way, lift = ("front", 0.5) if lit.name and not self._solid else ("on", ON_SURFACE / 2)
            layers.draw(f"lit {way}", lit.surface.mesh, LIT, size=3, lift=lift, cut=True)
            edges = lit.surface.creases
            layers.draw(f"edges {way}", edges, _LIT_EDGES, lift=lift + ON_SURFACE / 4, cut=True)
        viewport.plotter.update()


def _build(subject: Subject, make: Make, progress: Progress) -> Lit:
    from shapesearch_gui.gui.viewer.vtk_mesh import surface
    from shapesearch_gui.rendering.normals import corner_normals

    shape, name = make(progress)
    points = subject.pose.apply(shape.vertices)
    normals = corner_normals(points, shape.faces) if len(shape.faces) else None
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = min(_CONTEXT * float(np.linalg.norm(points - centre, axis=1).max()), 1)
    # The closer the view, the more it centres on what is lit.
    centre *= min((1 - radius) / (np.linalg.norm(centre) or 1), 1)
    return Lit(surface(points, shape.faces, normals), centre, radius, name)
