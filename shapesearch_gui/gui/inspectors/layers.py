"""What an inspector draws over a model. Importing this loads VTK: do it in a job."""

import numpy as np
from PySide6.QtCore import QPointF

from shapesearch_gui.gui.viewer.layers import Layers
from shapesearch_gui.gui.viewer.viewport import Viewport

VISIBLE = 1.02  # the radius of the ball that a viewport shows whole, from any side, until zoomed


class ViewportLayers(Layers):
    """Layers that take over a viewport: they may also move, scale and fade its model."""

    def __init__(self, viewport: Viewport) -> None:
        assert viewport.plotter is not None
        super().__init__(viewport.plotter)
        self.viewport = viewport

    def frame(
        self, radius: float, centre: np.ndarray | None = None, turn: np.ndarray | None = None
    ) -> None:
        """Move and scale the model and its layers so that a ball just fills the viewport.

        `turn` (3, 3) also rotates them. The two viewports share a camera, so that stays put.
        Call this before adding badges.
        """
        matrix = np.eye(4)
        matrix[:3, :3] = VISIBLE / radius * (np.eye(3) if turn is None else turn)
        matrix[:3, 3] = 0 if centre is None else -matrix[:3, :3] @ centre
        self.viewport.set_frame(matrix)

    def remove(self) -> None:
        """Remove all layers, and restore the model's size and opacity."""
        self.clear()
        for actor in self.actors.values():
            self.plotter.renderer.RemoveActor(actor)
        self.viewport.set_frame(None)
        self.viewport.set_opacity(1)

    def on_screen(self, points: np.ndarray) -> np.ndarray:
        """Project posed points (n, 3) to the widget's pixels (n, 2)."""
        rows = self.plotter.projection()
        seen = points @ rows[:, :3].T + rows[:, 3]
        return seen[:, :2] / seen[:, 2:]

    def nearest(self, position: QPointF, centres: np.ndarray, radii: np.ndarray) -> int | None:
        """Of the balls under a place on the screen, the one whose centre is closest to it."""
        flat = self.on_screen(centres)
        across = self.basis()[0] @ self.plotter.matrix[:3, :3]
        rims = self.on_screen(centres + radii[:, None] * across / np.linalg.norm(across))
        apart = np.linalg.norm(flat - (position.x(), position.y()), axis=1)
        under = np.flatnonzero(apart <= np.linalg.norm(rims - flat, axis=1))
        return int(under[apart[under].argmin()]) if len(under) else None
