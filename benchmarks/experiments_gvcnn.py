"""The experiments of Feng et al. (2018): Tables 1 to 3.

The backbone stays frozen, so each test view goes through it once for all the networks.
"""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from laboratory import Laboratory, table

from shapesearch_gui.descriptors.gvcnn.descriptor import draw_views
from shapesearch_gui.descriptors.inference.device import choose_device
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.geometry.readers.sources import content_hash
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import Camera, ring
from shapesearch_gui.training.data.view_features import fill_view_store, view_store

_CIRCLE, _ANYWHERE = 24, 12  # each test model's views: a ring, then ones from random directions
_DRAWS = 10  # of random views from the ring
_RINGS = (8, 12)
_FUSIONS = {"MVCNN": "max", "GVCNN": "groups"}
_SETTINGS = {
    "gvcnn.tuned": 0,
    "gvcnn.size": 128,
    "views": 0,
    "gvcnn_head.epochs": 60,
    "gvcnn_metric.epochs": 60,
    "gvcnn_metric.rate": 1e-3,
}


def run(lab: Laboratory) -> None:
    weights = {
        (name, count): lab.trained(
            f"{fusion}-{count}",
            "gvcnn",
            _SETTINGS | {"gvcnn.cameras": count, "gvcnn.fusion": fusion},
        )
        for name, fusion in _FUSIONS.items()
        for count in _RINGS
    }
    networks = {key: load_network(one, "gvcnn") for key, one in weights.items()}
    classes = weights["GVCNN", 12].config.classes["gvcnn"]
    raw, descriptors = _test_views(lab, weights["GVCNN", 12])
    models, random = np.arange(len(raw))[:, None], np.random.default_rng(lab.seed)

    @torch.no_grad()
    def see(key: tuple[str, int], views: np.ndarray) -> dict[str, np.ndarray]:
        found = networks[key].head(raw[models, views], descriptors[models, views])
        return {name: values.numpy() for name, values in found.items()}

    def accuracies(*draws: np.ndarray) -> list[float]:
        return [
            np.mean([lab.accuracy(see(("GVCNN", n), views)["logits"], classes) for views in draws])
            for n in _RINGS
        ]

    def from_arc(count: int, arc: int) -> np.ndarray:
        """For each model, `count` of `arc` neighbouring cameras, which start anywhere."""
        picks = random.random((len(models), arc)).argsort(1)[:, :count]
        return (picks + random.integers(_CIRCLE, size=models.shape)) % _CIRCLE

    rows, panels = {}, {f"{count} views": {} for count in _RINGS}
    for name, count in networks:
        found = see((name, count), _evenly(count))
        curves = {name: lab.score(found["pooled"]), f"{name}, metric": lab.score(found["shape"])}
        panels[f"{count} views"] |= curves
        scores = [curve.mean_average_precision for curve in curves.values()]
        rows[f"{name}, {count} views"] = [lab.accuracy(found["logits"], classes), *scores]
    table("View pooling", ["Accuracy", "mAP", "mAP with the metric"], rows)
    lab.plot("gvcnn", panels)

    columns = [f"Trained with {count}" for count in _RINGS]
    rows = {str(count): accuracies(_evenly(count)) for count in (1, 2, 3, 4, 6, 8, 12)}
    rows |= {f"{n} from anywhere": accuracies(_CIRCLE + np.arange(n)) for n in _RINGS}
    table("Accuracy by views at test time", columns, rows)
    rows = {
        f"{count} from {name}": accuracies(*(from_arc(count, arc) for _ in range(_DRAWS)))
        for name, arc in (("the whole circle", _CIRCLE), ("half of it", _CIRCLE // 2))
        for count in _RINGS
    }
    table("Accuracy by random views", columns, rows)


def _evenly(count: int) -> np.ndarray:
    return np.arange(0, _CIRCLE, _CIRCLE // count)


def _test_views(lab: Laboratory, weights: Weights) -> list[torch.Tensor]:
    """The raw and the final view descriptors, each (models, _CIRCLE + _ANYWHERE, width)."""

    def draw(shape: Shape) -> np.ndarray:
        random = np.random.default_rng(zlib.crc32(shape.vertices.tobytes()))
        anywhere = [
            Camera(random.uniform(0, 360), np.degrees(np.arcsin(random.uniform(-1, 1))))
            for _ in range(_ANYWHERE)
        ]
        config = replace(weights.config.gvcnn, cameras=(*ring(_CIRCLE), *anywhere))
        return draw_views(shape, find_pose(shape, lab.up), config)

    store = view_store(load_network(weights, "gvcnn"), draw, lab.cache, "test", choose_device())
    paths = [example.path for example in lab.tests]
    contents = [content_hash(Path(path)) for path in paths]
    fill_view_store(store, paths, contents, Progress())
    return [torch.from_numpy(store.stack(contents, n)).float() for n in ("raw", "descriptors")]
