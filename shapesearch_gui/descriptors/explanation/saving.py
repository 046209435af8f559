"""Names the slides for a worker process, so that the caller never loads what draws them."""

from typing import Any, Literal


def draw_slide(kind: Literal["spheres", "groups"], content: Any, *arguments: Any) -> bytes:
    """`slides.spheres_slide` or `slides.groups_slide` of the arguments."""
    from shapesearch_gui.descriptors.explanation import slides
    from shapesearch_gui.descriptors.explanation.fonts import fonts_for

    spheres = kind == "spheres"
    with fonts_for("".join(model.name for model in (content.models if spheres else content))):
        return (slides.spheres_slide if spheres else slides.groups_slide)(content, *arguments)
