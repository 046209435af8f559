"""Which reader a file needs, and what the file is when it is no model at all."""

import codecs
import re

from shapesearch_gui.errors import ReadError

_READERS = {
    ".stl": "stl",
    ".obj": "obj.reader",
    ".off": "off",
    ".ply": "ply.reader",
    ".xyz": "xyz.reader",
    ".gltf": "gltf.reader",
    ".glb": "gltf.reader",
    ".3mf": "threemf.reader",
    ".dae": "dae.reader",
    ".step": "cad.step",
    ".stp": "cad.step",
    ".stpz": "cad.step",
    ".iges": "cad.iges",
    ".igs": "cad.iges",
    ".brep": "cad.brep",
    ".brp": "cad.brep",
    ".fcstd": "cad.freecad",
    ".fbx": "fbx.reader",
    ".usd": "usd.reader",
    ".usda": "usd.reader",
    ".usdc": "usd.reader",
    ".usdz": "usd.reader",
    ".3dm": "rhino",
    ".amf": "amf",
    ".3ds": "threeds",
    ".wrl": "vrml.reader",
    ".wrz": "vrml.reader",
    ".vrml": "vrml.reader",
    ".e57": "e57",
    ".las": "las",
    ".laz": "las",
}
SUFFIXES = frozenset(_READERS)  # lower case, with the dot
CAD_SUFFIXES = frozenset(suffix for suffix, reader in _READERS.items() if reader.startswith("cad."))
ARCHIVE_SUFFIXES = (".zip", ".7z", ".rar")
# These formats may be, or always are, a ZIP or a gzip file.
_PACKED = {"cad.step", "cad.freecad", "usd.reader", "amf", "vrml.reader"}

_SIGNATURES = {
    "ply.reader": rb"ply\s+(?:format|comment) ",
    "stl": rb"(?i:solid\b[^\r\n]*\s+facet normal)",
    "obj.reader": rb"(?:(?:#|[ogs]\b|mtllib|usemtl)[^\r\n]*\s+)*+v(?:[ \t]+[-+.\d]\S*){3,7}\s+[v#]",
    "off": rb"(?:#[^\r\n]*\s+)*+C?N?OFF\s*(?:#[^\r\n]*\s+)*+\d+[ \t]+\d",
    "dae.reader": rb"(?s:<[?!].*?)?<COLLADA\b",
    "gltf.reader": rb"glTF[\x01\x02]\0\0\0",
    "threemf.reader": rb"PK\x03\x04",
    "cad.step": rb"ISO-10303-21;",
    "cad.brep": rb"(?:DBRep_DrawableShape\s+)?CASCADE Topology V",
    "usd.reader": rb"PXR-USDC|#usda 1",
    "rhino": rb"3D Geometry File Format",
    "vrml.reader": rb"#VRML V[12]",
    "e57": rb"ASTM-E57",
    "fbx.reader": rb"Kaydara FBX Binary|(?:;[^\r\n]*\s+)*+FBXHeaderExtension:",
}
_IMPOSTORS = {
    rb"\Z": "The file is empty.",
    rb"\0{2048}|\0{85,}\Z": "The file holds only zeros: its download or copy did not finish.",
    rb"version https://git-lfs": "This is a Git LFS pointer, not the model. Run `git lfs pull`.",
    rb"(?is:(?:<\?xml[^>]*>\s*|<!--.*?-->\s*){0,3}<(?:!doctype html|html|head|body|script)\b)": (
        "This is a web page saved under a model's name. Download the model itself."
    ),
    rb"\x1f\x8b\x08|Rar!\x1a|7z\xbc\xaf": "This is an archive under a model's name. Unpack it.",
    rb"\x89PNG\r|\xff\xd8\xff[\xdb\xe0\xe1]|%PDF-": "This is a picture or a PDF, not a model.",
    rb"\x00\x05\x16\x07": "This is a macOS companion file, not the model.",
}
_KNOWN = re.compile(b"|".join(b"(%s)" % p for p in (*_IMPOSTORS, *_SIGNATURES.values())))


def identify(data: bytes, suffix: str) -> str:
    """The name of the reader's module. A signature in the content outranks the suffix."""
    if len(data) > 84 and len(data) == 84 + 50 * int.from_bytes(data[80:84], "little"):
        return "stl"  # A binary STL has no signature, but it counts its facets.
    if data.startswith((b"PK\3\4", b"\x1f\x8b")) and _READERS[suffix] in _PACKED:
        return _READERS[suffix]
    head = data[:4096]
    if b"\0" not in head:  # what follows a binary STL's blank header could be any signature
        head = head.removeprefix(codecs.BOM_UTF8).lstrip() or data[4096:8192].strip()
    if not (match := _KNOWN.match(head)):
        return _READERS[suffix]
    number = (match.lastindex or 1) - 1
    if number < len(_IMPOSTORS):
        raise ReadError(list(_IMPOSTORS.values())[number])
    return list(_SIGNATURES)[number - len(_IMPOSTORS)]
