"""Write the sample models: `python -m scripts.make_samples [FOLDER]`."""

import sys
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import trimesh

from . import FAMILIES

PER_FAMILY = 10
# A style comes again only after this many draws have brought no rarer one.
PATIENCE = 40


def varied(family: str) -> list[trimesh.Trimesh]:
    """A family's samples, spread evenly over its styles."""
    rng = np.random.default_rng(zlib.crc32(family.encode()))
    chosen: dict[str, trimesh.Trimesh] = {}
    styles: Counter[str] = Counter()
    draws = 0
    while len(chosen) < PER_FAMILY:
        mesh = FAMILIES[family](rng)
        style, name = mesh.metadata["style"], mesh.metadata["name"]
        if styles[style] <= draws // PATIENCE and name not in chosen:
            chosen[name] = mesh
            styles[style] += 1
        draws += 1
    return list(chosen.values())


def write_ply(path: Path, vertices: np.ndarray, faces: np.ndarray) -> None:
    """Binary PLY with 16-bit indices, a third smaller than what trimesh writes."""
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar ushort vertex_indices\nend_header\n"
    )
    rows = np.empty(len(faces), [("count", "u1"), ("corners", "<u2", 3)])
    rows["count"], rows["corners"] = 3, faces
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header.encode() + vertices.astype("<f4").tobytes() + rows.tobytes())


def main(folder: Path) -> None:
    # A few models are saved twice, so that the Duplicates page has something to show.
    copies = {
        "brackets": ("in inches", np.eye(3) / 25.4),
        "bolts": ("left-hand thread", np.diag([-1, 1, 1])),
        "mugs": ("turned round", np.diag([-1, -1, 1])),
    }
    for family in FAMILIES:
        meshes = varied(family)
        for mesh in meshes:
            write_ply(folder / family / f"{mesh.metadata['name']}.ply", mesh.vertices, mesh.faces)
        if family in copies:
            (label, change), mesh = copies[family], meshes[0]
            faces = mesh.faces if np.linalg.det(change) > 0 else mesh.faces[:, ::-1]
            path = folder / family / f"{mesh.metadata['name']} {label}.ply"
            write_ply(path, mesh.vertices @ change, faces)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "resources" / "samples")
