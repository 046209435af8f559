"""The network that a run starts from, and the one that it ends with."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from shapesearch_gui.descriptors.classifier import EXEMPLARS
from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.network import Network
from shapesearch_gui.descriptors.weights.loading import build_network, read_state
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.training_set import TrainingSet
from shapesearch_gui.training.recipes import Recipe

_THRESHOLD_MARGIN = (
    2.5  # in cosine, over the held-out models' number squared: a few show little of the spread
)


def config_for(recipe: Recipe, init: Weights | None, classes: tuple[str, ...]) -> Config:
    gvcnn = recipe.gvcnn
    if init and init.config.gvcnn:  # stages that were tuned before stay ours
        gvcnn = replace(gvcnn, tuned=max(gvcnn.tuned, init.config.gvcnn.tuned))
    named = {"gvcnn": classes, "dlan": classes}
    return Config(gvcnn, recipe.dlan, classes=named, evidence=recipe.evidence)


def start_network(
    config: Config, method: str, init: Weights | None, progress: Progress
) -> tuple[Network, bool]:
    """The network, and whether it is fresh. It never inherits a classifier."""
    network = build_network(config, method, progress)
    if init is None or method not in init.methods:
        return network, True
    state = {k: v for k, v in read_state(init, method).items() if not k.startswith("classifier.")}
    own = network.state_dict()
    wanted = {k for k in own if not k.startswith(("classifier.", "backbone."))}
    fits = wanted <= state.keys() and all(
        k in own and own[k].shape == v.shape for k, v in state.items()
    )
    backbones = {c.gvcnn.backbone for c in (config, init.config) if method == "gvcnn" and c.gvcnn}
    if not fits or len(backbones) > 1:
        raise TrainingError(
            f"The {method.upper()} of the weights {init.name} has other sizes than this recipe's. "
            "Start from no weights (--init none), or from ones that this recipe made."
        )
    network.load_state_dict(state, strict=False)
    return network, False


@torch.no_grad()
def fit_novelty_threshold(
    network: Network, training_set: TrainingSet, embed_shapes: Callable[[np.ndarray], Tensor]
) -> None:
    """Fill the gate of the class evidence: see `Classifier.evidence`."""
    assert network.classifier
    if not network.evidence:
        return
    # Every class's first model comes before any class's second, so small classes are covered.
    labels = training_set.labels[training_set.train_indices]
    ranks = np.zeros(len(labels))
    for label in np.unique(labels):
        ranks[labels == label] = np.random.default_rng(0).permutation(np.sum(labels == label))
    exemplars = embed_shapes(
        training_set.train_indices[np.argsort(ranks, kind="stable")[:EXEMPLARS]]
    )
    network.classifier.exemplars[: len(exemplars)] = exemplars
    # The boundary lies at the strangest held-out model.
    nearest = (embed_shapes(training_set.validation_indices) @ exemplars.T).amax(1)
    network.classifier.familiar.fill_(float(nearest.min()) - _THRESHOLD_MARGIN / len(nearest) ** 2)
