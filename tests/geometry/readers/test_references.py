"""Materials and textures in other files count for a model's hash and its companions."""

import numpy as np
import pytest

from shapesearch_gui.geometry.readers import load, sources
from tests.geometry.readers import fbx_writers, library_writers
from tests.geometry.readers.writers import TRIANGLE, dae, gltf, write, zipped

OBJ = "mtllib look.mtl\nv 0 0 0\nv 2 0 0\nv 0 3 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"
MTL = "newmtl a\nmap_Kd -s 1 1 1 maps/wood.png\nnewmtl unused\nmap_Kd maps/other.png"
PLY = "ply\nformat ascii 1.0\ncomment TextureFile maps/wood.png\nelement vertex 0\nend_header\n"
DAE_IMAGE = '<image id="i"><init_from>maps/w%6Fod.png</init_from></image>'
VRML = 'Shape { appearance Appearance { texture ImageTexture { url [ "maps/wood.png" ] } } }'
USD = 'def Shader "image" {\nasset inputs:file = @maps/wood.png@\n}'


def fbx(write_as):
    records = fbx_writers.tree(*TRIANGLE)
    texture = ("Texture", [9, "Texture::", ""], [("RelativeFilename", ["maps\\wood.png"], [])])
    next(record for record in records if record[0] == "Objects")[2].append(texture)
    return write_as(records)


MODELS = {
    "obj": lambda: OBJ,
    "gltf": lambda: gltf(*TRIANGLE, images=[{"uri": "maps/wood.png"}]),
    "ply": lambda: PLY,
    "dae": lambda: dae(*TRIANGLE, more=DAE_IMAGE),
    "text.fbx": lambda: fbx(fbx_writers.as_text),
    "fbx": lambda: fbx(fbx_writers.as_binary),
    "3ds": lambda: library_writers.threeds() + b"\x00\xa3\x14\0\0\0maps/wood.png\0",
    "wrl": lambda: library_writers.vrml(VRML),
    "usda": lambda: library_writers.usda(USD),
}


@pytest.mark.parametrize("suffix", MODELS)
def test_a_texture_that_arrives_or_is_edited_changes_only_the_end_of_the_hash(tmp_path, suffix):
    model, texture = write(tmp_path / f"m.{suffix}", MODELS[suffix]()), tmp_path / "maps/wood.png"
    write(tmp_path / "look.mtl", MTL)
    hashes = []
    for content in (None, "oak", "walnut"):
        if content:
            write(texture, content)
        assert texture in sources.companions(model)
        hashes.append(sources.content_hash(model))
    assert len(set(hashes)) == 3
    assert len({digest[: sources.SHAPE_DIGITS] for digest in hashes}) == 1


def test_an_obj_depends_on_its_mtl_and_on_the_textures_that_it_uses(tmp_path):
    model = write(tmp_path / "m.obj", OBJ)
    assert len(sources.content_hash(model)) == sources.SHAPE_DIGITS
    assert sources.companions(model) == [tmp_path / "look.mtl", tmp_path / "m.mtl"]
    files = {"LOOK.MTL": MTL, "maps/wood.png": "oak", "maps/other.png": "pine"}
    used = [write(tmp_path / name, content) for name, content in files.items()][:2]
    (tmp_path / "LOOK.MTL").rename(tmp_path / "look.mtl")
    assert sources.companions(model) == [tmp_path / "look.mtl", used[1]]
    assert load(model, coloured=True).colours.textures[0].data == b"oak"
    pack = write(tmp_path / "pack.zip", zipped({"m.obj": OBJ, **files}))
    assert sources.content_hash(pack / "m.obj") == sources.content_hash(model)


@pytest.mark.parametrize("uri", ["../wood.png", "a\0b.png", "\ud800.png", "x" * 999, ".", 7])
def test_a_texture_that_cannot_be_named_is_passed_over(tmp_path, uri):
    write(tmp_path / "wood.png", "oak")
    model = write(tmp_path / "kit/m.gltf", gltf(*TRIANGLE, images=[{"uri": uri}]))
    assert len(sources.content_hash(model)) == sources.SHAPE_DIGITS
    assert all(file.parent == model.parent for file in sources.companions(model))


def test_the_whole_shape_has_each_copys_colours_row_for_row(read_model):
    primitive = {"attributes": {"POSITION": 0}, "indices": 1}
    text = gltf(
        TRIANGLE[0],
        [(0, 0, 1), (0, 1, 2)],  # The first has no area.
        meshes=[{"primitives": [primitive | {"material": 0}]}, {"primitives": [primitive]}],
        materials=[{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        nodes=[{"mesh": n % 2, "translation": [0, 0, n]} for n in range(3)],
        scenes=[{"nodes": [0, 1, 2]}],
    )
    shape = read_model("gltf", text).shape
    by_height = np.argsort(shape.vertices[shape.faces[:, 0], 2])
    red, none = [255, 0, 0, 255], [0, 0, 0, 0]
    assert shape.colours.corners[by_height, 0].tolist() == [red, none, red]
    assert shape.usual_up == "y"


def test_dracos_16_bit_vertex_colours_keep_their_brightness(read_model):
    import DracoPy

    own = np.full((3, 3), 65535, np.uint16)
    points, faces = np.array(TRIANGLE[0], float), np.array(TRIANGLE[1])
    packed = DracoPy.encode(points, faces, generic_attributes={7: own})
    position = DracoPy.decode(packed).get_attribute_by_type(DracoPy.AttributeType.POSITION)
    ids = {"POSITION": position["unique_id"], "COLOR_0": 7}
    draco = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": ids}}
    text = gltf(
        *TRIANGLE,
        buffers=[{"uri": "packed.bin", "byteLength": len(packed)}],
        bufferViews=[{"buffer": 0, "byteLength": len(packed)}],
        accessors=[
            {"count": 3, "type": "VEC3", "componentType": 5126},
            {"count": 3, "type": "VEC3", "componentType": 5123, "normalized": True},
        ],
        meshes=[
            {"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "extensions": draco}]}
        ],
    )
    assert (read_model("gltf", text, {"packed.bin": packed}).shape.colours.corners == 255).all()
