"""Stanford PLY, text and binary: meshes, triangle strips and point clouds."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, limits, polygons, refusals, scene
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.ply import colours as ply_colours
from shapesearch_gui.geometry.readers.ply.records import (
    BinaryBody,
    Column,
    Element,
    Property,
    TextBody,
)
from shapesearch_gui.geometry.readers.scene import Mesh, SceneGraph

_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i4",
    "ulong": "u4",
    "half": "f2",
    "float": "f4",
    "double": "f8",
    **{f"{kind}{8 * n}": f"{kind[0]}{n}" for kind in ("int", "uint") for n in (1, 2, 4, 8)},
    **{f"float{8 * n}": f"f{n}" for n in (2, 4, 8)},
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_POSITION, _NORMAL = ("x", "y", "z"), ("nx", "ny", "nz")
_SURFACES = ("face", "tristrips")
_SYNONYMS = {"vertices": "vertex", "faces": "face", "polygon": "face"} | {
    f"normal_{axis}": f"n{axis}" for axis in _POSITION
}
_HEADER_END = re.compile(rb"(?i)[\r\n][ \t]*end_header[ \t]*(?:[\r\n]|\Z)")
_HEADER_BYTES = 1 << 20
_FAINTEST = -3  # the logit of a Gaussian splat's opacity: about 5%


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    data = narrow(data)
    with refusals.malformed("its PLY header is not valid"):
        elements, body = _header(data)
    if any(element.name == "chunk" for element in elements):
        raise ReadError("This is a compressed Gaussian splat. Export it as a plain PLY.")
    while elements and elements[-1].name not in ("vertex", *_SURFACES):
        elements.pop()  # what follows the geometry cannot matter
    is_mesh = any(element.name in _SURFACES for element in elements)
    columns: dict[str, Column] = {}
    surfaces = []
    for element in elements:
        if element.name == "vertex":
            if any(p.count_type and p.name in _POSITION + _NORMAL for p in element.properties):
                raise refusals.damaged("its coordinates are lists")
            is_splat = {"opacity", "scale_0"} <= {p.name for p in element.properties}
            more = () if is_mesh else _NORMAL + ("opacity",) * is_splat
            columns = body.take(element, _POSITION + more)
        elif element.name in _SURFACES:
            name = _corner_list(element)
            surfaces.append((element.name, body.take(element, (name,))[name]))
        else:
            body.take(element, ())
    if not elements:
        raise refusals.no_geometry()
    vertices = _vectors(columns, _POSITION)
    if vertices is None:
        raise refusals.damaged("it has no vertices with x, y and z")
    if is_mesh:
        faces = [_triangles(kind, column, vertices) for kind, column in surfaces]
        whole = Mesh(vertices, faces[0] if len(faces) == 1 else np.concatenate(faces))
    else:
        whole = Mesh(vertices, None, normals=_vectors(columns, _NORMAL))
        if "opacity" in columns:  # cleaning drops the points that are not numbers
            vertices[columns["opacity"].values < _FAINTEST] = np.nan
    if detailed:
        with colouring.if_valid():
            whole = replace(whole, colours=_colours(data, whole, surfaces, path))
    return scene.single(whole)


def _colours(
    data: bytes, whole: Mesh, surfaces: list[tuple[str, Column]], path: Path
) -> Colours | None:
    """Colours take a second pass, so that a fault in them cannot cost the shape."""
    elements, body = _header(data)
    wanted = {"vertex", *(kind for kind, _ in surfaces)}
    columns: dict[str, dict[str, Column]] = {}
    while wanted - columns.keys():
        element = elements.pop(0)
        columns[element.name] = body.take(element, ply_colours.PROPERTIES)
    if whole.faces is not None and [kind for kind, _ in surfaces] == ["face"]:
        lists = surfaces[0][1]
        slots = polygons.corner_triangles(whole.vertices, lists.values, lists.sizes)
        return ply_colours.of_faces(columns["vertex"], columns["face"], lists, slots, data, path)
    colours = ply_colours.of_records(columns["vertex"])
    if whole.faces is None or colours is None:
        return colouring.of_points(colours)
    return Colours(colours[whole.faces])


def _header(data: bytes) -> tuple[list[Element], TextBody | BinaryBody]:
    """The elements that have records, and the body that holds those."""
    first = re.match(rb"(?i)\s*ply[ \t]*(\r\n|\n|\r)", data)
    if not first:
        raise refusals.not_a("PLY")
    end = _HEADER_END.search(data, 0, _HEADER_BYTES)
    if not end:
        raise refusals.cut_short()
    # After a lone CR, a binary body may well begin with the byte of LF.
    start = end.end() + (data[end.end() - 1 : end.end() + 1] == b"\r\n" and first[1] != b"\r")
    elements: list[Element] = []
    order = "="
    for line in data[: end.start()].lower().splitlines():
        match [_SYNONYMS.get(word, word) for word in line.decode("latin-1").split()]:
            case ["format", name, *_]:
                order = _BYTE_ORDERS[name]
            case ["element", name, count, *_]:
                if int(count) < 0:
                    raise ValueError(count)
                elements.append(Element(name, int(count)))
                limits.check_counts(int(count) * (name == "face"), int(count))
            case ["property", "list", counter, kind, name, *_]:
                types = np.dtype(order + _TYPES[kind]), np.dtype(order + _TYPES[counter])
                if order != "=" and types[1].kind == "f":
                    raise ValueError(counter)
                elements[-1].properties.append(Property(name, *types))
            case ["property", kind, name, *_]:
                elements[-1].properties.append(Property(name, np.dtype(order + _TYPES[kind])))
    body = TextBody(data, start, elements) if order == "=" else BinaryBody(data, start)
    return [element for element in elements if element.count], body


def _corner_list(element: Element) -> str:
    lists = [p.name for p in element.properties if p.count_type]
    scalars = {p.name for p in element.properties if not p.count_type}
    if not lists or scalars.intersection(lists):
        raise refusals.damaged("its faces have no list of corners")
    return next((name for name in lists if name.startswith("vertex_ind")), lists[0])


def _vectors(columns: dict[str, Column], names: tuple[str, ...]) -> np.ndarray | None:
    if not all(name in columns for name in names):
        return None
    vectors = np.empty((len(columns[names[0]].values), 3))
    with np.errstate(invalid="ignore"):
        for axis, name in enumerate(names):
            vectors[:, axis] = columns[name].values
    return vectors


def _triangles(kind: str, lists: Column, vertices: np.ndarray) -> np.ndarray:
    if kind == "face":
        return polygons.triangulate(vertices, lists.values, lists.sizes)
    ends = np.cumsum(lists.sizes, dtype=np.int64)
    return polygons.strip(np.insert(polygons.integers(lists.values), ends, -1))
