"""The query for a search with a piece."""

from dataclasses import dataclass

from shapesearch_gui.library.records import Example


@dataclass(frozen=True)
class Containing:
    """Asks for the models that contain a piece: a mesh or a point cloud, at its true size."""

    piece: Example
    prepare: bool = True  # False leaves out the models that `prepare_pieces` has not yet seen
