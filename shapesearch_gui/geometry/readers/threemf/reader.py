"""3MF: what the build places, without the helper volumes that slicers keep in their projects."""

import posixpath
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import colouring, markup, refusals, scene, tokens
from shapesearch_gui.geometry.readers.archives.packages import Package
from shapesearch_gui.geometry.readers.colouring import Rgba
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph
from shapesearch_gui.geometry.readers.threemf.colours import Palette
from shapesearch_gui.geometry.readers.threemf.slicers import Project, is_helper
from shapesearch_gui.geometry.readers.units import MILLIMETRES


class _Key(NamedTuple):
    """An object in a model part of the package. With a plate or a colour, a use of that object."""

    model: str
    number: str | None  # None stands for the build
    plate: int | None = None
    colour: Rgba | None = None


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    package = Package(data)
    with refusals.malformed("its 3MF description is not valid"):
        objects = _Objects(package, detailed)
        built = scene.build(_Key(objects.root, None), objects.expand, objects.unit(objects.root))
        return replace(built, plates=objects.project.plates)


class _Objects:
    def __init__(self, package: Package, detailed: bool) -> None:
        self._package, self._detailed = package, detailed
        self._models: dict[str, markup.Document] = {}
        self._objects: dict[str, dict[str, Element]] = {}
        self._palettes: dict[str, Palette] = {}
        self.root = self._find_root()
        self.project = Project(package, detailed)

    def model(self, name: str) -> markup.Document:
        if name not in self._models:
            self._models[name] = model = self._package.document(name, ("vertices", "triangles"))
            self._objects[name] = {o.attrib["id"].strip(): o for o in model.root.iter("object")}
            self._palettes[name] = Palette(
                model.root, lambda t: self._package.read(self._member(t))
            )
        return self._models[name]

    def unit(self, name: str) -> float:
        """In millimetres. A part that declares none has the root's."""
        declared = (self.model(part).root.get("unit") for part in (name, self.root))
        return MILLIMETRES[next(filter(None, declared), "millimeter").lower()]

    def expand(self, key: _Key) -> Node[_Key]:
        name, number, plate, colour = key
        model = self.model(name)
        if number is None:
            return Node(children=self._build(model.root))
        if plate is not None or colour:
            return Node(children=[(_Key(name, number), IDENTITY)], plate=plate, colour=colour)
        source = self._objects[name][number]
        if is_helper(source):
            return Node()
        in_project = name == self.root and number in self.project
        if (components := source.find("components")) is None:
            node: Node[_Key] = Node([self._mesh(key, source, number if in_project else None)])
        else:
            uses: list[tuple[Element, Rgba | None]] = [(use, None) for use in components]
            if in_project:
                uses = self.project.components(number, list(components))
            node = Node(children=[self._use(use, name, colour=colour) for use, colour in uses])
        if not in_project:
            return replace(node, name=source.get("name", "").strip())
        # A slicer prints an object's volumes as one piece.
        label = self.project.name(number) or source.get("name", "")
        return replace(node, name=label, colour=self.project.colour(number), is_one_part=True)

    def _mesh(self, key: _Key, source: Element, in_project: str | None) -> Mesh:
        mesh = source.find("mesh")
        if mesh is None and len(source) > (source.find("metadatagroup") is not None):
            raise ReadError("The 3MF builds its shape with an extension. Export it as a mesh.")
        if mesh is not None and mesh.find("beamlattice") is not None:
            raise ReadError("The 3MF holds a beam lattice, not triangles. Export it as a mesh.")
        points, triangles = (
            b"" if element is None else self.model(key.model).content(element)
            for element in (source.find("mesh/vertices"), source.find("mesh/triangles"))
        )
        vertices = markup.attribute_table(points, ("x", "y", "z"))
        faces = markup.attribute_table(triangles, ("v1", "v2", "v3"))
        colours = self._palettes[key.model].colours(source, triangles) if self._detailed else None
        if in_project:
            prints, filaments = self.project.volumes(in_project, len(faces))
            if not colours and filaments.any():
                colours = colouring.of_faces(filaments)
            faces, colours = faces[prints], colours.take(prints) if colours else None
        if not len(faces):
            self._refuse_print_job()
        return scene.mesh(vertices, faces, colours)

    def _build(self, model: Element) -> list[tuple[_Key, np.ndarray]]:
        children, copies = [], Counter[str]()
        for item in model.iterfind("build/item"):
            number = item.attrib["objectid"].strip()
            children.append(self._use(item, self.root, self.project.plate(number, copies[number])))
            copies[number] += 1
        if children:
            return children
        # Some exporters leave the build empty. Take the objects that no other contains.
        inner = {self._use(use, self.root)[0] for use in model.iter("component")}
        keys = [_Key(self.root, number) for number in self._objects[self.root]]
        if not keys:
            self._refuse_print_job()
        return [(key, IDENTITY) for key in keys if key not in inner]

    def _use(
        self, use: Element, name: str, plate: int | None = None, colour: Rgba | None = None
    ) -> tuple[_Key, np.ndarray]:
        home = name
        for attribute, target in use.items():
            if attribute.endswith(":path") and target:
                home = self._member(target)
        matrix = IDENTITY
        if transform := use.get("transform"):
            matrix = np.eye(4)
            matrix[:3] = tokens.numbers(transform).reshape(4, 3).T
        if home != name:
            matrix = matrix * ([self.unit(home) / self.unit(name)] * 3 + [1])
        return _Key(home, use.attrib["objectid"].strip(), plate, colour), matrix

    def _member(self, target: str) -> str:
        wanted = posixpath.normpath("/" + target.replace("\\", "/")).lstrip("/")
        if name := self._package.find(wanted) or self._package.find(unquote(wanted)):
            return name
        self._refuse_print_job()
        raise refusals.damaged(f"its part {wanted} is missing")

    def _find_root(self) -> str:
        models = [name for name in self._package.files if name.lower().endswith(".model")]
        if len(models) != 1 and (links := self._package.find("_rels/.rels")):
            for link in self._package.document(links).root:
                if link.get("Type", "").endswith("/3dmodel"):
                    return self._member(link.attrib["Target"])
        if not models:
            self._refuse_print_job()
            raise ReadError("This is a ZIP archive under a model's name. Rename it to .zip.")
        return min(models, key=lambda name: name.count("/"))

    def _refuse_print_job(self) -> None:
        if any(name.lower().endswith((".gcode", ".bgcode")) for name in self._package.files):
            raise ReadError("This is a sliced print job with no mesh. Save the project instead.")
