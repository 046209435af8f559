"""The bodies that an Open CASCADE compound holds."""

from collections.abc import Iterator

from OCP.BRep import BRep_Builder
from OCP.TopAbs import TopAbs_COMPOUND, TopAbs_FACE, TopAbs_SHELL, TopAbs_SOLID
from OCP.TopoDS import TopoDS_Compound, TopoDS_Iterator, TopoDS_Shape

from shapesearch_gui.geometry.readers.cad import meshing


def children(shape: TopoDS_Shape) -> Iterator[TopoDS_Shape]:
    iterator = TopoDS_Iterator(shape)
    while iterator.More():
        yield iterator.Value()
        iterator.Next()


def is_one_body(shape: TopoDS_Shape) -> bool:
    """Whether a shape is one body: anything but a compound of solids, shells or compounds."""
    inner = children(shape) if shape.ShapeType() == TopAbs_COMPOUND else ()
    return all(child.ShapeType().value >= TopAbs_FACE.value for child in inner)


def of(shape: TopoDS_Shape) -> list[TopoDS_Shape]:
    """Each solid, each group of faces (which is how IGES stores a solid), and then all the rest."""
    found, pending = meshing.explore(shape, TopAbs_SOLID), [shape]
    (builder := BRep_Builder()).MakeCompound(rest := TopoDS_Compound())
    for piece in pending:
        if piece.ShapeType() in (TopAbs_SHELL, TopAbs_FACE):
            builder.Add(rest, piece)
        elif piece.ShapeType() == TopAbs_COMPOUND and not is_one_body(piece):
            pending += children(piece)
        elif piece.ShapeType() == TopAbs_COMPOUND and meshing.has_faces(piece):
            found.append(piece)
    return [*found, rest] if rest.NbChildren() else found
