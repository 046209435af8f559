"""The classification layer of both networks, and the evidence that it adds to an embedding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

EXEMPLARS = 256
NORM_MOMENTUM = 0.04  # a batch holds only a few classes, so its statistics must be well averaged
_GATE_WIDTH = 0.03  # in cosine: how gradually the evidence fades at the novelty threshold


class _BatchNorm(nn.BatchNorm1d):
    """Batch norm with inference written out, as ONNX cannot export it after a dynamic reshape."""

    def forward(self, input: Tensor) -> Tensor:
        if self.training or self.running_mean is None or self.running_var is None:
            # A plain mean at first, so that even a short run forgets the starting statistics.
            self.momentum = max(1 / (int(self.num_batches_tracked or 0) + 1), NORM_MOMENTUM)
            return super().forward(input)
        return (input - self.running_mean) * (self.running_var + self.eps).rsqrt()


class Classifier(nn.Module):
    """Predicts a shape's class, and detects shapes that are unlike the training data."""

    exemplars: Tensor
    familiar: Tensor

    def __init__(self, width: int, hidden: int, classes: int, size: int) -> None:
        super().__init__()
        self.width, self.hidden = width, nn.Sequential()
        if hidden:
            self.hidden.extend([_BatchNorm(width, affine=False), nn.Dropout(0.1)])
            self.hidden.extend([nn.Linear(width, hidden), nn.GELU(), nn.Dropout(0.2)])
        self.output = nn.Linear(hidden or width, classes)
        self.register_buffer("exemplars", torch.zeros(EXEMPLARS, size))  # training embeddings
        self.register_buffer("familiar", torch.tensor(-1.0))  # the novelty threshold, a cosine

    def encode(self, features: Tensor) -> Tensor:
        """Apply the hidden layer, if any, along the last axis. `output` turns that into logits."""
        return self.hidden(features.reshape(-1, self.width)).reshape(*features.shape[:-1], -1)

    def evidence(self, logits: Tensor, embedding: Tensor) -> Tensor:
        """Class probabilities (batch, classes) at unit length, or zero for a novel shape.

        A shape is novel if its cosine with every exemplar is below `familiar`. Without this gate it
        would be given some class, and move towards the other novel shapes that got the same one.
        """
        nearest = (embedding @ self.exemplars.T).amax(-1, keepdim=True)
        gate = torch.sigmoid((nearest - self.familiar) / _GATE_WIDTH)
        return gate * normalize(logits.softmax(-1), dim=-1)
