"""The JSON of a glTF file and the files that it names, found without loading its geometry."""

import json
import struct
from typing import Any

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.encoding import narrow

Json = dict[str, Any]
_OLD = "This is glTF 1.0, which is not read. Convert it to glTF 2.0."


def unpack(data: bytes) -> tuple[Json, memoryview]:
    """The document, and the binary chunk of a GLB."""
    chunks: dict[bytes, memoryview] = {}
    if data.startswith(b"glTF"):
        if data[4:8] == b"\1\0\0\0":
            raise ReadError(_OLD)
        position, size = 12, 1
        while size and position + 8 <= len(data) and b"BIN\0" not in chunks:
            size, kind = struct.unpack_from("<I4s", data, position)
            chunks.setdefault(kind, memoryview(data)[position + 8 : position + 8 + size])
            position += 8 + size
        if not chunks.get(b"JSON"):
            raise refusals.cut_short()
        data = bytes(chunks[b"JSON"])
    text = narrow(data).decode(errors="replace").strip("\0 \t\r\n")
    if not text.startswith("{"):
        raise refusals.not_a("glTF")
    try:
        document = json.loads(text, strict=False, parse_float=_number)
    except (ValueError, RecursionError) as error:
        if text.count("{") > text.count("}"):
            raise refusals.cut_short() from error
        raise refusals.damaged("its JSON is not valid") from error
    if isinstance(document.get("meshes"), dict):
        raise ReadError(_OLD)
    if "asset" not in document and "meshes" not in document:
        raise refusals.not_a("glTF")
    return document, chunks.get(b"BIN\0", memoryview(b""))


def _number(text: str) -> float:
    """Some writers spell an index 2.0."""
    return int(text[:-2]) if text.endswith(".0") else float(text)


def buffer_files(data: bytes) -> list[str]:
    """The references of the buffers that are files of their own."""
    return _files(data, "buffers")


def image_files(data: bytes) -> list[str]:
    """Likewise for the images."""
    return _files(data, "images") if b"images" in data or b"\0" in data[:4] else []


def _files(data: bytes, kind: str) -> list[str]:
    with refusals.malformed(f"its list of {kind} is not valid"):
        uris = [entry.get("uri") for entry in unpack(data)[0].get(kind, [])]
        return [uri for uri in uris if uri and not uri.startswith("data:")]
