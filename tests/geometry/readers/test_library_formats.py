"""The formats that libraries read for us, apart from the details of CAD files."""

import math

import numpy as np
import pytest

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load, sources
from tests.geometry.readers import library_writers as more
from tests.geometry.readers.library_writers import WRITERS, usd_mesh, usda, vrml
from tests.geometry.readers.writers import colours_of, counts, words, write, zipped

NO_UNIT = ("3ds", "wrl", "wrz", "las", "laz")


@pytest.mark.parametrize("name", WRITERS)
def test_the_box(read_model, name):
    suffix = name.partition(".")[2]
    model = read_model(suffix, WRITERS[name]())
    assert model.shape.extents == pytest.approx([10, 20, 30])
    assert model.shape.area == pytest.approx(0 if suffix in ("las", "laz", "e57") else 2200)
    assert model.shape.unit == (None if suffix in NO_UNIT else "mm")
    assert [part.shape.area for part in model.parts] == pytest.approx([model.shape.area])


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_is_noticed(read, name):
    content = WRITERS[name]()
    for share in (0.4, 0.6, 0.8, 0.97):
        with pytest.raises(ReadError, match="cut short"):
            read(name.partition(".")[2], content[: int(share * len(content))])


@pytest.mark.parametrize("name", WRITERS)
def test_other_content_is_named_as_such(read, name):
    with pytest.raises(ReadError, match="The content is not"):
        read(name.partition(".")[2], "Access denied. " * 30)


@pytest.mark.parametrize("name", ["box.igs", "box.brep", "box.usda", "box.amf", "box.wrl"])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(read, name, codec):
    text = WRITERS[name]()
    text = (text if isinstance(text, str) else text.decode()).replace("\n", " \r\n")
    assert read(name.partition(".")[2], text.encode(codec)).area == pytest.approx(2200)


def test_iges_with_padded_lines_is_read_every_time(read):
    for _ in range(30):  # The kernel failed on a fifth of them.
        text = WRITERS["box.igs"]().replace(b"\n", b" \n")
        assert read("igs", text).area == pytest.approx(2200)


def test_usd_shows_only_what_is_visible_and_meant_for_rendering(read):
    hidden = f'def Xform "x" {{\ntoken visibility = "invisible"\n{usd_mesh()}}}\n'
    proxy, guide = (
        usd_mesh(kind, f'uniform token purpose = "{kind}"') for kind in ("proxy", "guide")
    )
    assert read("usda", usda(usd_mesh() + hidden + proxy + guide)).area == 2200
    assert read("usda", usda(proxy + guide)).area == 2200


def test_usd_instances_of_another_file_are_one_part(read_model, tmp_path):
    copy = """def Xform "{}" (instanceable = true\nreferences = @./lib/box.usda@</peg>) {{
        double3 xformOp:translate = ({}, 0, 0)\nuniform token[] xformOpOrder = ["xformOp:translate"]
    }}\n"""
    peg = usda(
        f'def Xform "peg" {{\n{usd_mesh(more="color3f[] primvars:displayColor = [(1, 0, 0)]")}}}'
    )
    model = read_model(
        "usda", usda(copy.format("a", 0) + copy.format("b", 50)), {"lib/box.usda": peg}
    )
    assert (counts(model), colours_of(model.parts[0])) == ({"box": 2}, {"#ff0000"})
    assert model.shape.extents == pytest.approx([60, 20, 30])
    file = tmp_path / "kit" / "model.usda"
    before = sources.content_hash(file)
    write(sources.companions(file)[0], peg + "\n")
    assert sources.content_hash(file) != before


def test_usd_never_reads_outside_its_folder(tmp_path):
    outside = write(tmp_path / "box.usda", usda())
    for reference in ("../box.usda", outside.as_posix()):
        for text in (
            usda(f'def "a" (references = @{reference}@) {{}}'),
            f"#usda 1.0\n(subLayers = [@{reference}@])",
        ):
            with pytest.raises(ReadError, match="outside its folder"):
                load(write(tmp_path / "kit" / "a.usda", text))


def test_a_usdz_with_a_texture(read_model):
    bound = """rel material:binding = </wood>
    texCoord2f[] primvars:st = [(0.25, 0.5)] (interpolation = "constant")"""
    material = """def Material "wood" {
        token outputs:surface.connect = </wood/surface.outputs:surface>
        def Shader "surface" {
            color3f inputs:diffuseColor.connect = </wood/image.outputs:rgb>
            token outputs:surface
        }
        def Shader "image" {
            asset inputs:file = @0/wood.png@
            float3 outputs:rgb
        }
    }"""
    mesh = usd_mesh(more=bound).replace('"box"', '"box" (apiSchemas = ["MaterialBindingAPI"])')
    package = zipped({"a.usda": usda(mesh + material), "0/wood.png": b"image"})
    colours = read_model("usdz", package).parts[0].placements[0].colours
    assert (colours.textures[0].data, colours.uv[0, 0].tolist()) == (b"image", [0.25, 0.5])


def test_a_usd_skin_follows_its_joint(read):
    rest = "((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))"
    skin = """rel skel:skeleton = </root/bones>
    int[] primvars:skel:jointIndices = [0] (elementSize = 1\ninterpolation = "constant")
    float[] primvars:skel:jointWeights = [1] (elementSize = 1\ninterpolation = "constant")"""
    mesh = usd_mesh(more=skin).replace('"box"', '"box" (apiSchemas = ["SkelBindingAPI"])')
    bones = f"""def Skeleton "bones" {{\nuniform token[] joints = ["a"]
    uniform matrix4d[] bindTransforms = [{rest}]
    uniform matrix4d[] restTransforms = [{rest.replace("(0, 0, 0, 1)", "(7, 0, 0, 1)")}]\n}}"""
    shape = read("usda", usda(f'def SkelRoot "root" {{\n{mesh}{bones}\n}}'))
    assert shape.vertices.min(axis=0) == pytest.approx([7, 0, 0])


@pytest.mark.parametrize(
    ("suffix", "node", "extents", "area"),
    [
        ("usda", 'def Cube "a" {}', (2, 2, 2), 24),
        ("usda", 'def Sphere "a" {}', (2, 2, 2), 4 * math.pi),
        ("usda", 'def Capsule "a" {}', (1, 1, 2), 2 * math.pi),
        (
            "usda",
            'def Cylinder "a" {\ndouble height = 5\nuniform token axis = "X"\n}',
            (5, 2, 2),
            12 * math.pi,
        ),
        ("usda", 'def Plane "a" {\ndouble width = 5\n}', (5, 2, 0), 10),
        ("wrl", "Box { size 1 2 3 }", (1, 2, 3), 22),
        ("wrl", "Cylinder { height 5 top FALSE }", (2, 5, 2), 11 * math.pi),
        ("wrl", "Cone { bottomRadius 3 height 4 }", (6, 4, 6), 24 * math.pi),
        (
            "wrl",
            "ElevationGrid { xDimension 3 zDimension 2 height [0 1 0 0 1 0] }",
            (2, 1, 1),
            8**0.5,
        ),
        ("wrl", "Extrusion { spine [0 0 0, 5 0 0] scale 2 1 }", (5, 4, 2), 76),
        (
            "wrl",
            "Extrusion { spine [0 0 0, 0 0 2, 0 0 4] scale [1 1, 1 1, 0 0] }",
            (2, 2, 4),
            20 + 4 * 5**0.5,
        ),
    ],
)
def test_shapes_given_by_a_few_numbers(read, suffix, node, extents, area):
    shape = read(suffix, usda(node) if suffix == "usda" else vrml(f"Shape {{ geometry {node} }}"))
    assert shape.extents == pytest.approx(extents, abs=1e-6)
    assert shape.area == pytest.approx(area, rel=0.01)


def test_vrml_transforms_switches_and_prototypes(read_model):
    model = read_model(
        "wrl",
        vrml("""
    PROTO Brick [ field SFVec3f sides 1 1 1 ] { Shape {
        appearance Appearance { material Material { diffuseColor 0 0 1 } }
        geometry Box { size IS sides } } }
    DEF brick Group { children Brick { sides 2 4 6 } }
    Transform { translation 10 0 0 rotation 0 0 1 1.5707963 children USE brick }
    Switch { choice Shape { geometry Sphere { radius 99 } } }
    Switch { whichChoice 1 choice [ Shape { geometry Sphere { radius 99 } } USE brick ] }"""),
    )
    assert (counts(model), colours_of(model.parts[0])) == ({"brick": 3}, {"#0000ff"})
    assert model.shape.extents == pytest.approx([13, 4, 6], abs=1e-5)


def test_vrml_with_long_lists_and_a_colour_for_each_face(read_model):
    gap, quads = ",\n" + " " * 40, [(*quad, -1) for quad in more.QUADS]
    points, indices, colours = (
        gap.join(map(words, rows)) for rows in (more.BOX, quads, [(0, 1, 0)] * 6)
    )
    fields = f"coord Coordinate {{ point [{points}] }} coordIndex [{indices}] colorPerVertex FALSE"
    faces = f"IndexedFaceSet {{ {fields} color Color {{ color [{colours}] }} }}"
    (part,) = read_model("wrl", vrml(f"Shape {{ geometry {faces} }}")).parts
    assert (part.shape.area, colours_of(part)) == (2200, {"#00ff00"})


def test_vrml_refusals(read):
    for content, cause in [
        (vrml('Inline { url "a.wrl" }'), "other files"),
        ("#VRML V1.0 ascii", "1.0"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read("wrl", content)


def test_amf_constellations_units_colours_and_modifiers(read_model):
    red = more.amf_volume(head="<color><r>1</r><g>0</g><b>0</b></color>")
    modifier = more.amf_volume(head='<metadata type="slic3r.modifier">1</metadata>')
    copies = (
        '<instance objectid="1"/><instance objectid="1"><deltax>50</deltax><rz>90</rz></instance>'
    )
    model = read_model(
        "amf", more.amf(red + modifier, f'<constellation id="2">{copies}</constellation>', "inch")
    )
    assert (counts(model), colours_of(model.parts[0])) == ({"box": 2}, {"#ff0000"})
    assert model.shape.extents / 25.4 == pytest.approx([50, 20, 30])
    assert model.shape.area / 25.4**2 == pytest.approx(4400)


def test_rhino_leaves_out_hidden_objects_and_layers(read_model):
    import rhino3dm

    def fill(document):
        document.Settings.ModelUnitSystem = rhino3dm.UnitSystem.Inches
        for is_on in (True, False):
            layer = rhino3dm.Layer()
            layer.Name, layer.IsVisible, layer.Color = str(is_on), is_on, (0, 255, 0, 255)
            document.Layers.Add(layer)
        for name, layer, is_visible in [("a", 0, True), ("b", 0, False), ("c", 1, True)]:
            own = rhino3dm.ObjectAttributes()
            own.Name, own.LayerIndex, own.Visible = name, layer, is_visible
            document.Objects.AddMesh(more.rhino_mesh(), own)

    model = read_model("3dm", more.rhino(fill))
    assert (counts(model), colours_of(model.parts[0])) == ({"a": 1}, {"#00ff00"})
    assert model.shape.extents / 25.4 == pytest.approx([10, 20, 30])


def test_a_rhino_solid_without_its_mesh_is_not_dropped_in_silence(read):
    import rhino3dm

    def fill(document):
        document.Objects.AddMesh(more.rhino_mesh())
        document.Objects.AddSphere(rhino3dm.Sphere(rhino3dm.Point3d(0, 0, 0), 5))

    with pytest.raises(ReadError, match="render meshes"):
        read("3dm", more.rhino(fill))


def test_a_las_cloud_keeps_its_place_and_colours(read_model):
    (part,) = read_model("laz", more.las(compressed=True)).parts
    np.testing.assert_allclose(part.shape.vertices - (5e5, 4e6, 0), more.BOX, atol=1e-6)
    assert colours_of(part) == {"#ff0000"} and len(part.placements[0].colours.corners) == 8
