"""A region of a model as a file, so that it is a query like any other."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.library import paths
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.writing import replace_file

_SOURCE = "source.json"
_KEPT = 200  # regions, for the history
_LONGEST_NAME = 40  # characters of the model's, so that any file system takes the region's


def save_region(model: Path, region: Shape) -> Path:
    """Write it into the cache folder, centred, since the file has single precision."""
    import trimesh

    centre = region.vertices.mean(axis=0)
    vertices, source = region.vertices - centre, json.dumps([str(model), centre.tolist()]).encode()
    if region.kind == "mesh":
        data = trimesh.Trimesh(vertices, region.faces, process=False).export(file_type="ply")
    else:
        data = trimesh.PointCloud(vertices).export(file_type="ply")
    assert isinstance(data, bytes)
    folder = _folder() / hashlib.sha256(source + data).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    name = "".join(c if c.isalnum() or c in " -." else "_" for c in paths.shown(model.stem))
    file = folder / f"Region of {name[:_LONGEST_NAME]}.ply"
    replace_file(folder / _SOURCE, source)
    replace_file(file, data)
    for old in sorted(folder.parent.iterdir(), key=lambda one: one.stat().st_mtime)[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return file


def source_of(file: Path) -> tuple[Path, Motion] | None:
    """If the file is a region: its model, and the motion back to where it lay."""
    if file.parent.parent != _folder() or not (note := file.with_name(_SOURCE)).exists():
        return None
    model, centre = json.loads(note.read_bytes())
    return Path(model), Motion(np.eye(3), np.array(centre))


def _folder() -> Path:
    return cache_folder().absolute() / "regions"
