"""The classification layer of both networks, and the evidence that it adds to an embedding."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

EXEMPLARS = 256
_SOFTNESS = 0.03  # of the boundary between familiar and foreign shapes, in cosine


class Classifier(nn.Module):
    """Names a shape's class, and knows when a shape is like nothing that it was trained on."""

    exemplars: Tensor
    familiar: Tensor

    def __init__(self, width: int, hidden: int, classes: int, size: int) -> None:
        super().__init__()
        self.layers: nn.Module = nn.Linear(width, classes)
        if hidden:
            self.layers = nn.Sequential(
                nn.LayerNorm(width),
                nn.Dropout(0.1),
                nn.Linear(width, hidden),
                nn.GELU(),
                nn.Dropout(0.2),
                nn.Linear(hidden, classes),
            )
        self.register_buffer("exemplars", torch.zeros(EXEMPLARS, size))  # training embeddings
        self.register_buffer("familiar", torch.tensor(-1.0))  # how close to one a member comes

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features)

    def evidence(self, logits: Tensor, embedding: Tensor) -> Tensor:
        """(batch, classes): unit length for a familiar shape, zero for a foreign one.

        Without this gate every stranger would be filed under some class, and pulled towards
        the other strangers there.
        """
        nearest = (embedding @ self.exemplars.T).amax(-1, keepdim=True)
        gate = torch.sigmoid((nearest - self.familiar) / _SOFTNESS)
        return gate * normalize(logits.softmax(-1), dim=-1)
