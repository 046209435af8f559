"""Names the slides for a worker process, so that the caller never loads what draws them."""

from typing import Literal


def draw_slide(kind: Literal["spheres", "groups"], *arguments: object) -> bytes:
    """`slides.spheres_slide` or `slides.groups_slide` of the arguments."""
    from shapesearch_gui.descriptors.explanation import slides

    return getattr(slides, f"{kind}_slide")(*arguments)
