"""Every reader returns what was written, and survives damage with a valid shape or a refusal."""

import io
import json
import zipfile
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import tokens
from tests.geometry.readers import writers
from tests.geometry.readers.damage import JUNK, damage, valid_or_refused
from tests.geometry.readers.fbx_writers import as_binary, as_text, tree
from tests.geometry.readers.writers import ORDINARY, SEEDED

pytestmark = pytest.mark.filterwarnings("error")

# The suffix, the writer, whether it holds polygons, and the millimetres in its unit
FORMATS = {
    "stl_text": ("stl", writers.stl_text, True, 1),
    "stl_binary": ("stl", writers.stl_binary, False, 1),
    "obj": ("obj", writers.obj, True, 1),
    "off": ("off", writers.off, True, 1),
    "ply_text": ("ply", writers.ply_text, True, 1),
    "ply_little": ("ply", writers.ply_binary, True, 1),
    "ply_big": ("ply", partial(writers.ply_binary, order=">"), True, 1),
    "gltf": ("gltf", writers.gltf, False, 1000),
    "3mf": ("3mf", writers.threemf, False, 1),
    "dae": ("dae", writers.dae, True, 1),
    "fbx_text": ("fbx", lambda *mesh: as_text(tree(*mesh)), True, 10),
    "fbx_binary": ("fbx", lambda *mesh: as_binary(tree(*mesh)), True, 10),
}
SEEDS = st.integers(0, 2**32)


def stars(rng, polygons):
    """Flat polygons, most of them concave, turned at random, and their area."""
    vertices, faces, area = [], [], 0
    for size in rng.integers(3, 20 if polygons else 4, rng.integers(1, 5)):
        angles = (np.arange(size) + rng.uniform(0, 0.4, size)) * 2 * np.pi / size
        x, y = rng.uniform(1, 9, size) * [np.cos(angles), np.sin(angles)]
        area += (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
        plane = np.linalg.qr(rng.normal(size=(3, 3)))[0][:2]
        faces.append(list(range(len(vertices), len(vertices) + size))[:: rng.choice([1, -1])])
        vertices += (np.column_stack([x, y]) @ plane + rng.normal(size=3)).tolist()
    return vertices, faces, area


@pytest.mark.parametrize("name", FORMATS)
@SEEDED
@given(seed=SEEDS)
def test_returns_what_was_written(read, name, seed):
    suffix, write, polygons, unit = FORMATS[name]
    vertices, faces, area = stars(np.random.default_rng(seed), polygons)
    shape = read(suffix, write(vertices, faces))
    assert shape.area / unit**2 == pytest.approx(area, rel=1e-5)
    assert shape.extents / unit == pytest.approx(np.ptp(vertices, axis=0), abs=1e-5)


@SEEDED
@given(seed=SEEDS, separator=st.sampled_from([" ", "\t", ",", ", ", ";"]), extra=st.integers(0, 4))
def test_a_cloud_returns_what_was_written(read, seed, separator, extra):
    table = np.random.default_rng(seed).normal(size=(9, 3 + extra)) * 50
    text = "\n".join(separator.join(map(str, row)) for row in table.tolist())
    np.testing.assert_allclose(read("xyz", text).vertices, table[:, :3], rtol=1e-14)


@SEEDED
@given(st.lists(st.floats(-1e200, 1e200)), st.sampled_from(["", "e", "+.3f", ".25E", "g"]))
def test_numbers_read_as_python_reads_them(values, style):
    texts = [format(value, style) for value in values]
    expected = [float(text) for text in texts]
    np.testing.assert_allclose(tokens.numbers(" ".join(texts)), expected, 1e-15, 1e-280)


@pytest.mark.parametrize("kind", ["stl_", "obj_", "off_", "ply_", "gltf_", "3mf_", "dae_"])
@SEEDED
@given(seed=SEEDS)
def test_damaged_bytes(read, kind, seed):
    rng = np.random.default_rng(seed)
    for path in rng.choice(sorted(ORDINARY.glob(f"{kind}*")), 5):
        valid_or_refused(read, path.suffix[1:], damage(rng, path.read_bytes()))


@pytest.mark.parametrize("name", ["ply_big", "fbx_text", "fbx_binary"])
@SEEDED
@given(seed=SEEDS)
def test_damaged_polygons(read, name, seed):
    rng = np.random.default_rng(seed)
    suffix, write, *_ = FORMATS[name]
    content = write(*stars(rng, polygons=True)[:2])
    content = content.encode() if isinstance(content, str) else content
    for _ in range(5):
        valid_or_refused(read, suffix, damage(rng, content))


@SEEDED
@given(seed=SEEDS)
def test_damaged_xml_in_a_sound_3mf(read, seed):
    rng = np.random.default_rng(seed)
    with zipfile.ZipFile(io.BytesIO(rng.choice(sorted(ORDINARY.glob("3mf*"))).read_bytes())) as z:
        files = {name: z.read(name) for name in z.namelist()}
    for name in files:
        valid_or_refused(read, "3mf", writers.zipped(files | {name: damage(rng, files[name])}))


@SEEDED
@given(seed=SEEDS)
def test_wrong_values_in_sound_gltf_json(read, seed):
    rng = np.random.default_rng(seed)
    values = [None, -1, 0, 1, 2, 3, 2**40, 0.5, 1e300, "x", [], [0], {}, True]
    for path in rng.choice(sorted(ORDINARY.glob("gltf*.glb")), 5):
        data = path.read_bytes()
        end = 20 + int.from_bytes(data[12:16], "little")
        document = json.loads(data[20:end])
        places = [(document, key) for key in document]
        for owner, key in places:
            if isinstance(inner := owner[key], dict | list):
                places += [
                    (inner, k) for k in (inner if isinstance(inner, dict) else range(len(inner)))
                ]
        owner, key = places[rng.integers(len(places))]
        owner[key] = values[rng.integers(len(values))]
        text = json.dumps(document).encode()
        header = data[:12] + len(text).to_bytes(4, "little") + b"JSON"
        valid_or_refused(read, "glb", header + text + data[end:])


@SEEDED
@given(st.lists(st.sampled_from([*JUNK, b" ", b"1 2 3\n", b"4,5,6.5\n", b"x;y;z\n", b'"', b"#"])))
def test_damaged_clouds(read, pieces):
    valid_or_refused(read, "xyz", b"".join(pieces))


@pytest.mark.parametrize("name", ["stl_binary", "ply_little", "gltf", "3mf", "dae", "fbx_binary"])
def test_every_cut_is_noticed(read, name):
    suffix, write, polygons, _ = FORMATS[name]
    content = write(*stars(np.random.default_rng(1), polygons)[:2])
    for end in range(90, len(content) - 14, 7):
        with pytest.raises(ReadError, match="cut short"):
            read(suffix, content[:end])
