"""Rhino 3DM, through rhino3dm: the visible objects, as the meshes that Rhino saved for them."""

from pathlib import Path
from typing import Any

import numpy as np
import rhino3dm

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.colours import Colours
from shapesearch_gui.geometry.readers import colouring, limits, refusals, scene
from shapesearch_gui.geometry.readers.colouring import Rgba
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph
from shapesearch_gui.geometry.readers.units import MILLIMETRES

_SIGNATURE = b"3D Geometry File Format"
_END = b"\xff\x7f\0\0"  # the type of the last chunk, which holds the file's length
_SUBDIVISIONS = 2
_UNMESHED = (
    "The Rhino file was saved without render meshes. Shade it and save it without Save Small."
)


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    if not data.startswith(_SIGNATURE):
        raise refusals.not_a("a Rhino model")
    if _END not in data[-4096:]:
        raise refusals.cut_short()
    if (document := rhino3dm.File3dm.FromByteArray(data)) is None:
        raise refusals.damaged("its Rhino data is not valid")
    unit = document.Settings.ModelUnitSystem.name.lower()
    millimetres = MILLIMETRES.get(unit.removesuffix("es" if unit.endswith("inches") else "s"))
    with refusals.malformed("its Rhino data is not valid"):
        expand = _Objects(document, detailed).expand
        return scene.build(None, expand, millimetres)


class _Objects:
    """A node's key is the id of an object or of a block definition."""

    def __init__(self, document: rhino3dm.File3dm, detailed: bool) -> None:
        self._document, self._detailed = document, detailed
        self._objects = {item.Attributes.ObjectId: item for item in document.Objects}
        self._blocks = {block.Id: block for block in document.InstanceDefinitions}
        self._layers = {layer.Index: layer for layer in document.Layers}

    def expand(self, key: Any) -> Node:
        if key is None:
            items = self._objects.items()
            return self._group([k for k, o in items if not o.Attributes.IsInstanceDefinitionObject])
        if key in self._blocks:
            block = self._blocks[key]
            if block.IsLinkedType and not block.GetObjectIds():
                raise refusals.in_other_files()
            return self._group(block.GetObjectIds(), block.Name or "")
        geometry, attributes = self._objects[key].Geometry, self._objects[key].Attributes
        colour = self._colour(attributes) if self._detailed else None
        if isinstance(geometry, rhino3dm.InstanceReferenceGeometry):
            matrix = np.array(
                [[getattr(geometry.Xform, f"M{i}{j}") for j in range(4)] for i in range(4)]
            )
            known = geometry.ParentIdefId in self._blocks
            return Node(children=[(geometry.ParentIdefId, matrix)] * known, colour=colour)
        return Node(scene.gather(self._meshes(geometry)), name=attributes.Name or "", colour=colour)

    def _group(self, keys: list, name: str = "") -> Node:
        shown = [
            key
            for key in keys
            if key in self._objects and self._is_visible(self._objects[key].Attributes)
        ]
        return Node(children=[(key, IDENTITY) for key in shown], name=name)

    def _is_visible(self, attributes: rhino3dm.ObjectAttributes) -> bool:
        layer = self._layers.get(attributes.LayerIndex)
        in_model = attributes.Space != rhino3dm.ActiveSpace.PageSpace
        return attributes.Visible and in_model and (layer is None or layer.IsVisible)

    def _colour(self, attributes: rhino3dm.ObjectAttributes) -> Rgba | None:
        """The display colour. Black is Rhino's default, which it shades grey."""
        if attributes.ColorSource == rhino3dm.ObjectColorSource.ColorFromParent:
            return None
        rgb = tuple(attributes.DrawColor(self._document))[:3]
        return (*rgb, 255) if any(rgb) else None

    def _meshes(self, geometry: Any) -> list[Mesh]:
        if isinstance(geometry, rhino3dm.PointCloud):
            limits.check_counts(vertices=geometry.Count)
            return [Mesh(_points(geometry.GetPoints()), None)]
        stored: list[rhino3dm.Mesh | None]
        if isinstance(geometry, rhino3dm.Mesh):
            stored = [geometry]
        elif isinstance(geometry, rhino3dm.Brep):
            stored = [
                geometry.Faces[n].GetMesh(rhino3dm.MeshType.Any) for n in range(len(geometry.Faces))
            ]
        elif isinstance(geometry, rhino3dm.Extrusion):
            stored = [geometry.GetMesh(rhino3dm.MeshType.Any)]
        elif isinstance(geometry, rhino3dm.SubD):
            limits.check_counts(faces=2 * 4**_SUBDIVISIONS * len(geometry.Faces))
            geometry.Subdivide(_SUBDIVISIONS)
            stored = [rhino3dm.Mesh.CreateFromSubDControlNet(geometry)]
        elif isinstance(geometry, rhino3dm.Surface):
            stored = [None]
        else:
            return []
        if stored and all(mesh is None for mesh in stored):
            raise ReadError(_UNMESHED)
        return [self._mesh(mesh) for mesh in stored if mesh is not None]

    def _mesh(self, stored: rhino3dm.Mesh) -> Mesh:
        limits.check_counts(len(stored.Faces), len(stored.Vertices))
        vertices = _points(stored.Vertices.ToPoint3dArray())
        faces = np.array(stored.Faces.ToIntArray(True), np.int32).reshape(-1, 3)
        colours = None
        if self._detailed and len(stored.VertexColors) == len(vertices):
            with colouring.if_valid():
                packed = np.array(stored.VertexColors.ToARGBArray(), np.int64)[:, None]
                colours = Colours(colouring.to_bytes((packed >> (16, 8, 0) & 255) / 255)[faces])
        return scene.mesh(vertices, faces, colours)


def _points(points: list[rhino3dm.Point3d]) -> np.ndarray:
    return np.array([(point.X, point.Y, point.Z) for point in points]).reshape(-1, 3)
