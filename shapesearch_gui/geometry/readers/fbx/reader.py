"""FBX 6 and 7, binary and text: the visible meshes of the scene, in their saved pose."""

import re
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.readers import colouring, polygons, refusals, scene
from shapesearch_gui.geometry.readers.encoding import decoded
from shapesearch_gui.geometry.readers.fbx import records as fbx_records
from shapesearch_gui.geometry.readers.fbx.colours import FbxMaterials
from shapesearch_gui.geometry.readers.fbx.objects import Id, Objects
from shapesearch_gui.geometry.readers.fbx.pose import FbxPose
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph

# The names by which game engines know collision hulls and coarser levels of detail
_STAND_IN = re.compile(rb"(?i)U(CX|BX|CP|SP)_.*|.*_LOD0*[1-9]\d*")
_NURBS = (b"Nurb", b"Nurbs", b"NurbsSurface", b"TrimNurbsSurface", b"Patch")
_BONES = (b"LimbNode", b"Limb", b"Root")

_Key = tuple[Id, Id | None]  # a model, or a geometry and a model that shows it


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    with refusals.malformed("its FBX data is not valid"), np.errstate(all="ignore"):
        objects = Objects(fbx_records.parse(data, with_colours=detailed))
        centimetres = objects.settings.get(b"UnitScaleFactor", [1])[0]
        model = _Model(objects, FbxMaterials(objects, path) if detailed else None)
        if not (built := scene.build((0, None), model.expand, 10 * centimetres)).has_faces:
            model.shows_hidden = True  # a file that hides everything is searched all the same
            built = scene.build((0, None), model.expand, 10 * centimetres)
        return built


class _Model:
    """A node may skip its parent's scale, so meshes are placed in the world, not in nodes."""

    def __init__(self, objects: Objects, materials: FbxMaterials | None) -> None:
        self._objects, self._materials, self._pose = objects, materials, FbxPose(objects)
        self.shows_hidden = False
        self._first_users: dict[tuple, Id] = {}
        meshes = [n for n in objects.parents if objects[n].values[-1] == b"Mesh"]
        self._has_originals = not all(map(self._stands_in, meshes))
        layers = (n for n in objects if objects.kind(n) == b"CollectionExclusive")
        hidden = (n for n in layers if not objects.properties(n).get(b"Show", [1])[0])
        self._on_hidden_layers = {n for layer in hidden for n in objects.inside(layer, b"Model")}
        self._names: dict[Id, str] = {}
        if materials:
            named = [n for n in objects if objects.kind(n) in (b"Model", b"Geometry")]
            self._names = dict(zip(named, decoded([*map(objects.label, named)]), strict=True))

    def expand(self, key: _Key) -> Node[_Key]:
        objects, (number, user) = self._objects, key
        if user is not None:
            return Node([self._mesh(number, user)])
        subtype = objects[number].values[-1] if number else b""
        if subtype in _NURBS:
            raise refusals.nurbs("FBX")
        inner = [n for n in objects.inside(number, b"Model") if objects.parents[n] == number]
        inner = inner[:1] if subtype == b"LodGroup" else inner
        children: list[tuple[_Key, np.ndarray]] = [
            ((n, None), IDENTITY) for n in inner if self._is_visible(n)
        ]
        if number and not (self._has_originals and self._stands_in(number)):
            for geometry in (*objects.inside(number, b"Geometry"), number):  # FBX 6 has it here
                if objects[geometry].all(b"PolygonVertexIndex"):
                    look = (geometry, *objects.inside(number, b"Material"))
                    first = self._first_users.setdefault(look, number)
                    children.append(((geometry, first), self._pose.of_mesh(number)))
        return Node(children=children, name=self._names.get(number, ""))

    def _stands_in(self, model: Id) -> bool:
        return bool(_STAND_IN.fullmatch(self._objects.label(model)))

    def _is_visible(self, model: Id) -> bool:
        # Hiding a bone leaves what it carries.
        if self.shows_hidden or self._objects[model].values[-1] in _BONES:
            return True
        shown = self._objects.properties(model).get(b"Visibility", [1])[0]
        return bool(shown) and model not in self._on_hidden_layers

    def _mesh(self, geometry: Id, model: Id) -> Mesh:
        record, colours = self._objects[geometry], None
        vertices = self._pose.morphed(record.array(b"Vertices").reshape(-1, 3), geometry)
        corners = polygons.integers(record.array(b"PolygonVertexIndex"))
        if len(corners) and corners[-1] >= 0:
            corners[-1] = ~corners[-1]
        ends = np.flatnonzero(corners < 0)  # each polygon's last index has its bits flipped
        corners[ends] = ~corners[ends]
        sizes = np.diff(ends, prepend=-1)
        if self._materials:
            slots = polygons.corner_triangles(vertices, corners, sizes)
            faces = corners[slots]
            rows = {b"ByPolygonVertex": slots, b"AllSame": np.zeros_like(slots)}
            rows |= {
                b"ByVertice": faces,
                b"ByVertex": faces,
                b"ByPolygon": np.searchsorted(ends, slots),
            }
            with colouring.if_valid():
                colours = self._materials.colours(record, model, rows)
        else:
            faces = polygons.triangulate(vertices, corners, sizes)
        posed = self._pose.skinned(vertices, geometry, model)
        name = self._names.get(geometry, "")
        return scene.mesh(
            vertices if posed is None else posed, faces, colours, name, posed is not None
        )
