"""The entry point for drawing figures in a worker, so that the caller never loads matplotlib."""

from typing import Any, Literal


def draw_figure(kind: Literal["spheres", "groups"], content: Any, *arguments: Any) -> bytes:
    """Draw a PNG file with `figures.spheres_figure` or `figures.groups_figure`."""
    from shapesearch_gui.descriptors.explanation import figures
    from shapesearch_gui.descriptors.explanation.fonts import fonts_for

    with fonts_for("".join(model.name for model in content.models)):
        return (figures.spheres_figure if kind == "spheres" else figures.groups_figure)(
            content, *arguments
        )
