import numpy as np
import pytest

from shapesearch_gui.errors import ReadError
from tests.geometry.readers.fbx_writers import as_binary, as_text, tree
from tests.geometry.readers.writers import CORNERS, TRIANGLE

QUARTER = {"Lcl Rotation": (0, 0, 90)}
VERSION_6 = """; FBX 6.1.0 project file {
FBXHeaderExtension:  {
}
Objects:  {
  Model: "Model::T\xfcr", "Mesh" {
    Properties60:  {
      Property: "Lcl Scaling", "Lcl Scaling", "A+",2.0,1.0,1.0
    }
    Shading: Y
    Vertices: 0,0,0,2.0e0,0,0
      ,0,3,
      0
    PolygonVertexIndex: 0,1,-3,0,-2
    Edges: 0,1
  }
  GlobalSettings:  {
    Properties60:  {
      Property: "UnitScaleFactor", "double", "",2.54
    }
  }
}
Connections:  {
  Connect: "OO", "Model::T\xfcr", "Model::Scene"
}
"""


def test_version_6_with_a_loose_edge_and_a_name_in_an_old_encoding(read):
    shape = read("fbx", VERSION_6.encode("latin-1"))
    assert (shape.unit, len(shape.faces)) == ("mm", 1)
    assert shape.extents / 25.4 == pytest.approx([4, 3, 0])


@pytest.mark.parametrize(
    ("properties", "corner"),
    [
        ({"Lcl Translation": (1, 1, 1), "Lcl Scaling": (2, 1, 1)} | QUARTER, (1, 5, 1)),
        ({"RotationPivot": (1, 0, 0), "RotationOffset": (0, 0, 1)} | QUARTER, (1, 1, 1)),
        ({"ScalingPivot": (1, 0, 0), "Lcl Scaling": (3, 1, 1)}, (4, 0, 0)),
        ({"Lcl Rotation": (90, 0, 90)}, (0, 2, 0)),
        ({"Lcl Rotation": (90, 0, 90), "RotationOrder": 5}, (0, 0, 2)),
        ({"PreRotation": (90, 0, 0)} | QUARTER, (0, 0, 2)),
        ({"PreRotation": (90, 0, 0), "RotationActive": 0} | QUARTER, (0, 2, 0)),
        ({"PostRotation": (0, 0, 90)}, (0, -2, 0)),
        ({"GeometricTranslation": (1, 0, 0), "GeometricScaling": (2, 1, 1)} | QUARTER, (0, 5, 0)),
    ],
)
def test_where_a_node_puts_the_corner_at_x_2(read, properties, corner):
    shape = read("fbx", as_binary(tree(*TRIANGLE, [("a", 0, properties)], centimetres=0.1)))
    np.testing.assert_allclose(shape.vertices[1], corner, atol=1e-9)


@pytest.mark.parametrize(("inheritance", "y"), [(0, 10), (1, 6), (2, 2)])
def test_how_a_child_inherits_scale_but_no_geometric_transform(read, inheritance, y):
    parent = {"Lcl Scaling": (5, 3, 1), "GeometricTranslation": (0, 0, 9)}
    nodes = [("a", 0, parent), ("b", 2, QUARTER | {"InheritType": inheritance})]
    vertices = read("fbx", as_text(tree(*TRIANGLE, nodes, centimetres=0.1))).vertices
    np.testing.assert_allclose(vertices[vertices[:, 2] == 0][1], (0, y, 0), atol=1e-9)


@pytest.mark.parametrize("names", [("a_LOD0", "a_LOD1", "UCX_a"), ("a_LOD1",)])
def test_collision_hulls_and_coarser_levels_are_not_shape(read, names):
    assert read("fbx", as_binary(tree(*TRIANGLE, [(name, 0, {}) for name in names]))).area == 300


def test_refusals(read):
    for content, cause in [
        (as_text(tree(*TRIANGLE))[:-9], "cut short"),
        (as_text(tree(*TRIANGLE)[:3]), "cut short"),
        (as_text(tree(CORNERS, [(0, 1)])), "no triangles"),
        ("a list of parts", "not FBX"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read("fbx", content)


def with_objects(objects, links, nodes=(("part", 0, {}),)):
    """The triangle's tree, in millimetres, with more objects and (kind, child, parent) links."""
    records = tree(*TRIANGLE, nodes, centimetres=0.1)
    records[2][2].extend(objects)
    records[3][2].extend(("C", list(link), []) for link in links)
    return records


def test_big_endian(read):
    assert read("fbx", as_binary(tree(*TRIANGLE), ">")).area == 300


def test_names_the_real_cause_for_old_files_and_nurbs(read):
    old = as_binary(tree(*TRIANGLE))
    patch = with_objects([("Model", [9, "Model::hull", "NurbsSurface"], [])], [("OO", 9, 0)])
    for content, cause in [
        (old[:23] + (3000).to_bytes(4, "little") + old[27:], "FBX 5 or older"),
        ("; FBX 5.0.0 project file\nModel: {", "FBX 5 or older"),
        (as_text(patch), "NURBS"),
    ]:
        with pytest.raises(ReadError, match=cause):
            read("fbx", content)


def test_a_hidden_parent_or_layer_hides_a_mesh(read):
    nodes = [("shown", 0, {}), ("hidden", 0, {"Visibility": 0}), ("child", 3, {}), ("low", 0, {})]
    show = [("Properties70", [], [("P", ["Show", "", "", "", 0], [])])]
    layer = ("CollectionExclusive", [9, "DisplayLayer::a", "DisplayLayer"], show)
    assert read("fbx", as_binary(with_objects([layer], [("OO", 5, 9)], nodes))).area == 3


def test_a_blend_shape_that_is_half_on(read):
    offsets = [("Indexes", [np.int32([1])], []), ("Vertices", [np.array([4.0, 0, 0])], [])]
    objects = [
        ("Deformer", [7, "Deformer::", "BlendShape"], []),
        ("Deformer", [8, "SubDeformer::", "BlendShapeChannel"], [("DeformPercent", [50.0], [])]),
        ("Geometry", [9, "Geometry::", "Shape"], offsets),
    ]
    links = [("OO", 7, 1), ("OO", 8, 7), ("OO", 9, 8)]
    assert read("fbx", as_binary(with_objects(objects, links))).extents == pytest.approx([4, 3, 0])


@pytest.mark.parametrize("write", [as_text, as_binary])
def test_copies_of_a_mesh_are_one_part_with_their_own_materials(read_model, write):
    red = [("Properties70", [], [("P", ["DiffuseColor", "", "", "A", 1.0, 0.0, 0.0], [])])]
    objects = [
        ("Material", [7, "Material::red", ""], red),
        ("Material", [8, "Material::wood", ""], []),
        ("Texture", [9, "Texture::", ""], [("RelativeFilename", ["C:\\me\\wood.png"], [])]),
    ]
    links = [("OO", 7, 2), ("OO", 8, 3), ("OP", 9, 8, "DiffuseColor")]
    records = with_objects(objects, links, [("peg", 0, {}), ("peg", 0, QUARTER)])
    layer = [("MappingInformationType", ["ByPolygonVertex"], []), ("UV", [np.arange(4.0)], [])]
    layer.append(("UVIndex", [np.int32([1, 0, 1])], []))
    records[2][2][0][2].append(("LayerElementUV", [0], layer))
    (part,) = read_model("fbx", write(records), {"wood.png": b"image"}).parts
    plain, textured = sorted((at.colours for at in part.placements), key=lambda c: len(c.textures))
    assert (part.name, plain.corners[0, 0].tolist()) == ("peg", [255, 0, 0, 255])
    assert textured.textures[0].data == b"image"
    assert textured.uv.tolist() == [[[2, 3], [0, 1], [2, 3]]]
