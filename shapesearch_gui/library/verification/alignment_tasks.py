"""Alignment as it runs in a worker process. Only that process loads the compiled code."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from shapesearch_gui.errors import PassingError, ReadError
from shapesearch_gui.geometry.alignment.difference import AlignedShape, Comparison
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.geometry.pose import UPS
from shapesearch_gui.geometry.readers import load, sources
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.file_tasks import sample

if TYPE_CHECKING:
    from shapesearch_gui.geometry.alignment.surface import Surface

T = TypeVar("T")
_KEPT_BYTES = 80 << 20
_kept: OrderedDict[str, "Surface"] = OrderedDict()  # by hash; a model meets several in a row


def verify(original: Candidate, copy: Candidate, revisions: bool) -> Match | None:
    """Align two models. Returns how `copy` relates to `original`, or None if it does not."""
    from shapesearch_gui.geometry.alignment.matching import fit_copy, fit_pair

    fit = (fit_pair if revisions else fit_copy)(_surface(original), _surface(copy))
    return fit.match if fit else None


def turn_up(original: Candidate, copy: Candidate, up: str) -> str | None:
    """The original's axis that the copy's direction `up` lies along, if there is one."""
    from shapesearch_gui.geometry.alignment.matching import fit_copy

    fixed, moving = _surface(original), _surface(copy)
    if not (fit := fit_copy(fixed, moving)):
        return None
    rotation = moving.from_file.then(fit.motion).then(fixed.from_file.inverse()).rotation
    axes = np.stack([np.eye(3), -np.eye(3)], axis=1).reshape(6, 3)  # in the order of `UPS`
    cosines = axes @ rotation @ axes[UPS.index(up)]
    return UPS[cosines.argmax()] if cosines.max() > 0.99 else None


def compare(reference: Shape, other: Shape, resize: bool | None) -> Comparison:
    """Run `alignment.comparison.compare`, importing it only in this process."""
    from shapesearch_gui.geometry.alignment import comparison

    return comparison.compare(reference, other, resize)


def compare_files(reference: Path, other: Path, resize: bool | None) -> Comparison:
    """Read and compare two files. The meshes are left out of the result."""
    shapes = []
    for path in (reference, other):
        try:
            shapes.append(load(path))
        except ReadError as error:
            raise ReadError(f"{path}: {error}") from error
    found = compare(shapes[0], shapes[1], resize)
    if found.match and sources.content_hash(reference) == sources.content_hash(other):
        found = replace(found, match=Match("identical"))
    nothing = AlignedShape(np.empty((0, 3)), np.empty((0, 3), np.int32), None)
    return replace(found, reference=nothing, other=nothing)


def warm_up() -> None:
    """Load all the compiled code, on a pair that nearly matches."""
    from shapesearch_gui.geometry.alignment.matching import fit_pair
    from shapesearch_gui.geometry.alignment.surface import Surface

    shape = load(sample())
    fit_pair(Surface(shape), Surface(Shape(shape.vertices * (1, 1, 1.01), shape.faces)))


def _surface(model: Candidate) -> "Surface":
    from shapesearch_gui.geometry.alignment.surface import Surface

    surface = _kept.pop(model.hash, None) or Surface(read_indexed(model, load))
    if surface.footprint < _KEPT_BYTES:
        _kept[model.hash] = surface
    while sum(kept.footprint for kept in _kept.values()) > _KEPT_BYTES:
        _kept.popitem(last=False)
    return surface


def read_indexed(model: Candidate, read: Callable[[Path], T]) -> T:
    """Read a model from a file that still has the indexed bytes, as the verdict is for those."""
    for path in model.paths:
        try:
            found = read(path)
            if sources.content_hash(path) == model.hash:
                return found
        except ReadError:
            continue
    raise PassingError("The file is out of reach, or has changed since it was indexed.")
