"""Which reader a file needs, and what the file is when it is no model at all."""

import re

from shapesearch_gui.errors import ReadError

_READERS = {
    ".stl": "stl",
    ".obj": "obj",
    ".off": "off",
    ".ply": "ply",
    ".xyz": "xyz",
    ".gltf": "gltf",
    ".glb": "gltf",
    ".3mf": "threemf",
    ".dae": "dae",
    ".step": "step",
    ".stp": "step",
    ".fbx": "fbx",
}
SUFFIXES = frozenset(_READERS)  # lower case, with the dot

_SIGNATURES = {
    "ply": rb"ply\s+(format|comment) ",
    "gltf": rb"glTF[\x01\x02]\0\0\0",
    "threemf": rb"PK\x03\x04",
    "step": rb"ISO-10303-21;",
    "fbx": rb"Kaydara FBX Binary",
}
_IMPOSTORS = {
    rb"version https://git-lfs": "This is a Git LFS pointer, not the model. Run `git lfs pull`.",
    rb"(?is:(<\?xml[^>]*>\s*|<!--.*?-->\s*){0,3}<(!doctype html|html|head|body|script|meta)\b)": (
        "This is a web page saved under a model's name. Download the model itself."
    ),
    rb"\x00\x05\x16\x07": "This is a macOS companion file, not the model.",
}
_START = rb"(?:\xef\xbb\xbf)?\s*"


def identify(data: bytes, suffix: str) -> str:
    """The name of the reader's module. A signature in the content outranks the suffix."""
    head = data[:2048]
    if suffix.lower() not in _READERS:
        names = ", ".join(sorted(SUFFIXES))
        raise ReadError(f"This is not a kind of file that ShapeSearch reads ({names}).")
    if len(data) == len(head) and not head.strip(b" \t\r\n\xef\xbb\xbf"):
        raise ReadError("The file is empty.")
    for pattern, cause in _IMPOSTORS.items():
        if re.match(_START + pattern, head):
            raise ReadError(cause)
    for reader, pattern in _SIGNATURES.items():
        if re.match(_START + pattern, head):
            return reader
    return _READERS[suffix.lower()]
