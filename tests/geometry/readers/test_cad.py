"""Assemblies, colours and hidden bodies in STEP, IGES, BREP and FreeCAD files."""

import struct

import numpy as np
import pytest

from shapesearch_gui.errors import ReadError
from tests.geometry.readers import library_writers as more
from tests.geometry.readers.fbx_writers import as_text, tree
from tests.geometry.readers.library_writers import brep, compound, freecad, moved, solid
from tests.geometry.readers.writers import ORDINARY, TRIANGLE, colours_of, counts

BOX, HIDDEN = '<Part file="box.brp"/>', {"Visibility": '<Bool value="false"/>'}


def placement(x):
    return f'<PropertyPlacement Px="{x}" Py="0" Pz="0" Q0="0" Q1="0" Q2="0" Q3="1"/>'


def links(*names):
    return "<LinkList>" + "".join(f'<Link value="{name}"/>' for name in names) + "</LinkList>"


def rack():
    """A STEP assembly: a red plate, and two copies of a peg that has one blue face."""
    from OCP.Quantity import Quantity_Color, Quantity_TOC_sRGB
    from OCP.STEPCAFControl import STEPCAFControl_Writer
    from OCP.TCollection import TCollection_ExtendedString
    from OCP.TDataStd import TDataStd_Name
    from OCP.TopAbs import TopAbs_FACE
    from OCP.XCAFDoc import XCAFDoc_ColorSurf, XCAFDoc_DocumentTool

    from shapesearch_gui.geometry.readers.cad import document, meshing

    products, peg = document.empty(), solid((1, 2, 3))
    shapes = XCAFDoc_DocumentTool.ShapeTool_s(products.Main())
    labels = {
        "plate": shapes.AddShape(solid()),
        "Dübel": shapes.AddShape(peg),
        "rack": shapes.NewShape(),
    }
    for name, label in labels.items():
        TDataStd_Name.Set_s(label, TCollection_ExtendedString(name, True))
    for name, x in [("plate", 0), ("Dübel", 20), ("Dübel", 30)]:
        shapes.AddComponent(labels["rack"], labels[name], moved(peg, x).Location())
    shapes.UpdateAssemblies()
    face = shapes.AddSubShape(labels["Dübel"], meshing.explore(peg, TopAbs_FACE)[0])
    for label, rgb in [(labels["plate"], (1, 0.2, 0)), (face, (0, 0, 1))]:
        colour = Quantity_Color(*rgb, Quantity_TOC_sRGB)
        XCAFDoc_DocumentTool.ColorTool_s(products.Main()).SetColor(label, colour, XCAFDoc_ColorSurf)
    (writer := STEPCAFControl_Writer()).Transfer(products)
    return more.saved("step", writer.Write)


def test_a_step_assembly_has_names_counts_and_colours(read_model):
    model = read_model("step", rack())
    plate, peg = model.parts
    assert counts(model) == {"plate": 1, "Dübel": 2}
    assert [(at.assemblies, at.matrix[0, 3]) for at in peg.placements] == [
        (("rack",), 20),
        (("rack",), 30),
    ]
    assert (colours_of(plate), colours_of(peg)) == ({"#ff3300"}, {"#0000ff"})
    assert (peg.placements[0].colours.corners[:, 0, 3] > 0).sum() == 2


@pytest.mark.parametrize("suffix", ["brep", "igs"])
def test_the_solids_of_a_compound_are_parts(read_model, suffix):
    peg = solid((1, 2, 3))
    shape = compound(solid(), compound(moved(peg, 20), moved(peg, 30)))
    model = read_model(suffix, brep(shape) if suffix == "brep" else more.iges(shape, "IN"))
    areas = sorted(part.shape.area for part in model.parts for _ in part.placements)
    assert areas == pytest.approx([22, 22, 2200], rel=1e-6)
    assert model.shape.extents == pytest.approx([31, 20, 30], rel=1e-6)


def test_a_solid_listed_twice_counts_once(read):
    box = solid()
    assert read("brep", brep(compound(box, box))).area == pytest.approx(2200)


def test_a_flat_face_whose_outlines_cross_is_still_meshed():
    from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeFace, BRepBuilderAPI_MakePolygon
    from OCP.gp import gp_Pnt

    from shapesearch_gui.geometry.readers.cad import meshing
    from shapesearch_gui.geometry.shape import Shape

    outline = BRepBuilderAPI_MakePolygon()
    for x, y in [(0, 0), (10, 0), (10, 10), (4, 10), (6, 10.2), (6, 9.9), (0, 10)]:
        outline.Add(gp_Pnt(x, y, 0))
    outline.Close()
    mesh = meshing.surface(BRepBuilderAPI_MakeFace(outline.Wire(), True).Face())
    assert Shape(mesh.vertices, mesh.faces).area == pytest.approx(100, rel=0.02)


def test_freecad_shows_visible_objects_in_their_containers(read_model):
    objects = {
        "Part": {"Group": links("Body"), "Origin": "<Link/>", "Placement": placement(100)},
        "Body": {"Group": links("Pad", "Fillet"), "Origin": "<Link/>", "Tip": "<Link/>"}
        | {"Shape": BOX, "Placement": placement(5), "Label": '<String value="Tür"/>'},
        "Pad": {"Shape": BOX},
        "Fillet": {"Shape": BOX},
        "Spare": {"Group": links("Inner"), "Origin": "<Link/>"},
        "Inner": {"Shape": BOX},
        "Loose": {"Shape": '<Part file="moved.brp"/>'},
    }
    red = {"ShapeColor": f'<PropertyColor value="{0xFF000000}"/>'}
    faces = {"DiffuseColor": '<ColorList file="colours"/>'}
    views = dict.fromkeys(objects, red) | {"Pad": HIDDEN, "Spare": HIDDEN, "Loose": faces}
    files = {
        "moved.brp": brep(moved(solid(), -40)),
        "colours": struct.pack("<7I", 6, *[0xFF00] * 5, 0),
    }
    model = read_model("fcstd", freecad(objects, views, files))
    assert counts(model) == {"Tür": 1, "Loose": 1}
    assert list(map(colours_of, model.parts)) == [{"#ff0000"}, {"#0000ff", "#000000"}]
    assert (model.shape.vertices[:, 0].min(), model.shape.vertices[:, 0].max()) == (-40, 115)


def test_freecad_saved_without_a_window_shows_only_final_shapes(read):
    objects = {"Box": {"Shape": BOX}, "Cut": {"Shape": BOX, "Base": '<Link value="Box"/>'}}
    assert read("fcstd", freecad(objects)).area == pytest.approx(2200)


def test_freecad_links_arrays_and_meshes(read_model):
    link = {"LinkedObject": '<XLink file="" name="Box"/>', "LinkPlacement": placement(20)}
    array = link | {"ElementCount": '<Integer value="2"/>', "PlacementList": '<L file="places"/>'}
    objects = {
        "Box": {"Shape": BOX},
        "One": link,
        "Two": array,
        "Scan": {"Mesh": '<Mesh file="m"/>'},
    }
    places = struct.pack("<I14d", 2, 20, 0, 0, 0, 0, 0, 1, 40, 0, 0, 0, 0, 0, 1)
    facets = np.hstack([more.TRIANGLES, np.zeros((12, 3))]).astype("<u4")
    mesh = (
        bytes(264) + struct.pack("<II", 8, 12) + more.BOX.astype("<f4").tobytes() + facets.tobytes()
    )
    model = read_model("fcstd", freecad(objects, {"Box": HIDDEN}, {"places": places, "m": mesh}))
    assert counts(model) == {"Box": 3, "Scan": 1}
    assert (model.shape.area, model.shape.extents[0]) == pytest.approx((8800, 70))


def test_a_freecad_body_that_cannot_be_built_is_not_dropped_in_silence(read):
    objects = {"Box": {"Shape": BOX}, "Lid": {"Shape": '<Part file="lid.brp"/>'}}
    with pytest.raises(ReadError, match="damaged"):
        read(
            "fcstd",
            freecad(objects, files={"lid.brp": brep().replace(b"TShapes 34", b"TShapes 35\n*")}),
        )


def test_a_freecad_assembly_of_other_files_is_named_as_such(read):
    with pytest.raises(ReadError, match="other files"):
        read("fcstd", freecad({"Link": {"LinkedObject": '<XLink file="a.FCStd" name="Box"/>'}}))


def test_a_file_that_hides_everything_is_read_all_the_same(read):
    step = (ORDINARY.with_name("reported") / "step_hidden_body.step").read_text()
    both = step.replace(
        "INVISIBILITY((#487));", "INVISIBILITY((#487,#999));#999=STYLED_ITEM('',(#486),#245);"
    )
    both = both.replace("('',(#487),#5)", "('',(#487,#999),#5)")
    assert read("step", both).area > read("step", step).area
    assert read("fcstd", freecad(views={"Box": HIDDEN})).area == pytest.approx(2200)
    assert read("fbx", as_text(tree(*TRIANGLE, [("a", 0, {"Visibility": 0})]))).area == 300
