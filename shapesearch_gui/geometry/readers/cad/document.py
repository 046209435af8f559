"""The scene of an XCAF document, which is what Open CASCADE makes of a STEP or an IGES file."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from OCP.collections import Sequence_TDF_Label
from OCP.Quantity import Quantity_ColorRGBA
from OCP.TCollection import TCollection_AsciiString, TCollection_ExtendedString
from OCP.TDataStd import TDataStd_Name
from OCP.TDF import TDF_Label, TDF_Tool
from OCP.TDocStd import TDocStd_Document
from OCP.TopAbs import TopAbs_FACE
from OCP.TopoDS import TopoDS_Shape
from OCP.XCAFDoc import (
    XCAFDoc_ColorGen,
    XCAFDoc_ColorSurf,
    XCAFDoc_ColorTool,
    XCAFDoc_DocumentTool,
)
from OCP.XCAFDoc import XCAFDoc_ShapeTool as Shapes

from shapesearch_gui.geometry.readers import colouring, scene
from shapesearch_gui.geometry.readers.cad import bodies, meshing
from shapesearch_gui.geometry.readers.colouring import Rgba
from shapesearch_gui.geometry.readers.scene import IDENTITY, Mesh, Node, SceneGraph

# What the kernel and its exporters write where the author gave no name
_NO_NAME = re.compile(
    r"(?i)|none|solid|shell|face|compound|assembly|=>.*|open cascade (?:step|iges) .*"
)
_Key = tuple[str, Rgba | None, int | None]  # a label's entry, its copy's colour, one of its bodies


def empty() -> TDocStd_Document:
    document = TDocStd_Document(TCollection_ExtendedString("BinXCAF"))
    XCAFDoc_DocumentTool.SetLengthUnit_s(document, 0.001)  # metres
    return document


def to_scene(document: TDocStd_Document, format_name: str, curves_count: bool) -> SceneGraph:
    """With `curves_count`, a file without faces becomes points along its curves."""
    for shows_hidden in (False, True):  # a file that hides everything is searched all the same
        products = _Products(document, curves_count, shows_hidden)
        if (built := scene.build(("", None, None), products.expand, 1)).has_faces:
            break
    return meshing.require_geometry(built, format_name)


class _Products:
    """A product is a part. In a file of a single product, each of its solids is one."""

    def __init__(self, document: TDocStd_Document, curves_count: bool, shows_hidden: bool) -> None:
        self._shows_hidden = shows_hidden
        self._layers = XCAFDoc_DocumentTool.LayerTool_s(document.Main())
        self._tops = list(_labels(XCAFDoc_DocumentTool.ShapeTool_s(document.Main()).GetFreeShapes))
        self._is_sketch = curves_count and not any(
            meshing.has_faces(Shapes.GetShape_s(top)) for top in self._tops
        )
        self._labels: dict[str, TDF_Label] = {}
        self._styles: dict[str, _Styles] = {}
        self._bodies: list[TopoDS_Shape] = []
        self._meshes: dict[tuple[str, int | None], Mesh] = {}

    def expand(self, key: _Key) -> Node[_Key]:
        entry, colour, body = key
        if not entry:
            return self._group(self._tops)
        label = self._labels[entry]
        name, colour = _name(label), colour or _colour(label)
        if Shapes.IsAssembly_s(label):
            return self._group(list(_labels(Shapes.GetComponents_s, label)), name, colour)
        shape = Shapes.GetShape_s(label)
        if self._is_sketch:
            return Node([meshing.sketch(shape)], name=name)
        if entry not in self._styles:
            self._styles[entry] = _Styles(label, self._is_visible)
        styles = self._styles[entry]
        if body is not None:
            shape = self._bodies[body]
            name = styles.name(shape) or f"{name or 'Body'} {body + 1}"
        elif len(self._labels) == 1 and len(found := bodies.of(shape)) > 1:
            self._bodies = found
            return Node(
                children=[((entry, None, n), IDENTITY) for n in range(len(found))], name=name
            )
        if (entry, body) not in self._meshes:
            self._meshes[entry, body] = styles.surface(shape)
        return Node([self._meshes[entry, body]], name=name, colour=colour)

    def _group(self, labels: list[TDF_Label], name: str = "", colour: Rgba | None = None) -> Node:
        """The node of an assembly. One that holds only loose faces, as IGES has it, is a part."""
        children: dict[tuple[_Key, bytes], tuple[_Key, np.ndarray]] = {}
        for label in labels:
            product, own_colour, matrix = TDF_Label(), None, IDENTITY
            if Shapes.GetReferredShape_s(label, product):
                own_colour = _colour(label)
                matrix = meshing.matrix_of(Shapes.GetLocation_s(label))
            else:
                product = label
            if self._is_visible(label) and self._is_visible(product):
                TDF_Tool.Entry_s(product, entry := TCollection_AsciiString())
                self._labels[entry.ToCString()] = product
                key = entry.ToCString(), own_colour, None
                # A solid that is stored both exactly and as triangles comes twice in one place.
                children[key, matrix.tobytes()] = key, matrix
        only_faces = all(Shapes.GetShape_s(label).ShapeType() == TopAbs_FACE for label in labels)
        return Node((), list(children.values()), name, colour, is_one_part=only_faces)

    def _is_visible(self, label: TDF_Label) -> bool:
        layers = list(_labels(self._layers.GetLayers, label))
        on_a_visible_layer = not layers or any(map(self._layers.IsVisible, layers))
        return self._shows_hidden or (XCAFDoc_ColorTool.IsVisible_s(label) and on_a_visible_layer)


class _Styles:
    """The names, colours and visibility that a product gives to its solids, shells and faces."""

    def __init__(self, product: TDF_Label, is_visible: Callable[[TDF_Label], bool]) -> None:
        self._hidden, self._known = meshing.ShapeMap(), meshing.ShapeMap()
        self._colours: dict[int, Rgba] = {}  # by index into `_known`, as are the names
        self._names: dict[int, str] = {}
        pieces = [(Shapes.GetShape_s(s), s) for s in _labels(Shapes.GetSubShapes_s, product)]
        # Solids come before their faces, whose own colours then win.
        for shape, label in sorted(pieces, key=lambda piece: piece[0].ShapeType().value):
            colour, visible = _colour(label), is_visible(label)
            if shape.ShapeType() != TopAbs_FACE:
                self._names[self._known.Add(shape)] = _name(label)
            for face in meshing.explore(shape, TopAbs_FACE):
                if not visible:
                    self._hidden.Add(face)
                if colour:
                    self._colours[self._known.Add(face)] = colour

    def name(self, solid: TopoDS_Shape) -> str:
        return self._names.get(self._known.FindIndex(solid), "")

    def surface(self, shape: TopoDS_Shape) -> Mesh:
        def colour_of(face: TopoDS_Shape) -> Rgba | None:
            return self._colours.get(self._known.FindIndex(face))

        return meshing.surface(shape, colour_of if self._colours else None, self._hidden.Contains)


def _labels(getter: Callable[..., object], *arguments: TDF_Label) -> Iterator[TDF_Label]:
    """The labels that one of the kernel's getters writes into its last argument."""
    getter(*arguments, labels := Sequence_TDF_Label())
    return (labels.Value(n + 1) for n in range(labels.Length()))


def _name(label: TDF_Label) -> str:
    attribute = TDataStd_Name()
    if not label.IsAttribute(TDataStd_Name.GetID_s()):
        return ""
    label.FindAttribute(TDataStd_Name.GetID_s(), attribute)
    name = attribute.Get().ToExtString().strip()
    return "" if _NO_NAME.fullmatch(name) else name


def _colour(label: TDF_Label) -> Rgba | None:
    colour = Quantity_ColorRGBA()
    for kind in (XCAFDoc_ColorSurf, XCAFDoc_ColorGen):
        if XCAFDoc_ColorTool.GetColor_s(label, kind, colour):
            rgb = colour.GetRGB()
            return colouring.rgba((rgb.Red(), rgb.Green(), rgb.Blue(), colour.Alpha()), linear=True)
    return None
