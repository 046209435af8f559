"""Load time for each format, beside trimesh.

    python benchmarks/loading.py                  # generated files, small and large
    python benchmarks/loading.py FOLDER ...       # the real files under some folders
    python benchmarks/loading.py --alone FOLDER ...   # without trimesh, and also with parts
    python benchmarks/loading.py --scan           # a 1 GB scan of 20 million triangles

Both readers are warm and run in one process, and each file counts with its best processor time.
A file counts only if both read it. trimesh loads no materials, and runs in two ways: as it comes,
which like us drops broken vertices and also welds the rest, and unchecked (`process=False`).
"""

import argparse
import logging
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import SUFFIXES, load, load_model

SIZES = {"small": 3, "large": 7}  # subdivisions of an icosphere: 1,280 and 327,680 triangles
EXPORTS: dict[str, Callable[[Any], bytes | str]] = {
    "binary.stl": lambda mesh: mesh.export(file_type="stl"),
    "text.stl": lambda mesh: mesh.export(file_type="stl_ascii"),
    "text.obj": lambda mesh: mesh.export(file_type="obj"),
    "text.off": lambda mesh: mesh.export(file_type="off"),
    "binary.ply": lambda mesh: mesh.export(file_type="ply"),
    "text.ply": lambda mesh: mesh.export(file_type="ply", encoding="ascii"),
    "text.xyz": lambda mesh: trimesh.PointCloud(mesh.vertices).export(file_type="xyz"),
    "binary.glb": lambda mesh: mesh.export(file_type="glb"),
    "embedded.gltf": lambda mesh: mesh.export(file_type="gltf", embed_buffers=True)["model.gltf"],
    "zipped.3mf": lambda mesh: mesh.export(file_type="3mf"),
    "text.dae": lambda mesh: mesh.export(file_type="dae"),
}


def with_trimesh(path: Path, process: bool = True) -> None:
    if path.suffix.lower() in (".stl", ".ply", ".off", ".xyz"):  # no scene to flatten
        trimesh.load_scene(path, process=process, skip_materials=True)
    else:
        trimesh.load_mesh(path, process=process, skip_materials=True)


READERS: list[Callable[[Path], object]] = [load, with_trimesh, partial(with_trimesh, process=False)]


def best_seconds(read: Callable[[Path], object], path: Path, budget: float) -> float:
    times: list[float] = []
    while sum(times) < budget and len(times) < 50:
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def generated(folder: Path) -> Iterator[tuple[str, Path]]:
    for size, subdivisions in SIZES.items():
        mesh = trimesh.creation.icosphere(subdivisions, radius=50)
        for name, export in EXPORTS.items():
            content, path = export(mesh), folder / f"{size}_{name}"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            if size == "small":  # imports and compiled code
                load(path)
                with_trimesh(path)
            yield f"{name}, {size}", path


def found(folders: list[Path], most: int) -> Iterator[tuple[str, Path]]:
    for folder in folders:
        groups = defaultdict(list)
        for path in sorted(folder.rglob("*")):
            if (suffix := path.suffix.lower()) in SUFFIXES and path.is_file():
                groups[{".stp": ".step"}.get(suffix, suffix)].append(path)
        for suffix, paths in sorted(groups.items()):
            paths = paths[:: -(-len(paths) // most)]
            # Ours imports some libraries only when a file needs them; trimesh has all of its own.
            for read, path in [(with_trimesh, paths[0]), *((load, path) for path in paths)]:
                with suppress(Exception):
                    read(path)
            for path in paths:
                yield f"{folder.name}, {suffix}", path


def compare(files: Iterator[tuple[str, Path]], budget: float) -> None:
    groups = defaultdict(list)
    for label, path in files:
        with suppress(Exception):  # trimesh's errors have no common base
            times = [best_seconds(read, path, budget) for read in READERS]
            groups[label].append([path.stat().st_size, *times])
    print("| Files | MB | Ours, ms | trimesh, ms | Ratio | Unchecked, ms | Ratio | Worst file |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for label, rows in groups.items():
        size, ours, *others = np.sum(rows, axis=0)
        cells = [
            label + f" ({len(rows)})" * (len(rows) > 1),
            f"{size / 1e6:.2f}",
            f"{ours * 1e3:.2f}",
        ]
        cells += [f"{theirs * 1e3:.2f} | {theirs / ours:.1f}" for theirs in others]
        print("|", " | ".join(cells), f"| {min(min(row[2:]) / row[1] for row in rows):.2f} |")


def alone(files: Iterator[tuple[str, Path]], budget: float) -> None:
    groups = defaultdict(list)
    for label, path in files:
        with suppress(ReadError):
            times = [best_seconds(read, path, budget) for read in (load, load_model)]
            groups[label].append([path.stat().st_size, len(load(path).vertices), *times])
    print("| Files | MB | Vertices | Shape, ms | With parts and colours, ms |")
    print("|---|--:|--:|--:|--:|")
    for label, rows in groups.items():
        size, vertices, shape, parts = np.sum(rows, axis=0)
        cells = f"{size / 1e6:.2f} | {vertices:,.0f} | {shape * 1e3:.1f} | {parts * 1e3:.1f}"
        print(f"| {label} ({len(rows)}) | {cells} |")


def written_by_libraries(folder: Path) -> Path:
    """A folder with the large sphere in formats that trimesh does not write."""
    import laspy
    import pye57
    from pxr import Usd, UsdGeom, Vt

    mesh = trimesh.creation.icosphere(SIZES["large"], radius=50)
    (folder := folder / "sphere").mkdir()
    stage = Usd.Stage.CreateInMemory()
    prim = UsdGeom.Mesh.Define(stage, "/sphere")
    prim.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(mesh.vertices))
    prim.CreateFaceVertexCountsAttr([3] * len(mesh.faces))
    prim.CreateFaceVertexIndicesAttr(mesh.faces.ravel().tolist())
    cloud = laspy.create(point_format=0)
    cloud.x, cloud.y, cloud.z = mesh.vertices.T
    for suffix in ("usda", "usdc"):
        stage.Export(str(folder / f"sphere.{suffix}"))
    for suffix in ("las", "laz"):
        cloud.write(folder / f"sphere.{suffix}")
    with pye57.E57(str(folder / "sphere.e57"), "w") as file:
        file.write_scan_raw({f"cartesian{a}": mesh.vertices[:, n] for n, a in enumerate("XYZ")})
    return folder


def scan(folder: Path) -> None:
    import resource  # not on Windows

    path, facets, chunks = folder / "scan.stl", 1_000_000, 20
    records = np.zeros(facets, [("numbers", "<f4", 12), ("attribute", "<u2")])
    records["numbers"] = np.random.default_rng(0).random((facets, 12), np.float32)
    with path.open("wb") as stream:
        stream.write(bytes(80) + (facets * chunks).to_bytes(4, "little"))
        for _ in range(chunks):
            stream.write(records.data)
    start = time.perf_counter()
    shape = load(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    print(f"{len(shape.faces):,} triangles in {seconds:.1f} s, peak memory {peak / 1e9:.1f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description="Load time for each format, beside trimesh.")
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--most", type=int, default=40, help="files of a format in a folder")
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--scan", action="store_true")
    options = parser.parse_args()
    logging.disable(logging.CRITICAL)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        if options.scan:
            scan(Path(scratch))
        elif options.alone:
            folders = [*options.folders, written_by_libraries(Path(scratch))]
            alone(found(folders, options.most), budget=0.02)
        elif options.folders:
            compare(found(options.folders, options.most), budget=0.02)
        else:
            compare(generated(Path(scratch)), budget=0.15)


if __name__ == "__main__":
    main()
