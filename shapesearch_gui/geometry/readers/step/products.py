"""The products of a STEP file: which bodies each has, and where its assemblies place it."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from shapesearch_gui.geometry.readers.scene import IDENTITY, Node, Part, gather
from shapesearch_gui.geometry.readers.step import units
from shapesearch_gui.geometry.readers.step.entities import DOUBTS, Entities, UnsureError
from shapesearch_gui.geometry.readers.step.faces import Mesher

_BODIES = ("MANIFOLD_SOLID_BREP", "BREP_WITH_VOIDS", "FACETED_BREP", "SHELL_BASED_SURFACE_MODEL")
_SURFACE = re.compile(r"FACE\(|TESSELLATED|TRIANGULATED|SOLID|MAPPED_ITEM")
_DEFINITIONS = ("PRODUCT_DEFINITION", "PRODUCT_DEFINITION_WITH_ASSOCIATED_DOCUMENTS")
_SHAPE, _LINK = "SHAPE_DEFINITION_REPRESENTATION", "SHAPE_REPRESENTATION_RELATIONSHIP"
_USE, _PLACE = "NEXT_ASSEMBLY_USAGE_OCCURRENCE", "CONTEXT_DEPENDENT_SHAPE_REPRESENTATION"
ROOT = ""


class Products:
    """A scene of products and of their representations, which hold the bodies.

    Raises one of `DOUBTS` unless every body of the file has its place in it.
    """

    def __init__(self, entities: Entities) -> None:
        self._entities = entities
        self._lengths: dict[str, float] = {}  # each representation's unit, in millimetres
        found = entities.of_kinds(_SHAPE, _LINK, _USE, _PLACE, *_BODIES)
        self._shapes = self._representations(found[_SHAPE], found[_LINK])
        self._children: dict[str, list[tuple[str, np.ndarray]]] = {ROOT: []}
        self._bodies: dict[str, list[str]] = {}
        for product, representations in self._shapes.items():
            self._lengths |= {key: self._unit(key, "LENGTH") for key in representations}
            self._bodies |= {key: self._bodies_of(key) for key in representations}
            self._children[product] = [(key, self._scale(key)) for key in representations]
        used = self._assemble(found[_USE], found[_PLACE])
        self._children[ROOT] = [(key, IDENTITY) for key in self._shapes if key not in used]
        held = {body for bodies in self._bodies.values() for body in bodies}
        if not held or held != {body for kind in _BODIES for body in found[kind]}:
            raise UnsureError("a body belongs to no product")

    def expand(self, key: str) -> Node[str]:
        if key in self._bodies:
            return Node(gather(self._parts(key)))
        return Node(children=self._children[key])

    def _representations(self, shapes: list[str], links: list[str]) -> dict[str, list[str]]:
        """Each product's own, and those that are linked to them."""
        entities, linked = self._entities, defaultdict(list)
        for one, other in map(entities.references, links):
            linked[one].append(other)
            linked[other].append(one)
        found: dict[str, list[str]] = {}
        for definition, own in map(entities.references, shapes):
            product = entities.references(definition)[-1]
            if entities.kind(product) in _DEFINITIONS:
                if product in found:
                    raise UnsureError("a product has two shapes")
                found[product] = list(dict.fromkeys([own, *linked[own]]))
        return found

    def _bodies_of(self, representation: str) -> list[str]:
        entities = self._entities
        items = dict.fromkeys(entities.references(representation)[:-1])
        bodies = [key for key in items if entities.records.get(key, "").startswith(_BODIES)]
        rest = entities.excerpt(items.keys() - bodies)
        if any(map(_SURFACE.search, rest.values())):
            raise UnsureError("a shape has surfaces outside its bodies")
        return bodies

    def _assemble(self, uses: list[str], places: list[str]) -> set[str]:
        """Put each used product in its assembly, and tell which are used."""
        entities, used = self._entities, set()
        relations = {
            entities.references(use)[0]: to for to, use in map(entities.references, places)
        }
        items = {key: set(entities.references(key)) for key in self._bodies}
        for use in uses:
            assembly, part = entities.references(use)
            first, second, motion = entities.references(relations[use])
            ends = list(zip((first, second), entities.references(motion), strict=True))
            # The standard names the part first, but some exporters the assembly.
            own, outer = ends if first in self._shapes[part] else ends[::-1]
            if own[0] not in self._shapes[part] or outer[0] not in self._shapes[assembly]:
                raise UnsureError("a placement is of other products than its use")
            if outer[1] in items[own[0]] and own[1] != outer[1]:
                raise UnsureError("a placement's two frames may be swapped")
            matrix = self._matrix(*outer) @ np.linalg.inv(self._matrix(*own))
            self._children[assembly].append((part, matrix))
            used.add(part)
        return used

    def _unit(self, representation: str, quantity: str) -> float:
        return units.size(self._entities, self._entities.references(representation)[-1], quantity)

    def _scale(self, representation: str) -> np.ndarray:
        return np.diag([self._lengths[representation]] * 3 + [1])

    def _matrix(self, representation: str, placement: str) -> np.ndarray:
        matrix = IDENTITY.copy()
        matrix[:3] = self._entities.frame(placement).T
        matrix[:3, 3] *= self._lengths[representation]
        return matrix

    def _parts(self, representation: str) -> Iterator[Part]:
        mesher, left = Mesher(self._entities, self._unit(representation, "PLANE_ANGLE")), []
        for body in self._bodies[representation]:
            try:
                yield from mesher.body(body)
            except DOUBTS:
                left.append(body)
        if left:
            from shapesearch_gui.geometry.readers.step import cascade

            context = self._entities.references(representation)[-1]
            yield cascade.bodies(self._entities, left, context, self._lengths[representation])
