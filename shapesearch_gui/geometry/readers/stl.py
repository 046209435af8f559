"""STL, binary and text. The first word tells nothing: SolidWorks starts binary with "solid"."""

import re
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, limits, polygons, refusals, scene, tokens
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import Mesh, SceneGraph

_HEADER, _FACET = 84, 50  # bytes
_KEYWORDS = ("vertex", "outer", "endloop", "endfacet", "endsolid", "end")  # "end facet" occurs
_VERTEX, _ENDFACET = 0, 3
_NEXT_FACET = re.compile(rb"(?i)[\r\n][ \t]*f(?:acet|\w*\Z)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    declared = int.from_bytes(data[80:_HEADER], "little")
    if len(data) != _HEADER + _FACET * declared:
        wide = b"\0" in data[:4096] and re.search(rb"v\0+e\0+r\0+t\0+e\0+x", data[:4096].lower())
        text = narrow(data) if wide or b"\0" not in data[:4] else data
        # A binary file is full of control bytes from its count on. A text may have some in a name.
        sample = text[80:1024]
        if b"outer loop" in sample or not _CONTROL.search(sample.rstrip(b"\0") or sample[:4]):
            return _text(text, detailed)
        if parts := _joined(data):
            data, declared = b"".join([data[:_HEADER], *parts]), sum(map(len, parts)) // _FACET
    return _binary(data, declared, detailed)


def _joined(data: bytes) -> list[memoryview]:
    """The facets of each binary file, if `data` is just several of them end to end."""
    parts, end = [], 0
    while end < len(data):
        start = end + _HEADER
        end = start + _FACET * int.from_bytes(data[start - 4 : start], "little")
        if end == start or end > len(data):
            return []
        parts.append(memoryview(data)[start:end])
    return parts


def _binary(data: bytes, declared: int, detailed: bool) -> SceneGraph:
    if len(data) < _HEADER:
        raise refusals.cut_short()
    present, spare = divmod(len(data) - _HEADER, _FACET)
    order = "<"
    if declared != present and not spare and int.from_bytes(data[80:_HEADER], "big") == present:
        order, count = ">", present
    elif declared in (0, 2**32 - 1):  # a streaming writer that never went back to the header
        count = present
        if spare > 2 and data[-spare:].strip(b"\0"):
            raise refusals.cut_short()
    elif not spare and declared in (len(data), len(data) - _HEADER):
        count = present  # the writer counted bytes
    elif declared > present + (spare == _FACET - 2):  # the last attribute word may be absent
        raise refusals.cut_short() if declared <= 4 * limits.FACES else refusals.not_a("STL")
    else:
        count = present if not spare and _are_facets(data, declared, present) else declared
    if not count:
        raise refusals.no_geometry()
    limits.check_counts(faces=count)
    corners = np.ndarray((count, 9), f"{order}f4", data, _HEADER + 12, (_FACET, 4))
    with np.errstate(invalid="ignore"):
        vertices = corners.astype(np.float64).reshape(-1, 3)
    faces = np.arange(3 * count, dtype=np.int32).reshape(-1, 3)
    return scene.single(Mesh(vertices, faces, _colours(data, count) if detailed else None))


def _colours(data: bytes, count: int) -> Colours | None:
    """Those of Materialise Magics, which MeshLab writes too: 5 bits each of red, green and blue.

    Other writers leave anything in these bytes, and CAD programs declare a grey that nobody chose.
    So they count only after "COLOR=" in the header, and if they vary.
    """
    at = data.find(b"COLOR=", 0, 80)
    if at < 0 or len(data) < _HEADER + _FACET * count:
        return None
    words = np.ndarray((count, 1), "<u2", data, _HEADER + _FACET - 2, (_FACET, 2))
    if words.min() == words.max():
        return None
    usual = np.frombuffer(data, np.uint8, 3, at + 6) / 255  # of the facets with the top bit
    own = (words >> np.array([0, 5, 10], np.uint16) & 31) / np.float32(31)
    return colouring.of_faces(colouring.to_bytes(np.where(words >> 15, usual, own)))


def _are_facets(data: bytes, first: int, end: int) -> bool:
    """Whether the records past the declared count are more facets, rather than padding."""
    if first == end:
        return False
    records = np.ndarray((end - first, 12), "<f4", data, _HEADER + _FACET * first, (_FACET, 4))
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(records[:, :3], axis=1)
        return bool(((lengths == 0) | (np.abs(lengths - 1) < 0.01)).all())


def _text(text: bytes, detailed: bool) -> SceneGraph:
    if re.search(rb"loop[ \t]+vertex", text[:1024].lower()):  # a whole facet on each line
        text = re.sub(rb"(?i)[ \t](?=vertex\s|end(?:loop|facet|solid))", b"\n", text)
    rows = tokens.split(text, _KEYWORDS)
    is_vertex = rows.keywords == _VERTEX
    corners = np.flatnonzero(is_vertex)
    if not len(corners):
        if len(rows):
            raise refusals.no_geometry()
        raise refusals.cut_short() if b"solid" in text[:80].lower() else refusals.not_a("STL")
    # "endsolid" is often left out, so a file is whole if it stops right after a facet.
    if rows.keywords[-1] < _ENDFACET or _NEXT_FACET.search(text, rows.offsets[-1]):
        raise refusals.cut_short()
    vertices = rows.table(corners, 3)
    ends = np.flatnonzero(~is_vertex[corners + 1])
    sizes = ends + 1
    sizes[1:] -= ends[:-1] + 1
    if sizes.min() < 3:
        raise rows.fault(corners[ends[sizes.argmin()]], "ends a facet of fewer than 3 corners")
    order = np.arange(len(vertices), dtype=np.int32)
    whole = Mesh(vertices, polygons.triangulate(vertices, order, sizes))
    if not detailed:
        return scene.single(whole)
    names, numbers = tokens.sections(text, "solid", rows.offsets[corners[ends]])
    names = names if np.ptp(numbers) else [""] * len(names)  # a lone solid is named by its exporter
    return scene.single(whole, names, polygons.per_triangle(numbers, sizes))
