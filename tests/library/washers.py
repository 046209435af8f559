"""A family of washers in many sizes, among a few other models."""

import shutil

import trimesh
from trimesh import creation

from tests.library.assemblies import bolt, turned

BORES = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 30)


def washer(bore, thickness=0.2, sections=24):
    """Twice as wide as its bore. `thickness` is a share of the bore."""
    return creation.annulus(bore / 2, bore, thickness * bore, sections=sections)


def write_washers(folder):
    """The M8 has a copy, and is the one whose proportions are least like `washer`'s."""
    for name in ("washers", "other", "backup"):
        (folder / name).mkdir(parents=True)
    for at, bore in enumerate(BORES):
        thickness = 0.21 if bore == 8 else 0.202 + at / 4000
        washer(bore, thickness).export(folder / f"washers/ISO7091_CLASS_C_M{bore}FlatWasher.stl")
    shutil.copy(folder / "washers/ISO7091_CLASS_C_M8FlatWasher.stl", folder / "backup/spare.stl")
    turned(bolt(), 1).export(folder / "other/tilted.stl")
    creation.cone(8, 40, 20).export(folder / "other/cone.stl")
    trimesh.PointCloud(creation.icosphere(2, 30).vertices).export(folder / "other/cloud.ply")
    creation.box((100, 100, 100)).export(folder / "other/crate.stl")
    creation.box((200, 200, 20)).export(folder / "other/slab.stl")
    return folder
