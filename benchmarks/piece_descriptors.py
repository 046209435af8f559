"""Binary spin images against DLAN's EE-block features, as local features for search with a piece.

    python benchmarks/piece_descriptors.py FOLDER --glob '*/train/*' --models 120 --queries 30

Both describe the same keypoints, at the same radius. A model's vote is the mean of its twelve best
matches, each standardised for the piece's keypoint. Nothing checks that the matches agree, and
nothing is aligned, so this measures the features alone. Prints how often the source is first, and
among the first tenth.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import trimesh
from piece_queries import KINDS

from shapesearch_gui import load
from shapesearch_gui.descriptors.dlan import spheres
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.geometry.pieces import features, layout
from shapesearch_gui.geometry.pieces.keypoints import (
    MOST_SAMPLES,
    Keypoints,
    columns,
    keypoints,
    spread,
)
from shapesearch_gui.geometry.pieces.spin_images import spin_images
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape

RADIUS = 8.0  # cells
SPHERE = 0.45  # the radius that DLAN is told, within the range that it was trained on
Describe = Callable[[np.ndarray, Keypoints, bool], np.ndarray]


def spin(samples: np.ndarray, keys: Keypoints, piece: bool) -> np.ndarray:
    """Rows whose products are the lopsided likeness."""
    bits = np.unpackbits(spin_images(samples, keys, piece).view(np.uint8), axis=1)
    return 5 * bits.astype(np.float32) - 1 if piece else bits.astype(np.float32)


def ee_block(radius: float) -> Describe:
    block = load_network(open_weights("default"), "dlan").ee_block

    def describe(samples: np.ndarray, keys: Keypoints, _piece: bool) -> np.ndarray:
        scale, count = np.float32(SPHERE / radius), len(keys.centres)
        points, normals = samples[:3].T.copy() * scale, samples[3:].T.copy()
        centres, radii = np.float32(keys.centres * scale), np.full(count, SPHERE, np.float32)
        axes = np.empty((count, 3, 3), np.float32)
        _, grids, context = spheres.describe(points, normals, centres, radii, axes, True)
        # A piece does not know where it lay in the whole, nor its share of it.
        unknown = [6, 7, 8, 10, 11]
        context[:, unknown] = block.context_whitening.mean[unknown].numpy()
        with torch.inference_mode():
            rows = block(torch.from_numpy(grids), torch.from_numpy(context)).numpy()
        return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)

    return describe


def placed(shape: Shape, rung: int, piece: bool) -> tuple[np.ndarray, Keypoints]:
    points, normals = sample_points(shape, MOST_SAMPLES)
    samples = columns((points - points.mean(axis=0)) / layout.cell_of(rung), normals)
    order, gaps = spread(samples, 1024 if piece else layout.POINTS, bend=1 if piece else 3)
    order = order[: max((gaps > 0.7).sum(), 32)] if piece else order
    return samples, keypoints(samples, order, int(0.6 * len(order)) if piece else layout.KEYPOINTS)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--glob", default="**/*.*")
    parser.add_argument("--models", type=int, default=120)
    parser.add_argument("--queries", type=int, default=30)
    arguments, random = parser.parse_args(), np.random.default_rng(0)
    files = random.permutation(np.array(sorted(arguments.folder.glob(arguments.glob))))
    shapes = [load(file) for file in files[: arguments.models]]
    rungs = np.array([features.describe(shape).rung for shape in shapes])
    methods = {
        "spin images": spin,
        "EE-block": ee_block(RADIUS),
        "EE-block, half as wide": ee_block(RADIUS / 2),
    }
    models = [placed(shape, rung, False) for shape, rung in zip(shapes, rungs, strict=True)]
    stored = {name: np.stack([one(*m, False) for m in models]) for name, one in methods.items()}
    for kind in ("scan", "cut", "region"):
        ranks: dict[str, list[int]] = {name: [] for name in methods}
        for source, shape in enumerate(shapes[: arguments.queries]):
            query = KINDS[kind](trimesh.Trimesh(shape.vertices, shape.faces), random)
            faces = np.array(getattr(query, "faces", ()), np.int32).reshape(-1, 3)
            votes = {name: np.empty(len(shapes)) for name in methods}
            for rung in np.unique(rungs):
                piece = placed(Shape(np.array(query.vertices), faces), rung, True)
                for name, describe in methods.items():
                    rows = describe(*piece, True).T
                    usual = stored[name][:, :8].reshape(-1, len(rows)) @ rows
                    alike = (stored[name][rungs == rung] @ rows - usual.mean(0)) / usual.std(0)
                    votes[name][rungs == rung] = np.sort(alike.max(axis=2))[:, -12:].mean(axis=1)
            for name, vote in votes.items():
                ranks[name].append((vote > vote[source]).sum())
        for name, found in ranks.items():
            first, tenth = (np.mean(np.array(found) < n) for n in (1, len(shapes) / 10))
            print(f"{kind}, {name}: first {first:.0%}, first tenth {tenth:.0%}", flush=True)


if __name__ == "__main__":
    main()
