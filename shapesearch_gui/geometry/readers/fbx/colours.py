"""The colours of an FBX mesh: its model's materials and textures, or its vertex colours."""

from pathlib import Path

import numpy as np
import pybase64

from shapesearch_gui.geometry.colours import Colours, Texture
from shapesearch_gui.geometry.readers import colouring
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.fbx.objects import Id, Objects
from shapesearch_gui.geometry.readers.fbx.records import Record, files_in

# The property that holds the base colour, in FBX's own materials and in those of Maya and 3ds Max
_BASE_COLOURS = (
    b"Maya|baseColor",
    b"Maya|base_color",
    b"3dsMax|Parameters|base_color",
    b"3dsMax|main|basecolor",
    b"DiffuseColor",
    b"Diffuse",
)
_BASE_MAPS = (
    *_BASE_COLOURS,
    b"Maya|TEX_color_map",
    b"3dsMax|Parameters|base_color_map",
    b"3dsMax|main|base_color_map",
)


class FbxMaterials:
    def __init__(self, objects: Objects, path: Path) -> None:
        self._objects, self._images = objects, colouring.Images(path)
        self._textures: dict[Id, Texture | None] = {}

    def colours(self, mesh: Record, model: Id, rows: dict[bytes, np.ndarray]) -> Colours | None:
        """`rows` has the (m, 3) rows of the corners in a layer, for each way of mapping one."""
        materials = [self._material(n, model) for n in self._objects.inside(model, b"Material")]
        numbers = _layer(mesh, b"LayerElementMaterial", b"Materials", 1, rows)
        uv = own = None
        if any(material.texture for material in materials):
            uv = _layer(mesh, b"LayerElementUV", b"UV", 2, rows)
        elif (given := _layer(mesh, b"LayerElementColor", b"Colors", 4, rows)) is not None:
            own = colouring.to_bytes(given[..., :3])
            own = None if (own == 255).all() else own  # exporters add a blank layer
        count = len(rows[b"AllSame"])
        return colouring.paint(
            count, materials, 0 if numbers is None else numbers[:, 0, 0], own, uv
        )

    def _material(self, number: Id, model: Id) -> Material:
        objects = self._objects
        plugged = [objects.slots[number, s] for s in _BASE_MAPS if (number, s) in objects.slots]
        for texture in plugged or objects.inside(model, b"Texture"):  # FBX 6 gives it to the model
            layers = (
                objects.inside(texture, b"Texture") if objects.kind(texture) != b"Texture" else []
            )
            if image := self._texture((layers or [texture])[0]):
                return Material(None, image)
        own = objects.properties(number)
        colour = next((own[name][:3] for name in _BASE_COLOURS if name in own), None)
        return Material(colouring.rgba(colour) if colour else None)

    def _texture(self, number: Id) -> Texture | None:
        if number not in self._textures:
            videos = (self._objects[video] for video in self._objects.inside(number, b"Video"))
            contents = (c for video in videos for c in video.all(b"Content") if c.values)
            content = b"".join(next(contents, Record(b"")).values)
            names = files_in(self._objects[number])
            found = next(filter(None, map(self._images.texture, names)), None)
            if content:  # a text file spells it in Base64
                found = Texture(pybase64.b64decode(content) if content.isascii() else content)
            self._textures[number] = found
        return self._textures[number]


def _layer(
    mesh: Record, kind: bytes, name: bytes, width: int, rows: dict[bytes, np.ndarray]
) -> np.ndarray | None:
    """(m, 3, width): the values of a mesh's first layer of a kind, at its triangles' corners."""
    for layer in mesh.all(kind)[:1]:
        mapping = layer.all(b"MappingInformationType")[0].values[0]
        values, chosen = layer.array(name).reshape(-1, width), rows.get(mapping)
        if chosen is not None and len(values):
            if len(index := layer.array(name.removesuffix(b"s") + b"Index")):
                chosen = index.astype(np.int64).take(chosen, mode="clip")
            return values.take(chosen, axis=0, mode="clip")
    return None
