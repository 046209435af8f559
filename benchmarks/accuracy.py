"""Retrieval accuracy through a real library, and how surely a copy finds its original.

    python benchmarks/accuracy.py DATA/psb --pose random --copies 300

Each model of the set's test part is searched for among the others. With `--copies`, that many
are also saved again, randomly turned or slightly altered, and searched for from outside.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from shapesearch_gui import Library, load
from shapesearch_gui.geometry.signature import same, signature
from shapesearch_gui.training.data.dataset import read_dataset
from shapesearch_gui.training.metrics import from_rankings

Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]  # of vertices


def altered(vertices: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Stretched by up to 3% along each axis, and warped by 0.3% of its size."""
    size = np.ptp(vertices, axis=0).max()
    waves = np.sin(vertices[:, [1, 2, 0]] * 6 / size + random.uniform(0, 6, 3))
    return (vertices + 0.003 * size * waves) * random.uniform(0.97, 1.03, 3)


POSES: dict[str, Change] = {
    "stored": lambda vertices, random: vertices,
    "mixed-up": lambda v, random: v[:, [0, 2, 1]] * (1, -1, 1) if random.integers(2) else v,
    "random": lambda v, random: Rotation.from_quat(random.normal(size=4)).apply(v),
}


def save(source: str | Path, change: Change, target: Path, random: np.random.Generator) -> Path:
    """With its faces in another order, so that no sampled point is shared with the source."""
    shape = load(source)
    vertices, faces = change(shape.vertices, random), random.permutation(shape.faces)
    mesh = trimesh.Trimesh(vertices, faces, process=False) if len(faces) else None
    (trimesh.PointCloud(vertices) if mesh is None else mesh).export(target)
    return target


def report_retrieval(library: Library, files: list[Path], labels: np.ndarray, method: str) -> None:
    for rerank in (True, False):
        found = (library.search(f, len(files), method=method, rerank=rerank).hits for f in files)
        rankings = ([int(hit.entry.path.stem) for hit in hits] for hits in found)
        scores = from_rankings(rankings, labels, np.arange(len(files))).summary()
        print(f"{method:8} {'re-ranked' if rerank else 'plain':9}", scores, flush=True)


def report_copies(library: Library, files: list[Path], scratch: Path, count: int) -> None:
    """Public sets repeat some models, so finding such a twin of the original counts too."""
    random = np.random.default_rng(1)
    chosen = random.permutation(len(files))[:count]
    for name, change in (("turned", POSES["random"]), ("altered", altered)):
        right = 0
        for i in chosen:
            copy = save(files[i], change, scratch / f"{name}{i}.ply", random)
            first = library.search(copy, 1).hits[0].entry.path
            right += bool(same(signature(load(first)), signature(load(files[i]))))
        print(f"{name} copies that find their original first: {right} of {len(chosen)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--part", choices=("train", "test"), default="test")
    parser.add_argument("--pose", choices=POSES, default="stored")
    parser.add_argument("--weights", default="default")
    parser.add_argument("--copies", type=int, default=0)
    args = parser.parse_args()
    examples = [example for example in read_dataset(args.dataset) if example.part == args.part]
    random = np.random.default_rng(0)
    examples = [examples[i] for i in random.permutation(len(examples))]
    labels = np.unique([example.label for example in examples], return_inverse=True)[1]
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library")) as library:
        (models := Path(scratch, "models")).mkdir()
        files = [
            save(e.path, POSES[args.pose], models / f"{i}.ply", random)
            for i, e in enumerate(examples)
        ]
        library.index(models, weights=args.weights)
        for method in ("combined", *library.weights().methods):
            report_retrieval(library, files, labels, method)
        if args.copies:
            report_copies(library, files, Path(scratch), args.copies)


if __name__ == "__main__":
    main()
