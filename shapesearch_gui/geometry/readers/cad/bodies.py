"""The bodies that an Open CASCADE compound holds."""

from collections.abc import Iterator

from OCP.BRep import BRep_Builder
from OCP.TopAbs import TopAbs_FACE, TopAbs_SOLID
from OCP.TopExp import TopExp_Explorer
from OCP.TopoDS import TopoDS_Compound, TopoDS_Iterator, TopoDS_Shape

from shapesearch_gui.geometry.readers.cad import meshing


def children(shape: TopoDS_Shape) -> Iterator[TopoDS_Shape]:
    iterator = TopoDS_Iterator(shape)
    while iterator.More():
        yield iterator.Value()
        iterator.Next()


def of(shape: TopoDS_Shape) -> list[TopoDS_Shape]:
    """Each solid, and then one compound of the faces that belong to none, if there are any."""
    found = meshing.explore(shape, TopAbs_SOLID)
    loose, builder = TopoDS_Compound(), BRep_Builder()
    builder.MakeCompound(loose)
    explorer = TopExp_Explorer(shape, TopAbs_FACE, TopAbs_SOLID)
    while explorer.More():
        builder.Add(loose, explorer.Current())
        explorer.Next()
    return [*found, loose] if loose.NbChildren() else found
