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
