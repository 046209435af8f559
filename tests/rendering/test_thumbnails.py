"""Thumbnails in colour and in clay, smooth normals, and the sheet of a project's parts."""

import io
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy import ndimage

from shapesearch_gui.geometry.colours import Colours, Texture
from shapesearch_gui.geometry.parts import Model, Part, Placement
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.normals import corner_normals
from shapesearch_gui.rendering.thumbnails import thumbnail, thumbnails

RED, BLUE = (220, 20, 20, 255), (20, 20, 220, 255)


def shape_of(mesh, rgba=None):
    """`rgba` is one colour, or one for each face."""
    shape = Shape(np.array(mesh.vertices), np.array(mesh.faces, np.int32))
    if rgba is None:
        return shape
    corners = np.broadcast_to(np.uint8(rgba).reshape(-1, 1, 4), (len(mesh.faces), 3, 4))
    return replace(shape, colours=Colours(corners.copy()))


def box(side=1.0, at=(0, 0, 0)):
    return trimesh.creation.box((side, side, side)).apply_translation(at)


def pixels(file):
    return np.array(Image.open(io.BytesIO(file)).convert("RGBA"), int)


def drawn(shape):
    return pixels(thumbnail(shape, find_pose(shape, "+z")))


def share(picture, channel):
    """Of the model's pixels, those in which this channel stands out."""
    rgb = picture[picture[..., 3] > 100][:, :3]
    return (rgb[:, channel] > np.delete(rgb, channel, 1).max(1) + 40).mean()


def textured(mesh, rows, opaque=False):
    """The texture's first row lies at the top of the mesh."""
    Image.fromarray(np.uint8(rows)[:, None]).save(file := io.BytesIO(), "png")
    shape = shape_of(mesh, (255,) * 4)
    heights = (shape.vertices[shape.faces][..., 2] / shape.extents[2] * 0.98 + 0.5).astype("f4")
    textures, numbers = (Texture(file.getvalue(), opaque),), np.zeros(len(heights), np.int32)
    uv = np.stack([heights * 0, heights], -1)
    return replace(shape, colours=Colours(shape.colours.corners, textures, numbers, uv))


def test_a_coloured_model_also_gets_the_clay_picture_of_its_plain_twin():
    red, plain = shape_of(box(), RED), shape_of(box())
    pose = find_pose(plain, "+z")
    picture, clay = thumbnails(Model(red, ()), (), pose)
    assert share(pixels(picture), 0) > 0.95
    assert thumbnails(Model(plain, ()), (), pose) == (clay, None)


def test_a_texture_is_the_right_way_up():
    picture = drawn(textured(box(), [RED, BLUE]))
    assert share(picture[:100], 0) > 0.9 and share(picture[-40:], 2) > 0.9


def test_a_texture_cuts_holes_unless_its_material_is_opaque():
    rows = [(*RED[:3], 0), BLUE]
    assert share(drawn(textured(box(), rows)), 0) == 0
    assert share(drawn(textured(box(), rows, opaque=True)), 0) > 0.4
    assert (drawn(textured(box(), rows[:1])) == drawn(shape_of(box()))).all()


def test_glass_shows_what_is_inside():
    glass = (255, 255, 255, 20)
    picture = drawn(shape_of(box(2) + box(), [glass] * 12 + [RED] * 12))
    assert 0.15 < share(picture, 0) < 0.5


def test_colours_stay_with_their_faces_when_a_speck_is_left_out():
    ball = trimesh.creation.icosphere(2)
    shape = shape_of(box(0.01, (500, 0, 0)) + ball, [BLUE] * 12 + [RED] * len(ball.faces))
    assert share(drawn(shape), 0) > 0.95 and share(drawn(shape), 2) == 0


def test_a_cloud_has_its_points_colours():
    points = np.array(trimesh.creation.icosphere(4).vertices)
    colours = Colours(np.where(points[:, 2:, None] > 0, np.uint8(RED), np.uint8(BLUE)))
    picture = drawn(Shape(points, colours=colours))
    assert share(picture[:100], 0) > 0.9 and share(picture[-50:], 2) > 0.9


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("ground", [39, 242])  # the grey levels of the two themes' tiles
def test_black_and_white_stand_out_on_both_themes(level, ground):
    picture = drawn(shape_of(box(), (level, level, level, 255)))
    contrast = np.abs(picture[..., 1] - ground) * picture[..., 3] / 255
    rows = picture[..., 3].max(1) == 255
    assert np.median(contrast[rows].max(1)) > 40
    assert np.ptp(picture[128, [80, 200], 1]) > 5  # The two sides differ.


def test_normals_are_smooth_around_a_cylinder_and_sharp_at_its_rims():
    corners = np.array(trimesh.creation.cylinder(1, 2, sections=16).triangles)
    corners[::3] = corners[::3, ::-1]  # neither welded nor wound alike
    vertices = corners.reshape(-1, 3)
    normals = corner_normals(vertices, np.arange(len(vertices)).reshape(-1, 3))
    own = trimesh.triangles.normals(corners)[0]
    caps = np.abs(own[:, 2]) > 0.9
    assert normals[caps] == pytest.approx(own[caps, None].repeat(3, 1), abs=1e-5)
    outwards = np.sign((own * corners.mean(1)).sum(1))[~caps, None, None]
    assert normals[~caps] == pytest.approx(corners[~caps] * (1, 1, 0) * outwards, abs=1e-5)


def project(places, plates):
    matrices = [trimesh.transformations.translation_matrix(at) for at in places]
    parts = tuple(
        Part(str(n), shape_of(box(), RED if n else None), (Placement(matrix, (), plate),))
        for n, (matrix, plate) in enumerate(zip(matrices, plates, strict=True))
    )
    model = Model(shape_of(trimesh.util.concatenate([box(1, at) for at in places])), parts)
    return pixels(thumbnails(model, parts, find_pose(model.shape, "+z"))[0])


@pytest.mark.parametrize("plates", [(0, 1, 2), (None,) * 3])
def test_scattered_parts_are_drawn_large_and_apart(plates):
    picture = project([(0, 0, 0), (20, 0, 0), (0, 20, 0)], plates)
    sizes = np.bincount(ndimage.label(picture[..., 3] > 0)[0].ravel())[1:]
    assert len(sizes) == 3 and sizes.min() > 80**2
    assert share(picture, 0) == pytest.approx(2 / 3, abs=0.05)


def test_an_assembly_is_drawn_whole():
    picture = project([(0, 0, z) for z in range(6)], (None,) * 6)
    assert ndimage.label(picture[..., 3] > 0)[1] == 1
