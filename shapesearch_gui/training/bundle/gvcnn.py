"""Fits GVCNN's metric without labels, from two sets of views of each model."""

import zlib
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from shapesearch_gui.descriptors.gvcnn.descriptor import draw_views
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.geometry.pose import UPS, Pose, find_pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.training.bundle.corpus import Corpus
from shapesearch_gui.training.data.features import FeatureStore
from shapesearch_gui.training.data.view_features import fill_view_store, view_store

_BETWEEN = 0.15  # how much of the spread between models is whitened, beside that between views
_FLOOR = 0.1  # of the mean variance; directions below it are noise


def augmented_view_store(
    network: Gvcnn, corpus: Corpus, views: int, cache: Path, device: str, progress: Progress
) -> FeatureStore:
    """Compute the features of two sets of views of each model.

    The first shows the model as it is. The second shows it stretched, rotated, and often with a
    wrong up direction. Each set has `views` of the cameras, drawn at random, or all for 0.
    """

    def view_set(shape: Shape, pose: Pose, random: np.random.Generator) -> np.ndarray:
        drawn = draw_views(shape, pose, network.config)
        return random.permutation(drawn)[:views] if views else drawn

    def draw(shape: Shape) -> np.ndarray:
        random = np.random.default_rng(zlib.crc32(shape.vertices.tobytes()))
        pose = find_pose(shape)
        altered = Shape(pose.apply(shape.vertices) * np.exp(random.normal(0, 0.12, 3)), shape.faces)
        other = find_pose(altered, "+z" if random.random() < 0.5 else str(random.choice(UPS)))
        spin = Camera(random.uniform(0, 360), 90).basis
        other = Pose(spin @ other.rotation, other.centre, other.radius)
        return np.concatenate([view_set(shape, pose, random), view_set(altered, other, random)])

    store = view_store(network, draw, cache, ("twice", network.config, views), device)
    fill_view_store(store, corpus.paths, corpus.contents, progress)
    return store


@torch.no_grad()
def fit_metric(metric: nn.Linear, descriptors: Tensor) -> None:
    """Fit a metric that ignores how one model's views differ, and keeps how models differ.

    `descriptors` is (models, views of both sets, width).
    """
    rows = descriptors.double()
    models = torch.cat([view_set.mean(1) for view_set in rows.chunk(2, 1)])
    within, between = (rows - rows.mean(1, keepdim=True)).flatten(0, 1).T.cov(), models.T.cov()
    values, vectors = torch.linalg.eigh(within + _BETWEEN * between)
    whitening = vectors * (values + _FLOOR * values.mean()).rsqrt()
    axes = torch.linalg.eigh(whitening.T @ between @ whitening)[1].flip(1)[:, : metric.out_features]
    # At the scale of an ordinary layer, so that an ordinary rate can train it further.
    weight = (whitening @ axes).T
    metric.weight.copy_(weight / weight.norm(dim=1).mean())
    metric.bias.copy_(-metric.weight @ models.mean(0).float())
