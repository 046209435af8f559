import json
import os
import zipfile

import numpy as np
import trimesh

from shapesearch_gui import Filter
from shapesearch_gui.library.store import verdicts
from tests.geometry.alignment.parts import box, changed, chiral, resaved, screw
from tests.geometry.readers.writers import threemf


def painted(colour):
    mesh = chiral()
    mesh.visual.vertex_colors = colour
    return mesh


def test_the_finer_mesh_is_kept_whatever_its_age_or_the_users_choice(shelf):
    shelf.save("coarse.stl", screw(6, 20, 24))
    shelf.save("fine.stl", screw(6, 20, 96))
    shelf.save("ten times.stl", changed(screw(6, 20, 24), 10))
    assert shelf.fates() == {"coarse.stl": "fine.stl", "fine.stl": "", "ten times.stl": ""}
    assert shelf.fates(keep=["coarse.stl"])["fine.stl"] == "has more detail"


def test_colour_variants_are_kept_and_replace_a_plain_export(shelf):
    shelf.save("plain.stl", chiral())
    shelf.save("green.ply", painted((0, 160, 0, 255)))
    shelf.save("green again.ply", painted((0, 160, 0, 255)).apply_translation((5, 0, 0)))
    shelf.save("autumn.ply", painted((220, 120, 0, 255)))
    assert shelf.fates() == {
        "plain.stl": "green.ply",
        "green.ply": "has other colours",
        "green again.ply": "green.ply",
        "autumn.ply": "has other colours",
    }
    assert shelf.fates(keep=["plain.stl"])["green.ply"] == "has colours"
    autumn = shelf.entry("autumn.ply").content
    with shelf.library.database.read() as db:
        assert not verdicts.copy_pairs(db, [autumn])


def test_the_same_bytes_with_other_materials_are_variants(shelf):
    for name, colour in (("green", "0 0.6 0"), ("more green", "0 0.6 0"), ("red", "0.8 0 0")):
        (folder := shelf.folder / name).mkdir()
        mesh = chiral().export(file_type="obj")
        (folder / "a.obj").write_text(f"mtllib a.mtl\nusemtl paint\n{mesh}")
        (folder / "a.mtl").write_text(f"newmtl paint\nKd {colour}\n")
        os.utime(folder / "a.obj", (1e9, 1e9))
    assert list(shelf.fates().values()) == ["has other colours", "green/a.obj", "has other colours"]


def test_what_a_file_holds_beside_its_shape_keeps_it(shelf):
    shelf.save("plain.stl", chiral())
    shelf.save("parts.obj", trimesh.Scene(chiral().split()))
    (shelf.folder / "project.3mf").write_bytes(threemf(chiral().vertices, chiral().faces))
    with zipfile.ZipFile(shelf.folder / "project.3mf", "a") as package:
        package.writestr("Metadata/Slic3r_PE.config", "; layer_height = 0.1")
    shelf.save("still.glb", chiral())
    for name, line in (("named", "usemtl autumn"), ("wired", "l 1 2")):
        (shelf.folder / f"{name}.obj").write_text(f"{line}\n{chiral().export(file_type='obj')}")
    document = json.loads(
        trimesh.Scene(chiral()).export(file_type="gltf", embed_buffers=True)["model.gltf"]
    )
    for name in ("walk", "run"):
        document["animations"] = [{"name": name, "channels": [], "samplers": []}]
        (shelf.folder / f"{name}.gltf").write_text(json.dumps(document))
    assert shelf.fates(keep=["plain.stl"]) == {
        "plain.stl": "",
        "parts.obj": "has separate parts",
        "project.3mf": "has print settings",
        "named.obj": "has materials",
        "wired.obj": "has lines",
        "still.glb": "plain.stl",
        "walk.gltf": "has animation",
        "run.gltf": "has animation",
    }


def test_a_cad_file_is_never_spare_beside_its_export(shelf):
    from OCP.BRepPrimAPI import BRepPrimAPI_MakeBox
    from OCP.BRepTools import BRepTools

    shelf.save("export.stl", box((10, 20, 35)))
    BRepTools.Write_s(BRepPrimAPI_MakeBox(10, 20, 35).Shape(), str(shelf.folder / "part.brep"))
    assert shelf.fates() == {"export.stl": "part.brep", "part.brep": ""}
    assert shelf.fates(keep=["export.stl"])["part.brep"] == "has CAD data"


def test_a_rounded_or_archived_file_is_the_keeper_only_by_choice(shelf):
    exact = resaved(trimesh.creation.torus(8, 2, 20, 12))
    shelf.save("rounded.off", trimesh.Trimesh(np.round(exact.vertices, 2), exact.faces))
    shelf.save("exact.stl", exact)
    with zipfile.ZipFile(shelf.folder / "pack.zip", "w") as archive:
        archive.write(shelf.folder / "exact.stl", "a.stl")
    zipped = "pack.zip/a.stl"
    assert shelf.fates() == {
        "rounded.off": "exact.stl",
        "exact.stl": "",
        zipped: "is in an archive",
    }
    assert shelf.fates(keep=[zipped]) == {"rounded.off": zipped, "exact.stl": zipped, zipped: ""}


def test_filters_choose_among_the_spare_files(shelf):
    shelf.save("a.stl", chiral())
    shelf.save("old/twin.stl", "a.stl")
    shelf.save("old/turned.stl", resaved(chiral()))
    shelf.save("turned.obj", resaved(chiral(), 1))
    shelf.fates()

    def spares(relation=None, **where):
        found = shelf.duplicates.narrow(shelf.found, Filter(**where), relation)
        return sorted(member.entry.name for member in found.spares)

    assert spares("identical") == ["twin.stl"]
    assert spares(name="TURN") == ["turned.obj", "turned.stl"]
    assert spares("same-shape", folder=shelf.folder / "old") == ["turned.stl"]
    assert spares("mirrored") == [] and len(spares()) == 3
