"""The other files that a model names, found without loading its geometry."""

import json
import re
import struct
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.encoding import narrow

# A STEP string that names another STEP file. Long strings are wrapped, and '' is a quote.
_STEP_DOCUMENT = re.compile(
    rb"(?:DOCUMENT(?:_FILE)?|EXTERNAL_IDENTIFICATION_ASSIGNMENT)\s*\(\s*(?:'[^']*'\s*,\s*)??"
    rb"('(?:[^']|'')*\.(?i:ste?p)')"
)


def gltf_document(data: bytes) -> tuple[dict[str, Any], memoryview]:
    """The JSON of a glTF or GLB file, and the binary chunk of a GLB."""
    chunks: dict[bytes, memoryview] = {}
    if data.startswith(b"glTF"):
        if data[4:8] == b"\1\0\0\0":
            raise _too_old()
        position = 12
        while position + 8 <= len(data) and b"BIN\0" not in chunks:
            size, kind = struct.unpack_from("<I4s", data, position)
            chunks.setdefault(kind, memoryview(data)[position + 8 : position + 8 + size])
            position += 8 + size
            if not size:
                break
        if b"JSON" not in chunks:
            raise refusals.cut_short()
        data = bytes(chunks[b"JSON"])
    text = narrow(data).decode(errors="replace").rstrip("\0 \t\r\n")
    if not text.lstrip().startswith("{"):
        raise refusals.not_a("glTF")
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        whole = text.count("{") == text.count("}")
        raise (
            refusals.damaged("its JSON is not valid") if whole else refusals.cut_short()
        ) from error
    if isinstance(document.get("meshes"), dict):
        raise _too_old()
    if "asset" not in document and "meshes" not in document:
        raise refusals.not_a("glTF")
    return document, chunks.get(b"BIN\0", memoryview(b""))


def gltf_buffers(data: bytes) -> list[str]:
    """The names of the buffer files, each as written and with its %20s decoded."""
    with refusals.malformed("its list of buffers is not valid"):
        uris = [
            buffer.get("uri") or "data:" for buffer in gltf_document(data)[0].get("buffers", [])
        ]
        uris = [uri for uri in uris if not uri.startswith("data:")]
        return list(dict.fromkeys([*map(unquote, uris), *uris]))


def step_parts(data: bytes) -> dict[bytes, str]:
    """The part files of an assembly: each quoted string, and the name that it spells."""
    data = narrow(data)
    found = _STEP_DOCUMENT.findall(data) if b"DOCUMENT" in data else []
    return {literal: _step_string(literal) for literal in found}


def _step_string(literal: bytes) -> str:
    text = re.sub(r"[\r\n]", "", literal[1:-1].decode(errors="replace")).replace("''", "'")
    text = re.sub(r"\\X\\([0-9A-F]{2})", lambda m: chr(int(m[1], 16)), text)
    wide = r"\\X2\\((?:[0-9A-F]{4})+)\\X0\\"
    return re.sub(wide, lambda m: bytes.fromhex(m[1]).decode("utf-16-be", "replace"), text)


def _too_old() -> ReadError:
    return ReadError("This is glTF 1.0, which is not read. Convert it to glTF 2.0.")


FINDERS: dict[str, Callable[[bytes], list[str]]] = {
    **dict.fromkeys((".gltf", ".glb"), gltf_buffers),
    **dict.fromkeys((".step", ".stp"), lambda data: list(step_parts(data).values())),
}
