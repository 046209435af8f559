"""Two checks on a set of weights, over the test part of a labelled set.

python benchmarks/networks.py scorer DATA/psb      # do GVCNN's view scores mean anything?
python benchmarks/networks.py precision DATA/psb   # can int8 and float share a library?
"""

import argparse
from dataclasses import replace

import numpy as np

from shapesearch_gui import load
from shapesearch_gui.descriptors.fusion import fuse
from shapesearch_gui.descriptors.gvcnn.descriptor import draw_views
from shapesearch_gui.descriptors.inference.device import choose_device
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inference.runners import TorchRunner
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import ring
from shapesearch_gui.training.data.dataset import read_dataset
from shapesearch_gui.training.data.features import parallel_map
from shapesearch_gui.training.metrics import retrieval


def scorer(weights: Weights, paths: list[str], labels: np.ndarray) -> None:
    embedder = Embedder(weights)
    config = replace(weights.config.gvcnn, cameras=ring(12))

    def run(path: str) -> tuple[int, list[np.ndarray]]:
        views = draw_views(shape := load(path), find_pose(shape), config)
        whole = embedder.run("gvcnn", [[views]])[0]
        halves = [[views[half]] for half in np.split(whole["scores"].argsort(), 2)]
        return len(set(whole["groups"])), [
            found["embedding"] for found in (whole, *embedder.run("gvcnn", halves))
        ]

    groups, vectors = zip(*parallel_map(run, paths, Progress()), strict=True)
    print(f"models with two or more groups: {np.mean(np.array(groups) > 1):.1%}")
    for i, name in enumerate(("all 12 views", "the lower-scored 6", "the higher-scored 6")):
        print(
            f"mAP with {name}: {retrieval(np.array(vectors)[:, i], labels).mean_average_precision}"
        )


def precision(weights: Weights, paths: list[str], labels: np.ndarray) -> None:
    """The float side runs on the GPU if there is one."""
    embedder, device = Embedder(weights, "cpu"), choose_device()
    runners = {m: TorchRunner(load_network(weights, m), device) for m in weights.methods}

    def run(path: str) -> list[np.ndarray]:
        inputs = prepare(load(path), weights.descriptors.values())
        exact = {m: runners[m]([inputs.arrays[m]])[0]["embedding"] for m in runners}
        both = {
            m: np.array([vector, exact[m]]) for m, vector in embedder.embed([inputs])[0].items()
        }
        return list(fuse(weights, both, "combined"))

    rounded, exact = np.array(list(parallel_map(run, paths, Progress()))).transpose(1, 0, 2)
    cosines = (rounded * exact).sum(1)
    print(
        f"cosine of int8 with {device} float: median {np.median(cosines):.3f},",
        f"least {cosines.min():.3f}",
    )
    mixed = np.where(np.arange(len(paths))[:, None] % 2, rounded, exact)
    for name, vectors in (("int8", rounded), ("float", exact), ("half of each", mixed)):
        print(name, retrieval(vectors, labels).summary())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=("scorer", "precision"))
    parser.add_argument("dataset")
    parser.add_argument("--part", choices=("train", "test"), default="test")
    parser.add_argument("--every", type=int, default=1, help="take every Nth model")
    parser.add_argument("--weights", default="default")
    args = parser.parse_args()
    examples = [e for e in read_dataset(args.dataset) if e.part == args.part][:: args.every]
    labels = np.unique([example.label for example in examples], return_inverse=True)[1]
    check = scorer if args.check == "scorer" else precision
    check(open_weights(args.weights), [example.path for example in examples], labels)


if __name__ == "__main__":
    main()
