"""The objects of an FBX file, their properties, and the connections between them."""

from collections import defaultdict
from typing import Any

import numpy as np

from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.fbx.records import Record

Id = int | bytes  # FBX 6 spells an id as a name
Properties = dict[bytes, list[Any]]


class Objects(dict[Id, Record]):
    def __init__(self, root: Record) -> None:
        if not root.all(b"Connections"):  # they follow the objects
            raise refusals.cut_short()
        block = root.all(b"Objects")[0]
        super().__init__((record.values[0], record) for record in block.children if record.values)
        self.settings = _properties(
            [*root.all(b"GlobalSettings"), *block.all(b"GlobalSettings"), root][0]
        )
        kinds = (kind for block in root.all(b"Definitions") for kind in block.children)
        self._defaults = {k.values[0]: _properties(k.children[0]) for k in kinds if k.children}
        self._inside: defaultdict[Id, list[Id]] = defaultdict(list)
        self._properties: dict[Id, Properties] = {}
        self.parents: dict[Id, Id] = {}  # of models
        self.slots: dict[tuple[Id, bytes], Id] = {}  # what is plugged into an object's property
        for link in root.all(b"Connections")[0].children:
            kind, child, parent = link.values[:3]
            parent = 0 if parent == b"Model::Scene" else parent
            if child in self and kind == b"OO":
                self._inside[parent].append(child)
                if self[child].name == b"Model" and (not parent or self.kind(parent) == b"Model"):
                    self.parents[child] = parent
            elif child in self and kind == b"OP":
                self.slots[parent, link.values[-1]] = child

    def kind(self, number: Id) -> bytes:
        return self[number].name if number in self else b""

    def inside(self, owner: Id, kind: bytes, subtype: bytes | None = None) -> list[Id]:
        """The objects of a kind that are connected to `owner`, in the file's order."""
        found = (n for n in dict.fromkeys(self._inside.get(owner, ())) if self[n].name == kind)
        return [n for n in found if subtype in (None, self[n].values[-1])]

    def properties(self, number: Id) -> Properties:
        if number not in self._properties:
            record = self[number]
            self._properties[number] = self._defaults.get(record.name, {}) | _properties(record)
        return self._properties[number]

    def label(self, number: Id) -> bytes:
        return self[number].values[-2].partition(b"::")[2]


def vector(properties: Properties, name: bytes) -> np.ndarray:
    rest = float(name.endswith(b"Scaling"))
    return np.array(properties.get(name, [rest] * 3)[:3], float).reshape(3)


def _properties(record: Record) -> Properties:
    blocks = record.all(b"Properties70", b"Properties60")
    entries = (entry for block in blocks for entry in block.children)
    return {entry.values[0]: entry.values[4 if entry.name == b"P" else 3 :] for entry in entries}
