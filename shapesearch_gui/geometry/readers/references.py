"""The files of materials and textures that a model names, found without reading its geometry."""

import html
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import formats, refusals
from shapesearch_gui.geometry.readers.encoding import decoded, narrow
from shapesearch_gui.geometry.readers.gltf import container as gltf_container

SUFFIXES = (".obj", ".gltf", ".glb", ".ply", ".dae", ".fbx", ".3ds", ".wrl", ".wrz", ".vrml")
_PLY_TEXTURE = re.compile(rb"(?im)^comment[ \t]+texturefile[ \t]+([^\r\n]+)")
_DAE_IMAGE = re.compile(rb"init_from\b[^<>]*+>\s*+(?:<ref>)?([^<]{1,1000}\.\w{2,4})\s*<")
_3DS_MAP = re.compile(rb"\x00\xa3[\0-\xff]{2}\0\0([^\0-\x1f]{1,255})\0")  # the chunk MAT_MAPNAME
_VRML_IMAGE = re.compile(rb'"([^"\r\n]{1,1000}\.\w{2,4})"')


def material_references(data: bytes, path: Path, read: Callable[[str], bytes]) -> list[str]:
    """All that the format's reader may ask for. `read` gives a file beside the model, if any."""
    with suppress(ReadError, *refusals.MALFORMED):
        reader = formats.identify(data, path.suffix.lower())
        if reader == "obj.reader":
            return _obj(data, path, read)
        return _FINDERS[reader](data) if reader in _FINDERS else []
    return []


def ply_textures(data: bytes) -> list[str]:
    header = data[: max(data.find(b"end_header"), 0)]
    return [name.strip() for name in decoded(_PLY_TEXTURE.findall(header))]


def _obj(data: bytes, path: Path, read: Callable[[str], bytes]) -> list[str]:
    text = narrow(data)
    if not (b"u" in text or b"U" in text):  # It has no "usemtl", and one byte is quick to seek.
        return []
    from shapesearch_gui.geometry.readers.obj.mtl import files_of

    return files_of(text, path, read)


def _fbx(data: bytes) -> list[str]:
    if b"Texture" not in data and b"\0" not in data[:4]:
        return []
    from shapesearch_gui.geometry.readers.fbx import records

    return records.texture_files(data)


def _dae(data: bytes) -> list[str]:
    return [html.unescape(name).strip() for name in _texts(_DAE_IMAGE.findall(narrow(data)))]


def _vrml(data: bytes) -> list[str]:
    from shapesearch_gui.geometry.readers.archives.zip import unwrapped

    text = narrow(unwrapped(data))
    names = _texts(_VRML_IMAGE.findall(text)) if b"ImageTexture" in text else []
    return [name.replace("\\\\", "\\") for name in names]


def _texts(names: list[bytes]) -> list[str]:
    try:
        return [name.decode() for name in names]
    except UnicodeDecodeError:
        return decoded(names)


_FINDERS: dict[str, Callable[[bytes], list[str]]] = {
    "gltf.reader": gltf_container.image_files,
    "ply.reader": ply_textures,
    "dae.reader": _dae,
    "fbx.reader": _fbx,
    "threeds": lambda data: _texts(_3DS_MAP.findall(data)),
    "vrml.reader": _vrml,
}
