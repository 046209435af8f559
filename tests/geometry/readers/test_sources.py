"""Files, archives and the files that a model refers to."""

import base64
import json
import os
import zipfile

import pytest

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load, sources
from tests.geometry.readers.writers import TRIANGLE, gltf, obj, write, zipped

OBJ = obj(*TRIANGLE)
POSITIONS = base64.b64decode(json.loads(gltf(*TRIANGLE))["buffers"][0]["uri"].split(",")[1])


def linked(uri):
    """A glTF whose positions are in another file."""
    document = json.loads(gltf(*TRIANGLE))
    document["buffers"][0]["uri"] = uri
    return json.dumps(document)


def test_members_of_nested_archives(tmp_path):
    litter = dict.fromkeys(["__MACOSX/a.obj", "._a.obj", ".git/b.obj", "notes.txt"], OBJ)
    files = {"x\\A.OBJ": OBJ, "../../up.obj": OBJ, "in.zip": zipped({"d.zip/b.obj": OBJ})}
    pack = write(tmp_path / "folder.zip" / "Pack.ZIP", zipped(files | litter | {"bad.zip": "PK"}))
    bad, *good = sources.members(pack)
    assert [m.path for m in good] == [pack / n for n in ("in.zip/d.zip/b.obj", "up.obj", "x/A.OBJ")]
    for member in good:
        assert (load(member.path).area, member.size) == (3, len(OBJ))
        assert sources.container(member.path) == pack
    with pytest.raises(ReadError, match="cut short"):
        load(bad.path)


@pytest.mark.parametrize(
    ("codec", "folder"),
    [
        ("utf-8", "Tür"),
        ("cp437", "Tür"),
        ("cp850", "Gehäuse für Lüfter, groß/pièce arrière/Träger für Düse, Größe 2"),
        ("cp866", "Корпус/крышка верхняя"),
        ("cp866", "гайка"),
        ("cp1251", "Корпус/крышка верхняя"),
        ("cp852", "łożysko"),
        ("cp1250", "Części/łożysko główne/uchwyt żółty"),
        ("cp865", "Dør/håndtag til køkkenlåge"),
        ("cp932", "モデル/表示ソケット"),
        ("gbk", "打印模型/上盖和底座/电机支架的第二个版本"),
    ],
)
def test_names_in_a_code_page_that_the_archive_does_not_declare(tmp_path, codec, folder):
    raw = folder.encode(codec)
    data = zipped({"?" * len(raw) + "/a.obj": OBJ}).replace(b"?" * len(raw), raw)
    pack = write(tmp_path / "pack.zip", data)
    assert [member.path for member in sources.members(pack)] == [pack / folder / "a.obj"]
    assert load(pack / folder / "a.obj").area == 3


def test_a_replaced_archive_is_read_afresh(tmp_path):
    pack = write(tmp_path / "pack.zip", zipped({"a.obj": OBJ}))
    assert load(pack / "a.obj").area == 3
    write(pack, zipped({"b.obj": OBJ, "c.obj": OBJ}))
    with pytest.raises(ReadError, match="no such file"):
        load(pack / "a.obj")


@pytest.mark.parametrize(
    ("offset", "value", "cause"), [(8, 1, "password"), (10, 98, "compression"), (16, 7, "damaged")]
)
def test_members_that_cannot_be_unpacked(tmp_path, offset, value, cause):
    data = bytearray(zipped({"a.obj": OBJ}, zipfile.ZIP_STORED))
    data[data.index(b"PK\1\2") + offset] = value
    with pytest.raises(ReadError, match=cause):
        load(write(tmp_path / "pack.zip", data) / "a.obj")


def test_paths_that_are_no_model(tmp_path):
    cases = {
        tmp_path / "gone.stl": "does not exist",
        tmp_path: "a folder",
        write(tmp_path / "a.txt", OBJ): "not a kind of file",
        write(tmp_path / "a.BLEND", OBJ): "read Blender files. Export the model as glTF",
        write(tmp_path / "a.prt.12", OBJ): "Creo",
        write(tmp_path / "a.zip", zipped({"a.obj": OBJ})): "Name a model in it",
    }
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.stl")
        cases[tmp_path / "pipe.stl"] = "pipe"
    for path, cause in cases.items():
        with pytest.raises(ReadError, match=cause):
            load(path)


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("./Data\\A.BIN", "data/a.bin"),
        ("C:\\Users\\me\\a.bin", "a.bin"),
        ("100%25.bin", "100%.bin"),
        ("a%20b.bin", "a%20b.bin"),
        ("T%C3%BCr.bin", "Tu\N{COMBINING DIAERESIS}r.bin"),
    ],
)
def test_finds_a_buffer_as_exporters_name_it(tmp_path, uri, name):
    model, buffer = write(tmp_path / "m.gltf", linked(uri)), write(tmp_path / name, POSITIONS)
    assert load(model).area == 3e6
    assert [file.samefile(buffer) for file in sources.companions(model)] == [True]
    pack = write(tmp_path / "pack.zip", zipped({"m.gltf": linked(uri), name: POSITIONS}))
    assert load(pack / "m.gltf").area == 3e6


def test_never_reads_outside_the_folder_or_the_archive(tmp_path):
    outside = write(tmp_path / "a.bin", POSITIONS)
    for uri in ("../a.bin", "x/../../a.bin", "%2E%2E/a.bin", str(outside), outside.as_uri()):
        model = write(tmp_path / "kit" / "m.gltf", linked(uri))
        pack = write(tmp_path / "pack.zip", zipped({"m.gltf": linked(uri)}))
        for path in (model, pack / "m.gltf"):
            with pytest.raises(ReadError, match="outside its folder"):
                load(path)
            assert sources.companions(path) == []
    (tmp_path / "kit" / "link.bin").symlink_to(outside)
    with pytest.raises(ReadError, match=r"link\.bin"):
        load(write(model, linked("link.bin")))


def test_a_buffer_may_lie_anywhere_in_the_same_archive(tmp_path):
    files = {"models/m.gltf": linked("../data/a.bin"), "data/a.bin": POSITIONS}
    assert load(write(tmp_path / "pack.zip", zipped(files)) / "models/m.gltf").area == 3e6


def test_a_broken_buffer_is_named(tmp_path):
    model = write(tmp_path / "m.gltf", linked("a.bin"))
    for content, cause in [(POSITIONS[:9], "cut short"), ("version https://git-lfs", "a Git LFS")]:
        write(tmp_path / "a.bin", content)
        with pytest.raises(ReadError, match=f"a.bin is {cause}"):
            load(model)


def test_the_hash_follows_the_content_wherever_it_lies(tmp_path):
    files = {"m.gltf": linked("a.bin"), "a.bin": POSITIONS}
    model, buffer = (write(tmp_path / name, content) for name, content in files.items())
    before = sources.content_hash(model)
    assert sources.content_hash(write(tmp_path / "p.zip", zipped(files)) / "m.gltf") == before
    write(buffer, POSITIONS[::-1])
    assert sources.content_hash(model) != before
