"""The classification layer of both networks, and the evidence that it adds to an embedding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

EXEMPLARS = 256
NORM_MOMENTUM = 0.04  # a batch holds only a few classes, so its statistics must be well averaged
_GATE_WIDTH = 0.03  # of the boundary between familiar and foreign shapes, in cosine


class _BatchNorm(nn.BatchNorm1d):
    """Written out for inference: ONNX cannot export the layer behind a reshape of free size."""

    def forward(self, input: Tensor) -> Tensor:
        if self.training or self.running_mean is None or self.running_var is None:
            # A plain mean at first, so that even a short run forgets the starting statistics.
            self.momentum = max(1 / (int(self.num_batches_tracked or 0) + 1), NORM_MOMENTUM)
            return super().forward(input)
        return (input - self.running_mean) * (self.running_var + self.eps).rsqrt()


class Classifier(nn.Module):
    """Names a shape's class, and knows when a shape is like nothing that it was trained on."""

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
        self.register_buffer("familiar", torch.tensor(-1.0))  # how close to one a member comes

    def encode(self, features: Tensor) -> Tensor:
        """The hidden layer, if any, along the last axis. `output` turns it into logits."""
        return self.hidden(features.reshape(-1, self.width)).reshape(*features.shape[:-1], -1)

    def evidence(self, logits: Tensor, embedding: Tensor) -> Tensor:
        """(batch, classes): unit length for a familiar shape, zero for a foreign one.

        Without this gate every stranger would be filed under some class, and pulled towards
        the other strangers there.
        """
        nearest = (embedding @ self.exemplars.T).amax(-1, keepdim=True)
        gate = torch.sigmoid((nearest - self.familiar) / _GATE_WIDTH)
        return gate * normalize(logits.softmax(-1), dim=-1)
