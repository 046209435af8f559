"""DLAN's network: the EE-block, aggregation, and the AC-block.

Furuya and Ohbuchi, "Deep Aggregation of Local 3D Geometric Features for 3D Model Retrieval",
BMVC 2016, section 3.2. Our departures are all settings of `DlanConfig`, and the `paper` recipe
turns them off: smaller layers, batch normalisation, the spheres' context as a further input, a
linear last layer, and a classifier with a hidden layer. Weights start at He's
scale, since the paper's standard normal makes the outputs grow some thirtyfold a layer.
"""

from itertools import pairwise
from math import prod

import torch
from torch import Tensor, nn

from shapesearch_gui.descriptors.classifier import NORM_MOMENTUM, Classifier
from shapesearch_gui.descriptors.config import DlanConfig
from shapesearch_gui.descriptors.dlan.layout import CHANNELS, CONTEXT, GRID
from shapesearch_gui.descriptors.network import Network

_CONTEXT_WIDTH = 96


class Whitening(nn.Module):
    """ZCA over the last axis: zero means, and channels uncorrelated with unit variance."""

    mean: Tensor
    matrix: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("matrix", torch.eye(channels))

    def fit(self, features: Tensor) -> None:
        rows = features.reshape(-1, len(self.mean)).double()
        values, vectors = torch.linalg.eigh(rows.T.cov())
        floor = 1e-4 * values.mean()  # a channel that hardly varies must not be blown up
        self.mean.copy_(rows.mean(0))
        self.matrix.copy_(vectors * (values + floor).rsqrt() @ vectors.T)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) @ self.matrix


def windows(grids: Tensor) -> Tensor:
    """Unfold each 2 x 2 x 2 window into one row: (n, a, b, c, k) to (n, a-1, b-1, c-1, 8k).

    A linear layer over these rows is the paper's 3D convolution, and on grids this small it is
    several times as fast as `Conv3d`.
    """
    for axis in (3, 2, 1):
        length = grids.shape[axis] - 1
        grids = torch.cat([grids.narrow(axis, 0, length), grids.narrow(axis, 1, length)], -1)
    return grids


class Layer(nn.Module):
    """A linear map of the last axis, then ReLU."""

    def __init__(self, before: int, after: int, config: DlanConfig) -> None:
        super().__init__()
        self.linear = nn.Linear(before, after)
        self.norm = (
            nn.BatchNorm1d(after, momentum=NORM_MOMENTUM) if config.batch_norm else nn.Identity()
        )
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, values: Tensor) -> Tensor:
        rows = self.norm(self.linear(values.flatten(0, -2))).relu()
        return self.dropout(rows).reshape(*values.shape[:-1], -1)


class EEBlock(nn.Module):
    """Extraction and encoding: from each sphere's grid to a local feature."""

    def __init__(self, config: DlanConfig) -> None:
        super().__init__()
        self.whitening, self.context_whitening = Whitening(len(CHANNELS)), Whitening(CONTEXT)
        channels = (len(CHANNELS), *config.filters)
        self.convolutions = nn.ModuleList(Layer(8 * a, b, config) for a, b in pairwise(channels))
        self.context = Layer(CONTEXT, _CONTEXT_WIDTH, config) if config.context else None
        width = prod(side - len(config.filters) for side in GRID) * channels[-1]
        widths = (width + _CONTEXT_WIDTH * config.context, *config.layers)
        self.layers = nn.Sequential(*(Layer(a, b, config) for a, b in pairwise(widths)))

    def forward(self, grids: Tensor, context: Tensor) -> Tensor:
        """(n, 7, 6, 3, 10) and (n, CONTEXT) to (n, features)."""
        grids = self.whitening(grids)
        for convolution in self.convolutions:
            grids = convolution(windows(grids))
        features = grids.flatten(1)
        if self.context is not None:
            features = torch.cat([features, self.context(self.context_whitening(context))], 1)
        return self.layers(features)


class Dlan(Network):
    """DLAN: a local feature for each sphere, pooled and compressed into one embedding."""

    def __init__(self, config: DlanConfig, classes: int = 0, evidence: float = 0.0) -> None:
        super().__init__()
        self.config, self.evidence = config, evidence
        self.ee_block = EEBlock(config)
        self.compression = nn.Sequential(
            nn.Linear(config.layers[-1], config.compression), nn.ReLU(), nn.Dropout(config.dropout)
        )
        self.output = nn.Sequential(nn.Linear(config.compression, config.size))
        if not config.linear_output:
            self.output.extend([nn.ReLU(), nn.Dropout(config.dropout)])
        for layer in self.modules():
            if isinstance(layer, nn.Linear) and not config.batch_norm:  # or the signal dies away
                # Dropout raises the variance in every layer, and the first steps then kill
                # most units. The start allows for that.
                scale = (2 * (1 - config.dropout) / layer.in_features) ** 0.5
                nn.init.normal_(layer.weight, std=scale)
        width = config.layers[-1] if config.hidden else config.size
        self.classifier = (
            Classifier(width, config.hidden, classes, config.size) if classes else None
        )

    def forward(self, grids: Tensor, context: Tensor) -> dict[str, Tensor]:
        """`grids` is (batch, spheres, 7, 6, 3, 10) and `context` (batch, spheres, CONTEXT)."""
        local = self.ee_block(grids.flatten(0, 1), context.flatten(0, 1))
        local = local.reshape(grids.shape[0], grids.shape[1], -1)
        pooled = local.mean(1) if self.config.pooling == "mean" else local.amax(1)
        return {"local": local, **self.ac_block(pooled)}

    def ac_block(self, pooled: Tensor) -> dict[str, Tensor]:
        """Compress the pooled feature, and classify it if there are classes."""
        first = self.compression(pooled)
        second = self.output(first)
        encoded = self.encode(pooled if self.config.hidden else second)
        return {"compressed": first, **self.outputs(pooled, second, encoded)}
