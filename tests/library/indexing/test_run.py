import json
import os
import shutil
import time
import zipfile

import pytest
import trimesh

from shapesearch_gui.errors import Cancelled, LibraryError
from shapesearch_gui.library.records import Filter, IndexReport
from shapesearch_gui.library.store import contents, departures
from tests.library.kit import Watcher, names, python, state


def annoy_folders(library):
    return sorted((library.folder / "annoy").iterdir())


def test_entries_hold_the_files_measures_and_a_thumbnail(library, models):
    entry = library.entry_at(models / "boxes/box0.stl")
    mesh = trimesh.load_mesh(entry.path)
    assert library.count() == 12
    assert (entry.faces, entry.size) == (12, entry.path.stat().st_size)
    assert entry.extents == pytest.approx(mesh.extents)
    assert entry.area == pytest.approx(mesh.area)
    assert library.thumbnail(entry)[8:12] == b"WEBP"


def test_a_second_run_handles_only_what_changed(library, models, open_library, tiny_weights):
    trimesh.creation.icosphere(1).export(models / "ball.stl")
    trimesh.creation.cylinder(1, 5).export(models / "boxes/box1.obj")
    (models / "cones/cone0.stl").rename(models / "boxes/moved.stl")
    (models / "rings/ring0.stl").unlink()
    shutil.copy(models / "rings/ring1.obj", models / "copy.obj")
    os.utime(models / "rings/ring2.ply")

    report = library.index()

    assert report == IndexReport(added=2, changed=1, moved=1, deleted=1, unchanged=9, embedded=2)
    fresh = open_library("fresh")
    fresh.index(models, weights=tiny_weights)
    assert state(library)[:2] == state(fresh)[:2]


def test_an_unchanged_rescan_writes_nothing_and_loads_no_network(library, models):
    (models / "bad.stl").write_text("<html></html>")
    library.index()
    revision = library.revision()
    code = """import sys, shapesearch_gui
with shapesearch_gui.Library(sys.argv[1]) as library:
    print(library.index().unchanged, len(library.search(sys.argv[2]).hits))
print(*{"torch", "onnxruntime", "numba"} & set(sys.modules))"""
    output = python(code, library.folder, models / "boxes/box0.stl").communicate()[0]
    assert output.split() == ["13", "11"]
    assert library.revision() == revision


def test_an_edit_that_keeps_size_and_date_is_seen(library, models):
    file = models / "boxes/box0.stl"
    before = file.stat()
    trimesh.creation.box((1, 2, 3)).export(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert library.index().changed == 1


def test_one_more_file_is_found_without_a_new_annoy_build(library, models):
    built = annoy_folders(library)
    trimesh.creation.box((20, 15, 10)).export(models / "new.stl")
    library.index()
    assert annoy_folders(library) == built
    assert "new.stl" in names(library.search(models / "boxes/box0.stl", 5))
    for side in (11, 12, 13):
        trimesh.creation.box((20, 15, side)).export(models / f"new{side}.stl")
    library.index()
    assert len(annoy_folders(library)) == 1
    assert annoy_folders(library) != built


def test_a_bad_file_is_a_problem_until_it_is_mended(library, models):
    file = models / "boxes/box0.stl"
    whole = file.read_bytes()
    library.add_tag([library.entry_at(file).id], "keep")
    file.write_bytes(b"")
    assert library.index().problems == 1
    assert [(p.path, "empty" in p.reason) for p in library.problems()] == [(file, True)]
    assert library.count() == 11
    assert (library.index().problems, library.index(retry=True).problems) == (0, 1)
    file.write_bytes(whole)
    library.index()
    assert (library.problems(), library.entry_at(file).tags) == ([], ("keep",))


def test_models_in_a_zip_are_indexed_in_place(library, models):
    with zipfile.ZipFile(models / "pack.zip", "w") as pack:
        pack.writestr("inner/ball.stl", trimesh.creation.icosphere(1).export(file_type="stl"))
        pack.writestr("__MACOSX/inner/._ball.stl", "litter")
    (models / "broken.zip").write_bytes(b"PK not really")
    assert library.index().added == 1
    entry = library.entry_at(models / "pack.zip/inner/ball.stl")
    assert entry.size == 84 + 50 * entry.faces
    assert len(library.search(entry.path, 3).hits) == 3
    assert names(library.problems()) == ["broken.zip"]
    assert library.index() == IndexReport(unchanged=14)
    library.remove([entry.id])
    library.index(entry.path)
    assert library.entry_at(entry.path) == entry
    (models / "pack.zip").rename(models / "boxes/pack.zip")
    assert library.index() == IndexReport(moved=1, unchanged=13)
    with library.database.read() as db:
        listed = {os.fsdecode(path) for (path,) in db.execute("SELECT path FROM archives")}
    assert listed == {str(models / "boxes/pack.zip"), str(models / "broken.zip")}


def test_a_gltf_follows_its_bin_file(library, models):
    def export(mesh):
        files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(mesh), merge_buffers=True)
        return files["model.gltf"], json.loads(files["model.gltf"])["buffers"][0]["uri"], files

    text, name, files = export(trimesh.creation.box((1, 2, 3)))
    (models / "part.gltf").write_bytes(text)
    assert library.index().problems == 1
    (models / name).write_bytes(files[name])
    assert library.index().added == 1
    (models / name).write_bytes(export(trimesh.creation.box((1, 2, 2)))[2][name])
    assert library.index().changed == 1


def test_any_file_name_works(library, models):
    odd = ["100%_[a]'b\".stl", "line\nbreak.STL", "Stühle 椅子.stl", os.fsdecode(b"caf\xe9.stl")]
    for name in odd:
        shutil.copy(models / "boxes/box0.stl", models / name)
    assert library.index() == IndexReport(added=4, unchanged=12)
    assert set(names(library.search(models / "boxes/box0.stl", 4))) == set(odd)
    assert library.entry_at(models / odd[3]).name == "caf\ufffd.stl"


def test_exclude_patterns_are_remembered_and_can_be_cleared(library, models):
    library.index(models, exclude=["cones", "*.obj", "boxes/box0.*"])
    kept = ["box2.ply", "box3.off", "ring0.stl", "ring2.ply", "ring3.off"]
    assert names(library.entries()) == kept
    library.index([models, models / "cones"])
    library.index(models / "cones")
    assert names(library.entries()) == kept
    assert library.index(models, exclude=[]).embedded == 0
    assert library.count() == 12


def test_a_path_inside_a_folder_rescans_only_that_part(library, models):
    shutil.rmtree(models / "cones")
    (models / "boxes/box0.stl").unlink()
    assert library.index(models / "boxes") == IndexReport(deleted=1, unchanged=3)
    assert library.index(models / "cones").deleted == 4
    assert [(folder.path, folder.models) for folder in library.folders()] == [(models, 7)]


def test_a_path_that_does_not_exist_adds_nothing(library, models, tmp_path):
    (tmp_path / "more").mkdir()
    for wrong in (tmp_path / "typo", models / "typo"):
        with pytest.raises(LibraryError, match="typo does not exist"):
            library.index([tmp_path / "more", wrong], up="+y")
    assert len(library.folders()) == 1
    assert library.status().next_weights is None


def test_a_folder_reached_by_a_link_is_the_same_folder(library, models, tmp_path):
    (tmp_path / "shortcut").symlink_to(models)
    assert library.index(tmp_path / "shortcut") == IndexReport(unchanged=12)
    assert "box0.stl" not in names(library.search(tmp_path / "shortcut/boxes/box0.stl"))


def test_a_removed_folder_comes_back_with_its_tags(library, models):
    library.add_tag(library.ids(Filter(name="cone")), "pointed")
    library.remove_folder(models / "cones")
    library.index()
    assert library.count() == 8
    assert library.index(models / "cones").added == 4
    library.remove_folder(models)
    assert (library.count(), library.folders(), library.tags()) == (0, [], {})
    assert library.index(models).embedded == 0
    assert library.tags() == {"pointed": 4}


def test_a_file_that_was_added_alone_stays_removed_until_it_is_named(library, models, tmp_path):
    file = shutil.copy(models / "boxes/box0.stl", tmp_path / "alone.stl")
    library.index(file)
    library.remove([library.entry_at(file).id])
    library.index()
    assert library.entry_at(file) is None
    library.index(file)
    assert library.entry_at(file)


def test_files_long_gone_are_forgotten_unless_tagged(library, models, tmp_path, monkeypatch):
    library.add_tag(library.ids(Filter(name="cone0")), "keep")
    (models / "cones").rename(tmp_path / "cones")
    library.index()
    later = time.time() + (departures.KEPT_DAYS + 1) * 86400
    monkeypatch.setattr(departures.time, "time", lambda: later)
    library.index()
    assert library.index(tmp_path / "cones") == IndexReport(added=3, moved=1, embedded=3)
    assert library.tags() == {"keep": 1}


def test_an_edit_leaves_nothing_behind_but_a_swap_costs_nothing(library, models):
    one, other = models / "boxes/box0.stl", models / "cones/cone0.stl"
    box, cone = one.read_bytes(), other.read_bytes()
    one.write_bytes(cone)
    other.write_bytes(box)
    assert library.index() == IndexReport(moved=2, unchanged=10)
    trimesh.creation.icosphere(1).export(one)
    library.index()
    with library.database.read() as db:
        assert db.execute("SELECT count(*) FROM thumbnails").fetchone() == (12,)


def test_a_rescan_of_one_folder_does_not_go_through_the_library(library, models, monkeypatch):
    monkeypatch.delattr(contents, "incomplete")
    trimesh.creation.icosphere(1).export(models / "boxes/ball.stl")
    assert library.index(models / "boxes").added == 1


def test_cancelling_keeps_what_was_done(open_library, models, tiny_weights):
    library = open_library()
    progress = Watcher(lambda w: w.title == "Indexing" and w.done == 3 and w.cancel())
    with pytest.raises(Cancelled):
        library.index(models, weights=tiny_weights, progress=progress)
    assert library.count() == 3
    assert library.index() == IndexReport(added=9, unchanged=3, embedded=9)


def test_nothing_is_written_beside_the_models(open_library, models, tiny_weights):
    def listing():
        return {path: path.stat().st_mtime_ns for path in [models, *models.rglob("*")]}

    before = listing()
    library = open_library()
    library.index(models, weights=tiny_weights)
    library.remove(library.ids())
    assert listing() == before
