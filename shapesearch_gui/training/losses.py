"""Losses on unit-length embeddings."""

import torch
from torch import Tensor, nn

_MARGIN = 0.3  # in squared distance, which runs from 0 to 4


class LargeMargin(nn.Module):
    """A loss that pulls pairs of one class within a learnt distance, and pushes others beyond.

    The objective of Simonyan et al., "Fisher Vector Faces in the Wild", which GVCNN learns its
    Mahalanobis metric by. Matching and other pairs weigh the same in sum.
    """

    def __init__(self) -> None:
        super().__init__()
        self.threshold = nn.Parameter(torch.tensor(1.2))

    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        excess = 2 - 2 * embeddings @ embeddings.T - self.threshold
        same = labels[:, None] == labels
        positives = same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
        pull = ((_MARGIN + excess).relu() * positives).sum() / positives.sum().clamp(min=1)
        push = ((_MARGIN - excess).relu() * ~same).sum() / (~same).sum().clamp(min=1)
        return pull + push


def weight_drift(weight: Tensor, start: Tensor) -> Tensor:
    """The squared change of a layer's weights since `start`, relative to their size then."""
    return (weight - start).square().sum() / start.square().sum()


def drift(embeddings: Tensor, anchors: Tensor) -> Tensor:
    """The mean squared distance of the embeddings from their `anchors`."""
    return (embeddings - anchors).square().sum(-1).mean()
