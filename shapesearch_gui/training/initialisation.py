"""Prepares a network for training, and calibrates its class evidence afterwards."""

from collections.abc import Callable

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
from shapesearch_gui.training.stages.base import NetworkTraining

# In cosine. It is divided by the squared number of validation models, as a few show little spread.
_THRESHOLD_MARGIN = 2.5


def start_network(
    training: type[NetworkTraining], config: Config, init: Weights | None, progress: Progress
) -> tuple[Network, bool]:
    """Build a network, and load all of `init`'s tensors but the classifier's.

    Also returns whether it is fresh, because there were no tensors to load.
    """
    method = training.descriptor.name
    network = build_network(config, method, progress)
    if init is None or method not in init.config.methods:
        return network, True
    state, own = without_classifier(init, method), network.state_dict()
    wanted = {k for k in own if not k.startswith(("classifier.", "backbone."))}
    fits = wanted <= state.keys() and all(
        k in own and own[k].shape == v.shape for k, v in state.items()
    )
    if not fits or not training.compatible(config, init.config):
        title = training.descriptor.title
        raise TrainingError(
            f"The {title} of the weights {init.name} has other sizes than this recipe's. "
            "Start from no weights (--init none), or from ones that this recipe made."
        )
    network.load_state_dict(state, strict=False)
    return network, False


def without_classifier(weights: Weights, method: str) -> dict[str, Tensor]:
    """The tensors that a network's shape part depends on."""
    return {k: v for k, v in read_state(weights, method).items() if not k.startswith("classifier.")}


def kept_start(config: Config, init: Weights | None, method: str) -> Weights | None:
    """The weights whose network is kept beside the trained one, for models of no trained class.

    They are `init`, or those that it kept itself. Without class evidence nothing tells such models
    from the others, and there are none.
    """
    if init is None or method not in init.config.methods or not config.evidence:
        return None
    return init.start if init.config.keeps_start(method) else init


@torch.no_grad()
def fit_novelty_threshold(
    network: Network, data: TrainingSet, embed_shapes: Callable[[np.ndarray], Tensor]
) -> None:
    """Fit the similarity below which a model counts as unlike the training data.

    Such a model gets no class evidence: see `Classifier.evidence`.
    """
    assert network.classifier
    if not network.evidence:
        return
    # Every class's first model comes before any class's second, so small classes are covered.
    labels = data.labels[data.train_indices]
    ranks = np.zeros(len(labels))
    for label in np.unique(labels):
        ranks[labels == label] = np.random.default_rng(0).permutation(np.sum(labels == label))
    exemplars = embed_shapes(data.train_indices[np.argsort(ranks, kind="stable")[:EXEMPLARS]])
    network.classifier.exemplars[: len(exemplars)] = exemplars
    # The threshold lies just below the validation model that is least like any exemplar.
    nearest = (embed_shapes(data.validation_indices) @ exemplars.T).amax(1)
    network.classifier.familiar.fill_(float(nearest.min()) - _THRESHOLD_MARGIN / len(nearest) ** 2)
