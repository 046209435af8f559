"""FreeCAD documents: the objects that are visible, in their places.

A document is a ZIP. Document.xml lists the objects and their properties, GuiDocument.xml their
visibility and colours, and each object's shape is a BREP file, so nothing needs recomputing.
"""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from OCP.TopAbs import TopAbs_FACE
from OCP.TopLoc import TopLoc_Location
from OCP.TopoDS import TopoDS_Shape

from shapesearch_gui.geometry.readers import limits, refusals, scene
from shapesearch_gui.geometry.readers.archives.packages import Package
from shapesearch_gui.geometry.readers.cad import brep, meshing
from shapesearch_gui.geometry.readers.colouring import Rgba
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph

_Properties = dict[str, Element]  # each property's value element, by the property's name
_Children = list[tuple[str, np.ndarray]]
_DATUMS = ("Plane", "Line", "Point", "CoordinateSystem", "Origin", "LocalCoordinateSystem")
_HELPERS = {f"{module}::{kind}" for module in ("App", "PartDesign") for kind in _DATUMS}
# Links by which an object holds or shows another, without using it up to build itself
_SHOWING = ("Group", "LinkedObject", "ElementList", "Tip", "_Body")
_MESH_HEADER = 264  # bytes before the counts in a stored mesh


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    if not data.startswith(b"PK"):
        raise refusals.not_a("a FreeCAD document")
    with meshing.kernel_errors("FreeCAD"), refusals.malformed("its FreeCAD document is not valid"):
        document = _Document(Package(data), detailed)
        if not (built := scene.build("", document.expand, 1)).has_faces:
            document.shows_all_results = True
            built = scene.build("", document.expand, 1)
        return meshing.require_geometry(built, "FreeCAD")


class _Document:
    """A node is an object in its own axes, and its key is the object's name."""

    def __init__(self, package: Package, detailed: bool) -> None:
        if "Document.xml" not in package:
            raise refusals.not_a("a FreeCAD document")
        self._package, self._detailed = package, detailed
        # For a document that shows no surface: hidden results count, and so do sketches.
        self.shows_all_results = False
        root = package.document("Document.xml").root
        self._types = {o.attrib["name"]: o.attrib["type"] for o in root.iterfind("Objects/Object")}
        self._objects = _by_name(root.findall("ObjectData/Object"))
        self._views: dict[str, _Properties] = {}
        if "GuiDocument.xml" in package:
            views = package.document("GuiDocument.xml").root
            self._views = _by_name(views.findall("ViewProviderData/ViewProvider"))
        self._shapes: dict[str, TopoDS_Shape | None] = {}
        self._held = {n for o in self._objects if self._is_container(o) for n in self._members(o)}
        self._used_up = {
            name
            for own in self._objects.values()
            for key, value in own.items()
            if key not in _SHOWING and "Shape" in own
            for name in _links(value)
        }

    def expand(self, name: str) -> Node[str]:
        if not name:
            return Node(children=self._shown([n for n in self._objects if n not in self._held]))
        own, label = self._objects[name], self._label(name)
        if self._is_container(name) and not self._shows_own_shape(name):
            is_body = "Tip" in own
            children = self._shown(self._members(name), own.get("VisibilityList"))
            return Node(children=children, name=label, is_one_part=is_body)
        if "LinkedObject" in own:
            return Node(children=self._linked(own))
        colours = self._colours(name) if self._detailed else []
        meshes = self._meshes(name, colours)
        return Node(meshes, name=label, colour=colours[0] if colours else None)

    def _label(self, name: str) -> str:
        return _value(self._objects[name], "Label") or name

    def _is_container(self, name: str) -> bool:
        """Whether it places other objects in its own axes: a part, a body or an array of links."""
        own = self._objects[name]
        return ("Group" in own and "Origin" in own) or bool(_links(own.get("ElementList")))

    def _shows_own_shape(self, name: str) -> bool:
        """A body shows its last feature's shape in "Tip" mode, and when saved without a window."""
        view = self._views.get(name)
        in_tip_mode = view is None or _value(view, "DisplayModeBody") == "1"
        return "Tip" in self._objects[name] and in_tip_mode

    def _members(self, name: str) -> list[str]:
        own = self._objects[name]
        members = _links(own.get("ElementList")) or _links(own.get("Group"))
        return [member for member in members if member in self._objects]

    def _shown(self, names: list[str], switches: Element | None = None) -> _Children:
        """The visible objects with their placements. Containers of links keep their own list."""
        bits = "" if switches is None else switches.get("value", "")[::-1]
        return [
            (name, self._placement(name))
            for number, name in enumerate(names)
            if (bits[number] == "1" if number < len(bits) else self._is_visible(name))
        ]

    def _is_visible(self, name: str) -> bool:
        if self._types.get(name) in _HELPERS or self._types.get(name, "").startswith("Path::"):
            return False
        if self.shows_all_results:
            return name not in self._used_up
        if name in self._views:
            return _value(self._views[name], "Visibility") != "false"
        # A script that saves without a window hides nothing, not even what a cut has used up.
        is_hidden = _value(self._objects[name], "Visibility") == "false"
        return not is_hidden and name not in self._used_up

    def _placement(self, name: str) -> np.ndarray:
        own = self._objects[name]
        if not self._is_container(name) and (shape := self._shape(name)) is not None:
            return meshing.matrix_of(shape.Location())
        place, scale = own.get("LinkPlacement", own.get("Placement")), [1.0] * 3
        if place is None:
            return IDENTITY
        if "ScaleVector" in own:
            scale = [float(own["ScaleVector"].attrib[f"value{axis}"]) for axis in "XYZ"]
        numbers = [float(place.attrib[key]) for key in ("Px", "Py", "Pz", "Q0", "Q1", "Q2", "Q3")]
        return scene.transforms([numbers[:3]], [numbers[3:]], [scale])[0]

    def _linked(self, own: _Properties) -> _Children:
        link = own["LinkedObject"]
        if link.get("file"):
            raise refusals.in_other_files()
        targets = [name for name in _links(link) if name in self._objects][:1]
        copies = IDENTITY
        if int(_value(own, "ElementCount") or 0):
            places = self._list(own, "PlacementList", "<f8", 7)
            scales = self._list(own, "ScaleList", "<f8", 3)
            limits.check_placements(len(places))
            scales = scales if len(scales) == len(places) else np.ones((len(places), 3))
            copies = scene.transforms(places[:, :3], places[:, 3:], scales)
        keeps_place = _value(own, "LinkTransform") == "true"
        return [(t, copies @ self._placement(t) if keeps_place else copies) for t in targets]

    def _shape(self, name: str) -> TopoDS_Shape | None:
        if name not in self._shapes:
            stored = self._stored(self._objects[name], "Shape")
            self._shapes[name] = brep.parse(stored) if stored else None
        return self._shapes[name]

    def _meshes(self, name: str, colours: list[Rgba]) -> list[Mesh]:
        own = self._objects[name]
        if stored := self._stored(own, "Mesh"):
            points, facets = np.frombuffer(stored, "<u4", 2, _MESH_HEADER).tolist()
            limits.check_counts(facets, points)
            vertices = np.frombuffer(stored, "<f4", 3 * points, _MESH_HEADER + 8).reshape(-1, 3)
            rows = np.frombuffer(stored, "<u4", 6 * facets, _MESH_HEADER + 8 + vertices.nbytes)
            return [scene.mesh(vertices, rows.reshape(-1, 6)[:, :3])]  # the rest are neighbours
        if self._types.get(name, "").startswith("Points::"):
            return [Mesh(self._list(own, "Points", "<f4", 3), None)]
        if (placed := self._shape(name)) is None:
            return []
        shape = placed.Located(TopLoc_Location())
        if not meshing.has_faces(shape):
            return [meshing.sketch(shape)] if self.shows_all_results else []
        faces = meshing.shape_map(shape, TopAbs_FACE)
        if len(colours) < 2 or len(colours) != faces.Extent():
            return [meshing.surface(shape)]
        return [meshing.surface(shape, lambda face: colours[faces.FindIndex(face) - 1])]

    def _colours(self, name: str) -> list[Rgba]:
        """One colour for the object, or one for each of its faces."""
        view = self._views.get(name, {})
        packed = self._list(view, "ShapeAppearance", "<u4", 6)[:, 1].tolist()  # since FreeCAD 1.0
        packed = packed or self._list(view, "DiffuseColor", "<u4", 1)[:, 0].tolist()
        if len(packed) < 2 and (plain := _value(view, "ShapeColor")):
            packed = [int(plain)]
        opacity = max(255 - int(_value(view, "Transparency") or 0) * 255 // 100, 1)
        return [(*number.to_bytes(4)[:3], min(opacity, 255)) for number in packed]

    def _stored(self, owner: _Properties, key: str) -> bytes:
        """The file in which a property keeps its value."""
        file = owner[key].get("file") if key in owner else None
        if file and file not in self._package:
            raise refusals.damaged(f"its part {file} is missing")
        return self._package.read(file) if file else b""

    def _list(self, owner: _Properties, key: str, kind: str, width: int) -> np.ndarray:
        """(rows, width): a list property, which is stored as a count and then the rows."""
        stored = self._stored(owner, key)
        count = int.from_bytes(stored[:4], "little")
        return np.frombuffer(stored[4:], kind, count * width).reshape(-1, width)


def _by_name(owners: list[Element]) -> dict[str, _Properties]:
    return {
        owner.attrib["name"]: {
            p.attrib["name"]: p[0] for p in owner.iterfind("Properties/Property") if len(p)
        }
        for owner in owners
    }


def _value(owner: _Properties, key: str) -> str | None:
    return owner[key].get("value") if key in owner else None


def _links(value: Element | None) -> list[str]:
    """The names of the objects that a property refers to."""
    elements = () if value is None else value.iter()
    links = (e for e in elements if e.tag in ("Link", "LinkSub", "XLink"))
    return [name for e in links if (name := e.get("value") or e.get("obj") or e.get("name"))]
