"""3MF: what the build places, without the helper volumes that slicers keep in their projects."""

import io
import posixpath
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, markup, refusals, scene, tokens
from shapesearch_gui.geometry.readers.archives import Archive
from shapesearch_gui.geometry.readers.scene import IDENTITY, Node, Scene

_MILLIMETRES = {
    "micron": 0.001,
    "millimeter": 1,
    "centimeter": 10,
    "inch": 25.4,
    "foot": 304.8,
    "meter": 1000,
}
_BAMBU, _PRUSA = "Metadata/model_settings.config", "Metadata/Slic3r_PE_model.config"
_CURA_HELPERS = {f"cura:{kind}_mesh" for kind in ("infill", "cutting", "anti_overhang", "support")}

_Key = tuple[str, str | None]  # a model part of the package, and an object in it or its build


def read(data: bytes, path: Path, detailed: bool) -> Scene:
    archive = Archive(io.BytesIO(data))
    with refusals.malformed("its 3MF description is not valid"):
        package = _Package(archive, len(data))
        return scene.build((package.root, None), package.expand, package.unit(package.root))


class _Package:
    def __init__(self, archive: Archive, size: int) -> None:
        self._archive, self._size, self._unpacked = archive, size, 0
        self._models: dict[str, markup.Document] = {}
        self._objects: dict[str, dict[str, Element]] = {}
        self.root = self._find_root()
        self._bambu, self._prusa = (self._settings(name) for name in (_BAMBU, _PRUSA))

    def model(self, name: str) -> markup.Document:
        if name not in self._models:
            self._models[name] = model = self._document(name, ("vertices", "triangles"))
            self._objects[name] = {o.attrib["id"].strip(): o for o in model.root.iter("object")}
        return self._models[name]

    def unit(self, name: str) -> float:
        """In millimetres. A part that declares none has the root's."""
        declared = (self.model(part).root.get("unit") for part in (name, self.root))
        return _MILLIMETRES[next(filter(None, declared), "millimeter").lower()]

    def expand(self, key: _Key) -> Node[_Key]:
        name, number = key
        model = self.model(name)
        if number is None:
            return Node(children=self._build(model.root))
        source = self._objects[name][number]
        if _is_helper(source):
            return Node()
        if (components := source.find("components")) is not None:
            uses = list(components)
            if name == self.root and number in self._bambu:
                uses = _bambu_parts(uses, self._bambu[number])
            return Node(children=[self._use(use, name) for use in uses])
        mesh = source.find("mesh")
        if mesh is None and len(source) > (source.find("metadatagroup") is not None):
            raise ReadError("The 3MF builds its shape with an extension. Export it as a mesh.")
        if mesh is not None and mesh.find("beamlattice") is not None:
            raise ReadError("The 3MF holds a beam lattice, not triangles. Export it as a mesh.")
        vertices = _table(model, mesh, "vertices", ("x", "y", "z"))
        faces = _table(model, mesh, "triangles", ("v1", "v2", "v3"))
        if name == self.root and number in self._prusa:
            faces = _prusa_parts(faces, self._prusa[number])
        if not len(faces):
            self._refuse_print_job()
        return Node([scene.mesh(vertices, faces)])

    def _build(self, model: Element) -> list[tuple[_Key, np.ndarray]]:
        if items := [item for build in model.findall("build") for item in build.findall("item")]:
            return [self._use(item, self.root) for item in items]
        # Some exporters leave the build empty. Take the objects that no other contains.
        inner = {self._use(use, self.root)[0] for use in model.iter("component")}
        keys = [(self.root, number) for number in self._objects[self.root]]
        if not keys:
            self._refuse_print_job()
        return [(key, IDENTITY) for key in keys if key not in inner]

    def _use(self, use: Element, name: str) -> tuple[_Key, np.ndarray]:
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
        return (home, use.attrib["objectid"].strip()), matrix

    def _member(self, target: str) -> str:
        wanted = posixpath.normpath("/" + target.replace("\\", "/")).lstrip("/")
        if name := self._archive.find(wanted) or self._archive.find(unquote(wanted)):
            return name
        self._refuse_print_job()
        raise refusals.damaged(f"its part {wanted} is missing")

    def _find_root(self) -> str:
        models = [name for name in self._archive.files if name.lower().endswith(".model")]
        if len(models) != 1 and (links := self._archive.find("_rels/.rels")):
            for link in self._document(links).root:
                if link.get("Type", "").endswith("/3dmodel"):
                    return self._member(link.attrib["Target"])
        if not models:
            self._refuse_print_job()
            raise ReadError("This is a ZIP archive under a model's name. Rename it to .zip.")
        return min(models, key=lambda name: name.count("/"))

    def _settings(self, name: str) -> dict[str, Element]:
        """A slicer's settings for each object of the root part."""
        found = self._archive.find(name)
        objects = self._document(found).root.findall("object") if found else []
        return {settings.attrib["id"]: settings for settings in objects}

    def _document(self, name: str, bulky: tuple[str, ...] = ()) -> markup.Document:
        self._unpacked += self._archive.size(name)
        limits.check_expansion(self._size, self._unpacked)
        return markup.Document(self._archive.read(name), bulky)

    def _refuse_print_job(self) -> None:
        if any(name.lower().endswith((".gcode", ".bgcode")) for name in self._archive.files):
            raise ReadError("This is a sliced print job with no mesh. Save the project instead.")


def _table(
    model: markup.Document, mesh: Element | None, tag: str, names: tuple[str, str, str]
) -> np.ndarray:
    element = None if mesh is None else mesh.find(tag)
    return markup.attribute_table(b"" if element is None else model.content(element), names)


def _is_helper(source: Element) -> bool:
    """Supports, Bambu's modifiers (of type "other") and Cura's."""
    if source.get("type") in ("support", "solidsupport", "other"):
        return True
    settings = (entry for entry in source.iter("metadata") if entry.get("name") in _CURA_HELPERS)
    return any((entry.text or "").strip().lower() == "true" for entry in settings)


def _bambu_parts(components: list[Element], settings: Element) -> list[Element]:
    """The components that print. One mesh may serve twice, so each use takes the next entry."""
    kinds: dict[str | None, list[str]] = {}
    for part in reversed(settings.findall("part")):
        kinds.setdefault(part.get("id"), []).append(part.get("subtype", "normal_part"))
    return [
        component
        for component in components
        if (kinds.get(component.get("objectid")) or ["normal_part"]).pop() == "normal_part"
    ]


def _prusa_parts(faces: np.ndarray, settings: Element) -> np.ndarray:
    """The triangles that print. PrusaSlicer keeps all of an object's volumes in one mesh."""
    keep = np.ones(len(faces), bool)
    for volume in settings.findall("volume"):
        values = {entry.get("key"): entry.get("value") for entry in volume}
        if values.get("volume_type", "ModelPart") != "ModelPart" or values.get("modifier") == "1":
            keep[int(volume.attrib["firstid"]) : int(volume.attrib["lastid"]) + 1] = False
    return faces[keep]
