"""glTF, 3MF and COLLADA, in forms beyond those of the ordinary files."""

import json

import numpy as np
import pytest

from shapesearch_gui.errors import ReadError
from tests.geometry.readers.writers import (
    CORNERS,
    TRIANGLE,
    dae,
    gltf,
    threemf_model,
    threemf_object,
    zipped,
)

ROOT = "3D/3dmodel.model"
OBJECT = threemf_object(*TRIANGLE)
LARGER = np.multiply(CORNERS, 10).tolist()
USE = '<instance_geometry url="#g"/>'
INPUT = '<input semantic="VERTEX" offset="0"/>'


def test_gltf_scales_then_turns_then_moves(read):
    child = {"mesh": 0, "scale": [2, 1, 1], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]}
    parent = {"children": [1], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1]}
    shape = read("gltf", gltf(*TRIANGLE, nodes=[parent, child | {"translation": [1, 0, 0]}]))
    np.testing.assert_allclose(shape.vertices / 1000, [(6, 6, 7), (6, 10, 7), (3, 6, 7)])


def test_a_gltf_skin_follows_its_joints_and_not_its_node(read):
    joints, weights = np.zeros((3, 4), "<u4"), np.tile(np.float32([1, 0, 0, 0]), (3, 1))
    inverse = np.diag(np.float32([4, 4, 4, 1])).reshape(1, 16)
    attributes = {"POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3}
    document = gltf(
        *TRIANGLE,
        arrays=[joints, weights, inverse],
        meshes=[{"primitives": [{"attributes": attributes}]}],
        nodes=[
            {"children": [1, 2], "scale": [0.5] * 3},
            {"mesh": 0, "skin": 0, "scale": [9] * 3},
            {},
        ],
        skins=[{"joints": [2], "inverseBindMatrices": 4}],
    )
    assert read("gltf", document).extents.tolist() == [4000, 6000, 0]


@pytest.mark.parametrize("changes", [{"scenes": []}, {"scenes": [], "nodes": []}])
def test_gltf_without_a_scene(read, changes):
    assert read("gltf", gltf(*TRIANGLE, **changes)).area == 3e6


def test_gltf_indices_written_as_floats(read):
    assert read("gltf", json.dumps(json.loads(gltf(*TRIANGLE), parse_int=float))).area == 3e6


def test_gltf_points_count_only_without_a_surface(read):
    points, triangles = ({"attributes": {"POSITION": 0}, "mode": mode} for mode in (0, 4))
    assert read("gltf", gltf(*TRIANGLE, meshes=[{"primitives": [points]}])).kind == "points"
    both = read("gltf", gltf(*TRIANGLE, meshes=[{"primitives": [points, triangles]}]))
    assert (both.kind, len(both.vertices)) == ("mesh", 3)


def test_gltf_refusals(read):
    with pytest.raises(ReadError, match="contains itself"):
        read("gltf", gltf(*TRIANGLE, nodes=[{"mesh": 0, "children": [0]}]))
    with pytest.raises(ReadError, match=r"glTF 1\.0"):
        read("gltf", gltf(*TRIANGLE, meshes={"a": {}}))
    document = json.loads(gltf(*TRIANGLE))
    del document["accessors"][0]["bufferView"]
    with pytest.raises(ReadError, match="extension"):
        read("gltf", json.dumps(document))


def test_a_plate_of_25_costs_25(read):
    link = 'p:path="/3D/Objects/%E6%94%AF.model"'
    objects = "".join(
        f'<object id="{n}"><components><component objectid="1" {link}/></components></object>'
        for n in range(2, 27)
    )
    at = "1 0 0 0 1 0 0 0 1 {} 0 0".format
    items = "".join(f'<item objectid="{n}" transform="{at(10 * n)}"/>' for n in range(2, 27))
    links = (
        '<Relationships><Relationship Type="x/3dmodel" Target="/3d/3DModel.model"/></Relationships>'
    )
    files = {"3D/Objects/支.model": threemf_model(OBJECT, ""), "_rels/.rels": links}
    shape = read("3mf", zipped(files | {ROOT: threemf_model(objects, items)}))
    assert (len(shape.faces), shape.extents.tolist()) == (25, [242, 3, 0])


@pytest.mark.parametrize(
    "model",
    [
        threemf_model(OBJECT, ""),
        threemf_model(OBJECT).replace('"', "'"),
        threemf_model(OBJECT).replace("</", "<\0").replace("<", "<c:").replace("<c:\0", "</c:"),
        threemf_model(OBJECT).replace('x="2" y="0" z="0"/>', 'z = "0" x=" 2,0"\ny="0"></vertex>'),
        threemf_model(OBJECT).replace("<triangle ", '<triangle paint_color="8 v1=9" pid="3" '),
        threemf_model(OBJECT).replace("<vertices>", '<vertices><!-- <vertex x="9"/> -->'),
        threemf_model(OBJECT).replace('id="1">', 'id="1" name="nut & bolt \x02">', 1),
    ],
)
def test_3mf_however_its_xml_is_written(read, model):
    assert read("3mf", zipped({ROOT: model})).vertices.tolist() == np.array(CORNERS).tolist()


def test_3mf_supports_and_cura_modifiers_are_not_shape(read):
    infill = '<metadatagroup><metadata name="cura:infill_mesh">True</metadata></metadatagroup>'
    support = threemf_object(LARGER, [(0, 1, 2)], 3).replace('id="3"', 'id="3" type="support"')
    objects = OBJECT + threemf_object(LARGER, [(0, 1, 2)], 2, infill) + support
    items = "".join(f'<item objectid="{n}"/>' for n in (1, 2, 3))
    assert read("3mf", zipped({ROOT: threemf_model(objects, items)})).area == 3


def test_a_bambu_mesh_can_be_a_part_and_a_negative_part(read):
    uses = '<component objectid="1" transform="9 0 0 0 9 0 0 0 9 0 0 0"/><component objectid="1"/>'
    model = threemf_model(f'{OBJECT}<object id="2"><components>{uses}</components></object>', "")
    parts = '<part id="1" subtype="negative_part"/><part id="1" subtype="normal_part"/>'
    settings = f'<config><object id="2">{parts}</object></config>'
    assert read("3mf", zipped({ROOT: model, "Metadata/model_settings.config": settings})).area == 3


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (threemf_model(OBJECT.replace("</mesh>", "<b:beamlattice/></mesh>")), "beam lattice"),
        (threemf_model('<object id="1"><bo:booleanshape/></object>'), "extension"),
        (threemf_model(OBJECT.replace('y="3"', "")), "lacks a number"),
        (threemf_model(OBJECT, '<item objectid="1" p:path="/../../x.model"/>'), "is missing"),
        ('<!DOCTYPE m [<!ENTITY a SYSTEM "a.txt">]>' + threemf_model(OBJECT), "entities"),
    ],
)
def test_3mf_refusals(read, model, cause):
    with pytest.raises(ReadError, match=cause):
        read("3mf", zipped({ROOT: model}))


def test_dae_transforms_apply_in_order(read):
    steps = "<translate>1 0 0</translate><rotate>0 0 2 90</rotate><scale>2 1 1</scale>"
    matrix = "<matrix>1 0 0 5 0 1 0 6 0 0 1 7 0 0 0 1</matrix>"
    shape = read("dae", dae(*TRIANGLE, f"<node>{matrix}<node>{steps}{USE}</node></node>"))
    np.testing.assert_allclose(shape.vertices, [(6, 6, 7), (6, 10, 7), (3, 6, 7)])


def test_dae_lookat_points_minus_z_at_the_target(read):
    shape = read("dae", dae(*TRIANGLE, f"<node><lookat>5 0 0 0 0 0 0 1 0</lookat>{USE}</node>"))
    np.testing.assert_allclose(shape.vertices, [(5, 0, 0), (5, 0, -2), (5, 3, 0)])


def test_dae_skew_slides_along_its_second_axis(read):
    shape = read("dae", dae(*TRIANGLE, nodes=f"<node><skew>45 0 1 0 1 0 0</skew>{USE}</node>"))
    np.testing.assert_allclose(shape.vertices, [(0, 0, 0), (2, 0, 0), (3, 3, 0)])


def test_dae_names_and_numbers_as_xml_writers_leave_them(read):
    text = dae(*TRIANGLE, nodes=f'<node name="<auto>&nbsp;">{USE}</node>')
    text = text.replace("<p>", "<p>&#xD;&#10;").replace("<float_array>", "<float_array><![CDATA[")
    assert read("dae", text.replace("</float_array>", "]]></float_array>")).area == 3


def test_a_dae_skin_takes_its_bind_shape(read):
    bind = "<bind_shape_matrix>2 0 0 0 0 2 0 0 0 0 2 0 0 0 0 1</bind_shape_matrix>"
    controller = f'<controller id="c"><skin source="#g">{bind}</skin></controller>'
    nodes = '<node id="g"><instance_controller url="#c"/></node>'
    assert read("dae", dae(*TRIANGLE, nodes, more=controller)).area == 12


@pytest.mark.parametrize(
    ("surface", "area"),
    [
        (f"<polygons>{INPUT}<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons>", 12),
        (f"<polygons>{INPUT}<p>0 1 2 3</p><p>4 5 6</p></polygons>", 18),
        (f"<tristrips>{INPUT}<p>0 1 3 2</p></tristrips><lines>{INPUT}<p>4 5</p></lines>", 16),
        (f"<trifans>{INPUT}<p>4 5 6 7</p></trifans><triangles>{INPUT}<p/></triangles>", 4),
    ],
)
def test_dae_surfaces(read, surface, area):
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    assert (
        read("dae", dae([*(4 * square), *(2 * square + (1, 1, 0))], [], surface=surface)).area
        == area
    )


def test_dae_with_text_that_is_not_valid_xml(read):
    notes = "<extra a='Tür & Tor'><![CDATA[<p>unclosed]]></extra>"
    assert read("dae", dae(*TRIANGLE, more=notes).encode("latin-1")).area == 3


def test_dae_does_not_follow_links_to_other_files(read):
    with pytest.raises(ReadError, match="other files"):
        read("dae", dae(*TRIANGLE, f'<node>{USE}<instance_node url="b.dae#n"/></node>'))


@pytest.mark.parametrize(("unit", "scale"), [('unit="inch"', 25.4), ("", 10)])
def test_a_3mf_part_has_its_own_unit_or_the_roots(read, unit, scale):
    item = '<item objectid="1" p:path="/3D/part.model" transform="1 0 0 0 1 0 0 0 1 2 0 0"/>'
    root = threemf_model("", item).replace("<model", '<model unit="centimeter"')
    part = threemf_model(OBJECT, "").replace("<model", f"<model {unit}")
    links = f'<Relationships><Relationship Type="x/3dmodel" Target="/{ROOT}"/></Relationships>'
    shape = read("3mf", zipped({ROOT: root, "3D/part.model": part, "_rels/.rels": links}))
    np.testing.assert_allclose(shape.vertices, np.array(CORNERS) * scale + (20, 0, 0))
