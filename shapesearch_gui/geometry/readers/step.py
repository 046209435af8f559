"""STEP, tessellated by Open CASCADE (through cascadio) and taken over by trimesh."""

import io
import re
from pathlib import Path

import cascadio
import numpy as np
import trimesh

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import references, refusals, scene, sources
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.shape import Shape

# A chord may stray by 1% of its edge's size, so a watch screw and a ship get the same detail.
_TOLERANCES = {"tol_linear": 0.01, "tol_angular": 0.5, "tol_relative": True}
_STRING_OR_COMMENT = re.compile(rb"(?s)'[^']*'|/\*.*?(?:\*/|\Z)")
_NO_SEPARATORS = bytes.maketrans(b"/\\:", b"___")


def read(data: bytes, path: Path) -> Shape:
    data = _checked(data)
    names_files = b"DOCUMENT" in data.upper()
    glb = _with_parts(data, path) if names_files else cascadio.load(data, **_TOLERANCES)
    with refusals.malformed("its STEP data cannot be built"):
        model = (
            trimesh.load_scene(io.BytesIO(glb), "glb", process=False) if glb else trimesh.Scene()
        )
    to_millimetres = np.diag([1000.0, 1000.0, 1000.0, 1.0])
    placed = []
    for node in model.graph.nodes_geometry:
        matrix, name = model.graph[node]
        if isinstance(mesh := model.geometry[name], trimesh.Trimesh):
            part = scene.part(np.asarray(mesh.vertices), np.asarray(mesh.faces))
            placed.append((part, (to_millimetres @ matrix)[None]))
    if not placed:
        raise ReadError("The STEP file holds no surface that can be built.")
    return scene.join(placed)


def _checked(data: bytes) -> bytes:
    data = narrow(data)
    if b"ISO-10303-21" not in data[:65536].upper():
        raise refusals.not_a("STEP")
    end = data.rfind(b"END-ISO-10303-21")
    if end < 0 and not (data.rstrip().endswith(b"ENDSEC;") and data.count(b"ENDSEC;") > 1):
        raise refusals.cut_short()
    return (data if end < 0 else data[:end]) + b"END-ISO-10303-21;\n"


def _with_parts(data: bytes, path: Path) -> bytes:
    """Convert an assembly whose parts may be other files.

    Open CASCADE opens any path that a file names. So it gets copies in a folder of ours, in
    which each part has a new name and no string can spell a path.
    """
    with sources.scratch() as scratch:
        folder, glb = scratch / "parts", scratch / "model.glb"
        folder.mkdir()
        _copy(data, path, folder)
        cascadio.step_to_glb(str(folder / "0.step"), str(glb), **_TOLERANCES)
        return glb.read_bytes() if glb.exists() else b""


def _copy(data: bytes, path: Path, folder: Path) -> None:
    files = [path]
    for number, file in enumerate(files):
        text = _checked(sources.read_bytes(file)) if number else data
        renamed = {}
        for literal, name in references.step_parts(text).items():
            if (part := sources.companion(file, name)) not in files:
                files.append(part)
            renamed[literal] = b"'%d.step'" % files.index(part)
        (folder / f"{number}.step").write_bytes(_without_paths(text, renamed))


def _without_paths(text: bytes, renamed: dict[bytes, bytes]) -> bytes:
    for literal, name in renamed.items():
        text = text.replace(literal, name)
    text = _STRING_OR_COMMENT.sub(lambda match: match[0] * match[0].startswith(b"'"), text)
    return text.translate(_NO_SEPARATORS)
