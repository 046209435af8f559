"""Two checks on a set of weights, over the test part of a labelled set.

python benchmarks/networks.py scorer DATA/psb      # do GVCNN's view scores mean anything?
python benchmarks/networks.py precision DATA/psb   # can int8 and float share a library?
"""

import argparse
from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from shapesearch_gui import load
from shapesearch_gui.descriptors.fusion import fuse
from shapesearch_gui.descriptors.gvcnn.descriptor import draw_views
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.inference.device import choose_device
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inference.runners import TorchRunner, runner_for
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.starting import START, join_starts
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import ring
from shapesearch_gui.rendering.views import trial_views
from shapesearch_gui.training.data.dataset import read_dataset
from shapesearch_gui.training.data.features import parallel_map
from shapesearch_gui.training.metrics import from_rankings, retrieval

_STRETCH_EVERY = 4  # Every nth model is also scored stretched, and posed anew.


def scorer(weights: Weights, paths: list[str], labels: np.ndarray) -> None:
    """On the ring of 12. One view of each model searches among the whole models."""
    network = load_network(weights, "gvcnn")
    config = replace(network.config, cameras=ring(12))
    run = runner_for(_EachView(network), [trial_views(config.image)], choose_device())

    def look(shape: Shape) -> dict[str, np.ndarray]:
        return run([[draw_views(shape, find_pose(shape), config)]])[0]

    def stretched(model: int) -> np.ndarray:
        shape, factors = load(paths[model]), 1 + 0.02 * np.eye(3)[model % 3]
        return look(replace(shape, vertices=shape.vertices * factors))["scores"]

    found = list(parallel_map(lambda path: look(load(path)), paths, Progress()))
    scores, groups, whole, alone = (
        np.array([one[name] for one in found]) for name in ("scores", "groups", "shape", "alone")
    )
    print(f"models with two or more groups: {np.mean(np.ptp(groups, axis=1) > 0):.1%}")
    print(f"median span of a model's scores: {np.median(np.ptp(scores, axis=1)):.2f}")
    print(f"mAP with all 12 views: {retrieval(whole, labels).mean_average_precision:.1f}")

    def one_view(views: np.ndarray | int) -> float:
        models = np.arange(len(paths))
        similar = alone[models, views] @ whole.T
        np.fill_diagonal(similar, -np.inf)
        return from_rankings(np.argsort(-similar)[:, :-1], labels, models).mean_average_precision

    print(f"mAP with the best-scored view: {one_view(scores.argmax(1)):.1f}")
    print(f"mAP with a random view: {np.mean([one_view(view) for view in range(12)]):.1f}")
    print(f"mAP with the worst-scored view: {one_view(scores.argmin(1)):.1f}")

    before = scores[::_STRETCH_EVERY]
    after = np.array(
        list(parallel_map(stretched, range(0, len(paths), _STRETCH_EVERY), Progress()))
    )
    each = [np.corrcoef(*pair)[0, 1] for pair in zip(before, after, strict=True)]
    print(
        f"correlation of the scores of {len(each)} models after a stretch of 2%:",
        f"{np.corrcoef(before.ravel(), after.ravel())[0, 1]:.2f} over all views,",
        f"{np.median(each):.2f} within the median model",
    )


class _EachView(nn.Module):
    """GVCNN, which also returns the embedding that each view gives by itself."""

    def __init__(self, network: Gvcnn) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor) -> dict[str, Tensor]:
        raw, features = self.network.trunk(views)
        descriptors = self.network.tail(features)
        alone = nn.functional.normalize(self.network.metric(descriptors), dim=-1)
        return {**self.network.head(raw, descriptors), "alone": alone}


def precision(weights: Weights, paths: list[str], labels: np.ndarray) -> None:
    """The float side runs on the GPU if there is one."""
    embedder, device = Embedder(weights, "cpu"), choose_device()
    runners = {m: TorchRunner(load_network(weights, m), device) for m in weights.methods}
    for method in weights.start.methods if weights.start else ():
        runners[method + START] = TorchRunner(load_network(weights.start, method), device)

    def run(path: str) -> list[np.ndarray]:
        inputs = prepare(load(path), weights.descriptors.values())
        exact = join_starts({m: runners[m]([inputs.arrays[m]])[0]["embedding"] for m in runners})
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
