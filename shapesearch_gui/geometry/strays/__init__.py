"""Separates a model from the stray geometry that was saved with it.

One speck far away, or a ground plane, would shrink the model to a dot. Pose, views, spheres and
thumbnails therefore use `without_strays`. Measurements and alignment use the whole shape.
"""

from weakref import WeakKeyDictionary

from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.strays.ground import without_ground
from shapesearch_gui.geometry.strays.specks import without_specks

# None stands for the shape itself, which as a value would keep its own key alive.
_known: WeakKeyDictionary[Shape, Shape | None] = WeakKeyDictionary()


def without_strays(shape: Shape) -> Shape:
    """The shape less far specks, outliers and a ground plane; the same object if it has none."""
    if shape not in _known:
        model = without_ground(without_specks(shape))
        _known[shape] = None if model is shape else model
    return _known[shape] or shape
