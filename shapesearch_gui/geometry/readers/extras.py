"""What a file holds beside its shape and base colours, as far as another file might lack it."""

import hashlib
import json
import re
from typing import NamedTuple

from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.archives.packages import Package
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.gltf import container

CAD_DATA, _UV = "CAD data", "texture coordinates"
_PLAIN = ("stl", "off", "amf")
_EXACT = ("cad.step", "cad.iges", "cad.brep")
_DOCUMENTS = ("cad.freecad", "rhino")  # with a history, layers and hidden objects
_PLY_KNOWN = re.compile(rb"n?[xyz]|red|green|blue|alpha|vertex_ind\w+")
_LOSSY = ("KHR_draco_mesh_compression", "_meshopt_compression", "KHR_mesh_quantization")


class Extra(NamedTuple):
    """Something that a file holds. Another file holds the same only if it has an equal `Extra`."""

    name: str  # for users
    identity: str = ""


def extras(data: bytes, reader: str) -> set[Extra]:
    """`reader` is from `formats.identify`. What we cannot compare is tied to the file's bytes."""

    def own(name: str) -> Extra:
        return Extra(name, hashlib.sha256(data).hexdigest())

    if reader in _PLAIN:
        return set()
    if reader in _EXACT:
        return {Extra(CAD_DATA, reader)}
    if reader in _DOCUMENTS:
        return {own(CAD_DATA)}
    if reader == "obj.reader":
        text = b"\n" + narrow(data)
        # Their names tell variants apart even where the file of materials is missing.
        names = set(re.findall(rb"[\r\n]usemtl[ \t]+(\S+)", text))
        found = {Extra("materials", name.hex()) for name in names}
        found |= {Extra(_UV)} if re.search(rb"[\r\n]vt\s", text) else set()
        return found | ({own("lines")} if re.search(rb"[\r\n](?:l|curv|surf)\s", text) else set())
    if reader == "ply.reader":
        fields = re.findall(rb"property [^\r\n]* (\w+)", data[: data.find(b"end_header")])
        return set() if all(map(_PLY_KNOWN.fullmatch, fields)) else {own("further data")}
    if reader == "threemf.reader":
        settings = (
            name.lower().startswith(("metadata/", "cura/")) and not name.lower().endswith(".png")
            for name in Package(data).files
        )
        return {own("print settings")} if any(settings) else set()
    if reader == "gltf.reader":
        with refusals.malformed("its glTF description is not valid"):
            shared, unread = _gltf_extras(container.unpack(data)[0])
        return shared | set(map(own, unread))
    return {own("further data")}


def is_compressed(data: bytes, reader: str) -> bool:
    """Whether its geometry is packed in a way that loses digits, or that few programs read."""
    if reader == "gltf.reader":
        used = str(container.unpack(data)[0].get("extensionsUsed"))
        return any(name in used for name in _LOSSY)
    return reader in ("cad.step", "vrml.reader") and data.startswith((b"PK", b"\x1f\x8b"))


def _gltf_extras(document: container.Json) -> tuple[set[Extra], list[str]]:
    """What another file may hold too, and the names of what we cannot compare."""
    primitives = [one for mesh in document.get("meshes") or () for one in mesh["primitives"]]
    materials = [
        json.dumps({**material, "name": ""}, sort_keys=True)
        for material in document.get("materials") or ()
    ]
    shared = {Extra("materials", hashlib.sha256(text.encode()).hexdigest()) for text in materials}
    if any("TEXCOORD_0" in primitive["attributes"] for primitive in primitives):
        shared.add(Extra(_UV))
    held = {
        "animation": document.get("animations")
        or document.get("skins")
        or any(primitive.get("targets") for primitive in primitives),
        "further textures": any(re.search(r'(?<!baseColor)Texture"', m) for m in materials),
        "further data": len(document.get("scenes") or ()) > 1
        or document.get("cameras")
        or document.get("extensions"),
    }
    return shared, [name for name, holds in held.items() if holds]
