"""A figure for a slide or a paper: dark on white, and drawn with no display."""

import io

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import FancyBboxPatch

from shapesearch_gui.rendering.diagram import Bitmap, Box, Diagram, Polygon, Text

ZOOM = 2.5  # the file's pixels to one of a diagram's
ROLES = {
    "text": "#1c2330",
    "muted": "#5f6b7d",
    "line": "#dde1e8",
    "faint": "#aab2bf",
    "accent": "#2563eb",
}
_NARROWER = 0.92  # matplotlib's own font runs wider than those of desktops


class PngFigure:
    """A matplotlib canvas. `axes` has a diagram's coordinates, at one point to a unit."""

    def __init__(self, width: float, height: float) -> None:
        self._figure = Figure((width / 72, height / 72), dpi=72 * ZOOM, facecolor="white")
        self._canvas = FigureCanvasAgg(self._figure)
        self.axes = self._figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self.axes.set_axis_off()
        self.axes.set_autoscale_on(False)

    def paint(self, diagram: Diagram) -> None:
        for mark in diagram.marks:
            if isinstance(mark, Box):
                self._box(mark)
            elif isinstance(mark, Polygon):
                fill = ROLES.get(mark.fill, mark.fill)
                self.axes.fill(*zip(*mark.corners, strict=True), fc=fill, alpha=mark.opacity, lw=0)
            elif isinstance(mark, Text):
                self._text(mark)
            else:
                self.picture(mark)

    def picture(self, mark: Bitmap) -> AxesImage:
        x, y, width, height = mark.rect
        extent = (x, x + width, y + height, y)
        return self.axes.imshow(
            mark.pixels, "gray", aspect="auto", interpolation="hanning", vmin=0, vmax=255,
            origin="upper", extent=extent, zorder=1,
        )  # fmt: skip

    def png(self) -> bytes:
        file = io.BytesIO()
        self._canvas.print_png(file)
        return file.getvalue()

    def _box(self, box: Box) -> None:
        x, y, width, height = box.rect
        fill, stroke = (ROLES.get(c, c) if c else "none" for c in (box.fill, box.stroke))
        style = f"round,pad=0,rounding_size={box.radius}" if box.radius else "square,pad=0"
        patch = FancyBboxPatch((x, y), width, height, style, fc=fill, ec=stroke, lw=box.line)
        self.axes.add_artist(patch)

    def _text(self, mark: Text) -> None:
        x, y, width, height = mark.rect
        drawn = self.axes.text(
            x + width * {"left": 0, "center": 0.5, "right": 1}[mark.align],
            y + height / 2 + 0.34 * mark.size,
            mark.text,
            color=ROLES.get(mark.colour, mark.colour),
            size=mark.size * _NARROWER,
            weight="bold" if mark.bold else "normal",
            ha=mark.align,
            parse_math=False,  # a file's name may hold dollar signs
        )
        kept = len(mark.text) // 2
        while kept > 3 and drawn.get_window_extent().width > width * ZOOM:
            kept -= 1 + kept // 20
            drawn.set_text(f"{mark.text[:kept]}…{mark.text[-kept:]}")
