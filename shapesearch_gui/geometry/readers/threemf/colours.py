"""The colours of a 3MF object: base materials, colour groups and textures."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.geometry.colours import Colours, Texture
from shapesearch_gui.geometry.readers import colouring, markup
from shapesearch_gui.geometry.readers.colouring import NONE, WHITE, Material
from shapesearch_gui.geometry.readers.tokens import WORD


class Palette:
    """The property groups of one model part. `read` gives the bytes of a file in the package."""

    def __init__(self, model: Element, read: Callable[[str], bytes]) -> None:
        self._resources = {
            e.get("id"): e for e in model.iterfind("resources/*") if e.tag != "object"
        }
        self._read = read
        self._textures: dict[str, Texture | None] = {}

    def colours(self, source: Element, triangles: bytes) -> Colours | None:
        """`triangles` is the content of the object's element of that name."""
        with colouring.if_valid():
            return self._colours(source, triangles) if self._resources else None
        return None

    def _colours(self, source: Element, triangles: bytes) -> Colours | None:
        groups = markup.attribute_table(triangles, ("pid", "", ""), required=False)[:, 0]
        entries = markup.attribute_table(triangles, ("p1", "p2", "p3"), required=False)
        bare = entries[:, 0] == WORD
        groups[bare | (groups == WORD)] = float(source.get("pid", -1))
        entries[bare] = float(source.get("pindex", 0))
        entries = np.nan_to_num(np.where(entries == WORD, entries[:, :1], entries)).astype(int)
        corners, uv = np.zeros((len(groups), 3, 4), np.uint8), np.zeros((len(groups), 3, 2))
        distinct, numbers = np.unique(groups, return_inverse=True)
        materials = []
        for number, name in enumerate(distinct):
            rows, group = numbers == number, self._resources.get(f"{name:.0f}", Element(""))
            chosen, texture = entries[rows], None
            if group.tag == "multiproperties":  # the last layer lies on top
                layers = group.attrib["pids"].split()
                lists = (e.attrib["pindices"].split() + ["0"] * len(layers) for e in group)
                chosen = np.array([int(indices[len(layers) - 1]) for indices in lists])[chosen]
                group = self._resources[layers[-1]]
            if group.tag == "texture2dgroup" and (texture := self._texture(group.attrib["texid"])):
                uv[rows] = np.array([(e.attrib["u"], e.attrib["v"]) for e in group], float)[chosen]
                corners[rows] = WHITE
            elif group.tag in ("basematerials", "colorgroup"):
                texts = (entry.get("displaycolor") or entry.get("color", "") for entry in group)
                corners[rows] = np.array([colouring.from_hex(t) or NONE for t in texts])[chosen]
            materials.append(Material(None, texture))
        return (
            colouring.paint(len(groups), materials, numbers, corners, uv) if corners.any() else None
        )

    def _texture(self, number: str) -> Texture | None:
        if number not in self._textures:
            self._textures[number] = None
            with colouring.if_valid():
                self._textures[number] = Texture(self._read(self._resources[number].attrib["path"]))
        return self._textures[number]
