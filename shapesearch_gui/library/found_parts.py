"""A file's parts as a worker process hands them to the library."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.fingerprint import Fingerprint, fingerprint
from shapesearch_gui.geometry.parts import Model, Part, Placement
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import paths

_MOST_GROUPS = 100  # of a file; of more, only the outermost level is kept, or none
_LONGEST_NAME = 200


@dataclass(frozen=True, eq=False)
class FoundPart:
    number: int
    name: str
    count: int
    groups: tuple[tuple[str, int], ...]
    shape: Shape  # without colours, since copies of any colour share one content
    fingerprint: Fingerprint

    @property
    def digest(self) -> str:
        """Stands in for a file's hash, if this is the first that the library sees of the part."""
        geometry = self.shape.vertices.tobytes() + self.shape.faces.tobytes()
        return hashlib.sha256(b"part" + geometry).hexdigest()


def found_parts(model: Model, parts: Sequence[Part], up: str = "auto") -> tuple[FoundPart, ...]:
    """`parts` are the model's searchable ones. A given `up` holds for them as they are placed."""
    found = []
    for number, (part, groups) in enumerate(zip(parts, _groups(model, parts), strict=True), 1):
        shape = replace(part.shape, colours=None)
        if up != "auto":
            shape = replace(shape, vertices=shape.vertices @ part.placements[0].matrix[:3, :3].T)
        mark = fingerprint(shape)
        assert mark  # Only meshes have parts.
        found.append(FoundPart(number, _text(part.name), part.count, groups, shape, mark))
    return tuple(found)


def check_number(number: int, count: int) -> None:
    if not count:
        raise ReadError("The file is one model, and has no parts.")
    if not 1 <= number <= count:
        raise ReadError(f"The file's parts are numbered from 1 to {count}, not {number}.")


def _groups(model: Model, parts: Sequence[Part]) -> list[tuple[tuple[str, int], ...]]:
    """Each part's plates or sub-assemblies. The assemblies that hold every part are left out."""
    routes = {placement.assemblies for part in parts for placement in part.placements}
    levels = [len(set(names)) == 1 for names in zip(*routes, strict=False)]
    common = [*levels, False].index(False)

    def name(placement: Placement, depth: int | None) -> str:
        if placement.plate is not None:
            return _text(model.plates[placement.plate])
        return _text(" / ".join(placement.assemblies[common:depth]))

    for depth in (None, common + 1):
        counts = [Counter(name(one, depth) for one in part.placements) for part in parts]
        if 0 < len(set().union(*counts) - {""}) <= _MOST_GROUPS:
            return [tuple(count.items()) for count in counts]
    return [() for _ in parts]


def _text(name: str) -> str:
    return " ".join(paths.shown(name[:_LONGEST_NAME]).replace("\0", "").split())
