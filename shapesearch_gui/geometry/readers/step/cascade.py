"""Meshes from Open CASCADE, through cascadio. Importing this takes a while."""

import io
import re
from contextlib import suppress
from pathlib import Path

import cascadio
import numpy as np
import trimesh

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import cleaning, gltf, refusals, scene
from shapesearch_gui.geometry.readers.scene import Part
from shapesearch_gui.geometry.readers.step.entities import Entities, UnsureError
from shapesearch_gui.geometry.readers.step.faces import PLAIN
from shapesearch_gui.geometry.shape import Shape

_SKETCH_POINTS = 4096
_METRES_TO_MILLIMETRES = np.diag([1000.0, 1000.0, 1000.0, 1.0])
_FAR = 1000  # from the origin: beyond it, single precision would show in a small body
_POINT = re.compile(r"CARTESIAN_POINT\([^,]*,\([^,]*,[^,]*,[^,]*")
_PRODUCT = """ISO-10303-21;
HEADER;FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));ENDSEC;
DATA;{records}
#{0}=APPLICATION_CONTEXT('');#{1}=PRODUCT_CONTEXT('',#{0},'');#{2}=PRODUCT('','','',(#{1}));
#{3}=PRODUCT_DEFINITION_FORMATION('','',#{2});#{4}=PRODUCT_DEFINITION_CONTEXT('',#{0},'');
#{5}=PRODUCT_DEFINITION('','',#{3},#{4});#{6}=PRODUCT_DEFINITION_SHAPE('','',#{5});
#{7}=SHAPE_REPRESENTATION('',(#{items}),#{context});
#{8}=SHAPE_DEFINITION_REPRESENTATION(#{6},#{7});ENDSEC;
END-ISO-10303-21;
"""


def whole(text: bytes) -> Shape:
    """trimesh takes the result over, since our reader of glTF passes over a sketch's curves."""
    model, placed, curves = trimesh.Scene(), [], []
    if glb := _meshed(text):
        with refusals.malformed("its STEP data cannot be built"):
            model = trimesh.load_scene(io.BytesIO(glb), "glb", process=False, skip_materials=True)
    for node in model.graph.nodes_geometry:
        matrix, name = model.graph[node]
        matrix, geometry = _METRES_TO_MILLIMETRES @ matrix, model.geometry[name]
        if isinstance(geometry, trimesh.Trimesh):
            part = scene.part(np.asarray(geometry.vertices), np.asarray(geometry.faces))
            placed.append((part, matrix[None]))
        elif isinstance(geometry, trimesh.path.Path3D):
            points = trimesh.transform_points(geometry.vertices, matrix)
            curves += [points[line.points] for line in geometry.entities]
    if placed:
        return scene.join(placed)
    # Curves beside faces that could not be built are annotations, not the shape.
    if not curves or b"_FACE" in text:
        raise ReadError("The STEP file holds no surface that can be built.")
    return cleaning.cloud(_along(curves), unit="mm")


def bodies(entities: Entities, keys: list[str], context: str, millimetres: float) -> Part:
    """Some bodies of one representation, in its unit, from a file that holds nothing else."""
    records = entities.excerpt([*keys, context], _without_parameter_curves)
    origin = _recentre(entities, records)
    free = max(map(int, records)) + 1
    text = _PRODUCT.format(
        *range(free, free + 9),
        records="".join([f"\n#{key}={record};" for key, record in records.items()]),
        items=",#".join(keys),
        context=context,
    )
    try:
        shape = gltf.read(_meshed(text.encode("latin-1")), Path())
    except ReadError as error:
        raise UnsureError("the bodies cannot be built by themselves") from error
    return Part(shape.vertices / millimetres + origin, shape.faces)


def _without_parameter_curves(entities: Entities, key: str) -> str:
    """An edge's course on a plain surface is quicker to work out than to parse."""
    if entities.records[key].startswith("SURFACE_CURVE("):
        curve, *courses = entities.references(key)
        with suppress(LookupError):
            if all(entities.kind(entities.references(c)[0]) in PLAIN for c in courses):
                return entities.records[curve]
    return entities.records[key]


def _recentre(entities: Entities, records: dict[str, str]) -> np.ndarray:
    """Move far-off bodies to the origin, and tell where they were."""
    vertices = (key for key, record in records.items() if record.startswith("VERTEX_POINT"))
    for vertex in vertices:
        origin = np.array(entities.point(entities.references(vertex)[0]))
        if np.abs(origin).max() < _FAR:
            break
        for key in filter(lambda key: _POINT.fullmatch(records[key]), records):
            x, y, z = entities.point(key) - origin
            records[key] = f"CARTESIAN_POINT('',({x:.16E},{y:.16E},{z:.16E}))"
        return origin
    return np.zeros(3)


def _meshed(text: bytes) -> bytes:
    """A GLB, or nothing. A relative tolerance gives a watch screw and a ship the same detail."""
    return cascadio.load(text, tol_linear=0.01, tol_relative=True)


def _along(curves: list[np.ndarray]) -> np.ndarray:
    """Points at even steps along the polylines of a sketch."""
    ways = [np.linalg.norm(np.diff(c, axis=0, prepend=c[:1]), axis=1).cumsum() for c in curves]
    total = sum(way[-1] for way in ways) or 1
    points = []
    for curve, way in zip(curves, ways, strict=True):
        stops = np.linspace(0, way[-1], 2 + int(_SKETCH_POINTS * way[-1] / total))
        points.append(np.column_stack([np.interp(stops, way, column) for column in curve.T]))
    return np.concatenate(points)
