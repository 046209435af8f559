"""Fits GVCNN's scorer without labels, to predict how well a view alone finds its model's kind."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from shapesearch_gui.descriptors.config import DEFAULT_CAMERAS
from shapesearch_gui.descriptors.gvcnn.descriptor import draw_views
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import ring
from shapesearch_gui.training.bundle.corpus import Corpus
from shapesearch_gui.training.data.features import FeatureStore
from shapesearch_gui.training.data.view_features import fill_view_store, view_store

# The ring has the end-on views that the scorer must know, and the others show a model on its side.
CAMERAS = (*ring(12), *(camera for camera in DEFAULT_CAMERAS if camera.up != "z"))
_NEIGHBOURS = 5
_KEY_RIDGE, _SCORE_RIDGE = 0.003, 0.03
# Its spread beside a raw number's. With more, alike views would crowd out one that adds something.
_AGREEMENT_SCALE = 0.28
_MEAN, _SPREAD = 0.7, 0.75  # of log O, among one model's views


def scorer_view_store(
    network: Gvcnn, corpus: Corpus, cache: Path, device: str, progress: Progress
) -> FeatureStore:
    """Compute the features of each model's views from `CAMERAS`."""
    config = replace(network.config, cameras=CAMERAS)
    store = view_store(
        network, lambda shape: draw_views(shape, find_pose(shape), config), cache, config, device
    )
    fill_view_store(store, corpus.paths, corpus.contents, progress)
    return store


@torch.no_grad()
def fit_scorer(network: Gvcnn, raw: Tensor, descriptors: Tensor) -> None:
    """Fit the keys and the scorer to features (models, views, width), given the metric."""
    assert network.keys
    views = network.metric(descriptors)
    network.standardise.fit(raw)
    # The keys are the raw descriptor's best linear guess at the final one, on its main axes.
    rows = network.standardise(raw).flatten(0, 1)
    guess = _ridge(rows, normalize(views, dim=-1).flatten(0, 1), _KEY_RIDGE)
    axes = torch.linalg.eigh((rows @ guess).T.cov())[1][:, -network.keys.out_features :]
    network.keys.weight.copy_((guess @ axes).T)

    rows = network.scorer_input(raw).flatten(0, 1)
    scale = torch.ones(rows.shape[1])
    scale[-1] = _AGREEMENT_SCALE / rows[:, -1].std()
    weight = scale * _ridge(rows * scale, _usefulness(views).flatten(), _SCORE_RIDGE)
    network.scorer.weight.copy_(_SPREAD * weight / (rows @ weight).std())
    network.scorer.bias.fill_(_MEAN)


def _usefulness(views: Tensor) -> Tensor:
    """Each view's cosine with the mean of the other models that are most like its own."""
    models = normalize(views.mean(1))
    nearest = (models @ models.T).fill_diagonal_(-1).topk(_NEIGHBOURS).indices
    kinds = normalize(models[nearest].mean(1))
    return (normalize(views, dim=-1) * kinds[:, None]).sum(-1)


def _ridge(rows: Tensor, targets: Tensor, strength: float) -> Tensor:
    system = rows.T @ rows + strength * len(rows) * torch.eye(rows.shape[1])
    return torch.linalg.solve(system.double(), (rows.T @ targets).double()).float()
