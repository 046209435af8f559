"""The parts, plates and colours of mesh and scene formats."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from shapesearch_gui.geometry.colours import Texture
from tests.geometry.readers import writers
from tests.geometry.readers.writers import (
    CORNERS,
    TRIANGLE,
    colours_of,
    counts,
    dae,
    gltf,
    threemf_model,
    threemf_object,
    zipped,
)

SQUARE = [*CORNERS, (2, 3, 0)], [(0, 1, 2), (1, 3, 2)]
POINTS = "v 0 0 0\nv 2 0 0\nv 0 3 0\nv 2 3 0\n"
UV = [[0, 0], [1, 0], [0, 1]]


def first_colours(model):
    return model.parts[0].placements[0].colours


def test_a_file_without_structure_is_one_part_named_after_it(read_model):
    model = read_model("stl", writers.stl_text(*TRIANGLE))
    assert (counts(model), model.plates, first_colours(model)) == ({"model": 1}, (), None)


def test_the_solids_of_an_stl(read_model):
    text = "".join(writers.stl_text(*TRIANGLE).replace("part", name) for name in ("lid", "Tür"))
    assert counts(read_model("stl", text)) == {"lid": 1, "Tür": 1}


def test_a_texture_is_decoded_on_demand():
    Image.new("RGB", (3, 2), "red").save(stream := io.BytesIO(), "png")
    assert Texture(stream.getvalue()).pixels.tolist() == [[[255, 0, 0, 255]] * 3] * 2
    assert Texture(stream.getvalue()[:40]).pixels is None


@pytest.mark.parametrize("keyword", ["o", "g"])
def test_obj_parts_and_materials(read_model, keyword):
    body = f"{keyword} lid\nusemtl red\nf 1 1 2\nf 1 2 3\n"
    body += f"{keyword} big box\nusemtl gone\nf 1 2 4 3\nusemtl red\nf 1 2 3"
    model = read_model(
        "obj",
        f"mtllib my colours.mtl\n{POINTS}{body}",
        {"My Colours.mtl": "newmtl red\r\nKd 1 0 0"},
    )
    assert [(part.name, part.shape.area) for part in model.parts] == [("lid", 3), ("big box", 9)]
    opacities = [part.placements[0].colours.corners[:, 0, 3].tolist() for part in model.parts]
    assert (opacities, colours_of(model.parts[1])) == ([[255], [0, 0, 255]], {"#ff0000"})


@pytest.mark.parametrize("face", ["1/3 2/2 3/1", "1/3/1 2/2/1 3/1/1", "-4/-1 -3/-2 -2/-3"])
def test_an_obj_texture(read_model, face):
    text = f"mtllib m/a.mtl\n{POINTS}vt 0 1\nvt 1 0\nvt 0 0\nusemtl wood\nf {face}\n"
    files = {
        "m/a.mtl": "newmtl wood\nKd 0 0 0\nmap_Kd -s 1 1 1 old wood.png",
        "m/old wood.png": "image",
    }
    colours = first_colours(read_model("obj", text, files))
    assert (colours.textures[0].data, colours.uv.tolist()) == (b"image", [UV])
    assert (colours.corners == 255).all()


@pytest.mark.parametrize("reference", ["gone.png", "../secret.png"])
def test_a_texture_that_is_missing_or_outside_the_folder_is_no_error(read_model, reference):
    files = {"model.mtl": f"newmtl a\nKd 0 1 0\nmap_Kd {reference}", "../secret.png": "image"}
    model = read_model("obj", f"{POINTS}vt 0 0\nusemtl a\nf 1/1 2/1 3/1\n", files)
    assert (first_colours(model).textures, colours_of(model.parts[0])) == ((), {"#00ff00"})


def test_obj_vertex_colours(read_model):
    model = read_model("obj", "v 0 0 0 1 0 0\nv 2 0 0 0 1 0\nv 0 3 0 0 0 1\nf 3 2 1\n")
    assert first_colours(model).corners[0, :, :3].tolist() == [
        [0, 0, 255],
        [0, 255, 0],
        [255, 0, 0],
    ]


@pytest.mark.parametrize(
    ("vertex", "face", "rows", "expected"),
    [
        (
            "red green blue",
            "",
            "0 0 0 255 0 0\n2 0 0 255 0 0\n0 3 0 0 0 9\n3 0 1 2",
            {"#ff0000", "#000009"},
        ),
        ("", "red green blue", "0 0 0\n2 0 0\n0 3 0\n3 0 1 2 0 0.2 1", {"#0033ff"}),
        ("s t", "", "0 0 0 0 0\n2 0 0 1 0\n0 3 0 0 1\n3 0 1 2", {"#ffffff"}),
    ],
)
def test_ply_colours(read_model, vertex, face, rows, expected):
    vertex, face = (
        "".join(f"property float {n}\n" for n in names.split())
        for names in (f"x y z {vertex}", face)
    )
    header = (
        f"element vertex 3\n{vertex}element face 1\nproperty list uchar int vertex_indices\n{face}"
    )
    text = f"ply\nformat ascii 1.0\ncomment TextureFile a.png\n{header}end_header\n{rows}\n"
    model = read_model("ply", text, {"a.png": "image"})
    assert colours_of(model.parts[0]) == expected
    assert first_colours(model).uv is None or first_colours(model).uv.tolist() == [UV]


def test_gltf_copies_share_a_part_at_its_true_size(read_model):
    wheels = [{"name": "left", "mesh": 0}, {"name": "right", "mesh": 0, "translation": [5, 0, 0]}]
    gone = {"mesh": 0, "scale": [0, 0, 0]}
    nodes = [{"name": "car", "children": [1, 2, 3], "scale": [2, 2, 2]}, *wheels, gone]
    meshes = [{"name": "wheel", "primitives": [{"attributes": {"POSITION": 0}}]}]
    (part,) = read_model("gltf", gltf(*TRIANGLE, nodes=nodes, meshes=meshes)).parts
    assert (part.name, part.shape.extents.tolist()) == ("wheel", [4000, 6000, 0])
    assert [(at.assemblies, at.matrix[0].tolist()) for at in part.placements] == [
        (("car",), [1, 0, 0, 0]),
        (("car",), [1, 0, 0, 10000]),
    ]


def test_gltf_colours_are_linear_and_its_textures_count_from_the_top(read_model):
    attributes = {"POSITION": 0, "TEXCOORD_0": 2, "COLOR_0": 3}
    base = {"baseColorFactor": [1, 0.5, 0, 1], "baseColorTexture": {"index": 0}}
    text = gltf(
        *TRIANGLE,
        [np.array(UV, "<f4"), np.full((3, 3), 0.5, "<f4")],
        meshes=[{"primitives": [{"attributes": attributes, "material": 0}]}],
        materials=[{"pbrMetallicRoughness": base}],
        textures=[{"source": 0}],
        images=[{"uri": "a%20b.png"}],
    )
    model = read_model("gltf", text, {"a b.png": "image"})
    assert colours_of(model.parts[0]) == {"#bc8900"}
    assert first_colours(model).uv.tolist() == [[[0, 1], [1, 1], [0, 0]]]


def test_a_gltf_node_overrides_its_meshs_morph_weights(read):
    primitive = {"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}
    meshes, nodes = [{"primitives": [primitive], "weights": [1]}], [{"mesh": 0, "weights": [2]}]
    assert read("gltf", gltf(*TRIANGLE, meshes=meshes, nodes=nodes)).extents[0] == 6000


def test_3mf_colours_by_object_and_by_corner(read_model):
    groups = '<basematerials id="8"><base displaycolor="#FF0000"/></basematerials>'
    groups += (
        '<m:colorgroup id="9"><m:color color="#00FF00"/><m:color color="#0000FF80"/></m:colorgroup>'
    )
    source = threemf_object(*SQUARE).replace('id="1"', 'id="1" name="tile" pid="8" pindex="0"')
    source = source.replace('v1="1"', 'v1="1" pid="9" p1="0" p3="1"')
    model = read_model("3mf", zipped({"3D/3dmodel.model": threemf_model(groups + source)}))
    green, blue = [0, 255, 0, 255], [0, 0, 255, 128]
    assert counts(model) == {"tile": 1}
    assert first_colours(model).corners.tolist() == [[[255, 0, 0, 255]] * 3, [green, green, blue]]


def test_a_bambu_project_has_plates_names_and_filaments(read_model):
    def entries(**values):
        return "".join(f'<metadata key="{key}" value="{value}"/>' for key, value in values.items())

    def plate(name, copy):
        instance = f"<model_instance>{entries(object_id=3, instance_id=copy)}</model_instance>"
        return f"<plate>{entries(plater_name=name)}{instance}</plate>"

    components = '<components><component objectid="1"/><component objectid="2"/></components>'
    objects = (
        threemf_object(*TRIANGLE)
        + threemf_object(*SQUARE, 2)
        + f'<object id="3">{components}</object>'
    )
    clip = (
        f'<object id="3">{entries(name="clip")}<part id="2">{entries(extruder=2)}</part></object>'
    )
    plates = plate("Small", 1) + plate("", 0)
    files = {
        "3D/3dmodel.model": threemf_model(objects, '<item objectid="3"/>' * 2),
        "Metadata/model_settings.config": f"<config>{clip}{plates}</config>",
        "Metadata/project_settings.config": json.dumps({"filament_colour": ["#111111", "#222222"]}),
    }
    model = read_model("3mf", zipped(files))
    (part,) = model.parts
    assert (part.name, part.shape.area, colours_of(part)) == ("clip", 9, {"#111111", "#222222"})
    assert [model.plates[at.plate] for at in part.placements] == ["Plate 2", "Small"]


def test_dae_materials_are_bound_for_each_copy(read_model):
    effect = '<effect id="e"><phong><diffuse><color>0 1 0 1</color></diffuse></phong></effect>'
    material = '<material id="m"><instance_effect url="#e"/></material>'
    node = '<node name="peg"><instance_geometry url="#g">{}</instance_geometry></node>'
    hidden = node.replace(
        "</node>", "<extra><technique><visibility>0</visibility></technique></extra></node>"
    )
    nodes = node.format('<instance_material symbol="s" target="#m"/>') + node + hidden
    text = dae(*TRIANGLE, nodes, more=effect + material).replace(
        "<polylist>", '<polylist material="s">'
    )
    (part,) = read_model("dae", text).parts
    assert (part.name, colours_of(part), part.count) == ("peg", {"#00ff00"}, 2)
    assert part.placements[1].colours is None


def test_a_dae_skin_over_a_morph_follows_its_joint(read):
    def source(name, values, tag="float_array"):
        return f'<source id="{name}"><{tag}>{values}</{tag}></source>'

    def link(semantic, name, offset=0):
        return f'<input semantic="{semantic}" source="#{name}" offset="{offset}"/>'

    targets = f"<targets>{link('MORPH_TARGET', 't')}{link('MORPH_WEIGHT', 'half')}</targets>"
    morph = source("t", "g", "IDREF_array") + source("half", 0.5) + targets
    skin = (
        source("j", "bone", "Name_array") + source("i", writers.words(np.eye(4))) + source("one", 1)
    )
    skin += f"<joints>{link('JOINT', 'j')}{link('INV_BIND_MATRIX', 'i')}</joints><vertex_weights>"
    skin += (
        f"{link('JOINT', 'j')}{link('WEIGHT', 'one', 1)}<vcount>1 1 1</vcount><v>0 0 0 0 0 0</v>"
    )
    more = f'<controller id="m"><morph source="#g" method="RELATIVE">{morph}</morph></controller>'
    more += f'<controller id="c"><skin source="#m">{skin}</vertex_weights></skin></controller>'
    nodes = '<node><translate>0 0 7</translate><node sid="bone"/></node>'
    nodes += '<node><instance_controller url="#c"/></node>'
    assert read("dae", dae(*TRIANGLE, nodes, more=more)).vertices.max(axis=0).tolist() == [
        3,
        4.5,
        7,
    ]


@pytest.mark.parametrize(
    ("suffix", "text", "expected"),
    [
        (
            "off",
            "COFF\n3 1 0\n0 0 0 255 0 0 255\n2 0 0 255 0 0 255\n0 3 0 0 0 9 255\n3 0 1 2",
            {"#ff0000", "#000009"},
        ),
        ("off", "OFF\n4 1 0\n0 0 0\n2 0 0\n2 3 0\n0 3 0\n4 0 1 2 3 0 0.2 1", {"#0033ff"}),
        ("off", "OFF\n3 1 0\n0 0 0\n2 0 0\n0 3 0\n3 0 1 2 7", None),
        ("xyz", "0.5 0 0 40 255 0 32 0 0 1\n2 0 0 41 0 255 32 0 1 0", {"#ff0020", "#00ff20"}),
        ("xyz", "0.5 0 0 200 1 2\n2 0 0 90 2 6", None),
    ],
)
def test_off_and_xyz_colours(read_model, suffix, text, expected):
    (part,) = read_model(suffix, text + "\n").parts
    assert (part.shape.colours and colours_of(part)) == expected


@pytest.mark.parametrize(
    ("header", "words", "expected"),
    [
        (b"COLOR=\x11\x22\x33\xff", (31, 0x8000), {"#ff0000", "#112233"}),
        (b"COLOR=\xa0\xa0\xa0\xff", (0x5294, 0x5294), None),
        (b"", (31, 0x8000), None),
    ],
)
def test_stl_colours_count_only_if_declared_and_varied(read_model, header, words, expected):
    data = bytearray(writers.stl_binary(*SQUARE, header=header))
    data[132:134], data[182:184] = (word.to_bytes(2, "little") for word in words)
    (part,) = read_model("stl", bytes(data)).parts
    assert (part.shape.colours and colours_of(part)) == expected
