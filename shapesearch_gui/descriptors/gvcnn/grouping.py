"""GVCNN's grouping module, intra-group view pooling and group fusion.

Feng, Zhang, Zhao, Ji and Gao, "GVCNN: Group-View Convolutional Neural Networks for 3D Shape
Recognition", CVPR 2018, sections 3.2 to 3.4.

Eq. 2 as printed cannot give the paper's own weight of 0.875 for a group of fewer than 8 views.
We read it as ceil(score x N) / N for N views, which can.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize


def discrimination(outputs: Tensor) -> Tensor:
    """A view's discrimination score (Eq. 1): sigmoid(log |O|), which is |O| / (1 + |O|)."""
    return outputs.abs() / (1 + outputs.abs())


def agreement(keys: Tensor) -> Tensor:
    """Each view's mean cosine with the shape's other views, from `keys` (batch, views, size)."""
    units = normalize(keys, dim=-1)
    others = (torch.ones_like(units[..., 0]).sum(1, keepdim=True) - 1).clamp(min=1)
    return (units * (units.sum(1, keepdim=True) - units)).sum(-1) / others


def group(scores: Tensor, counted: bool = False) -> dict[str, Tensor]:
    """Group the views by their scores (batch, views), and return three values for each view.

    `groups`: the sub-range of (0, 1) that holds its score, of as many as there are views.
    `weights`: its group's weight (Eq. 2).
    `shares`: its part in the shape descriptor. Averaging inside groups (Eq. 3) and then across
    them by weight (Eq. 4) is one weighted sum over the views, with these factors.

    In the paper a group of one poor view can outweigh each of many good ones. With `counted`,
    our departure, a group's weight counts once for each of its views.
    """
    views = torch.ones_like(scores).sum(1, keepdim=True)
    tops = (scores * views).ceil().clamp(min=1)
    together = (tops[:, :, None] == tops[:, None, :]).to(scores.dtype)  # (batch, views, views)
    sizes = together.sum(2)
    # The ceiling has no gradient. Each score takes that of its group's weight as its own, so the
    # scorer learns, and views of one group can learn to part.
    weights = tops / views + (scores - scores.detach())
    votes = weights if counted else weights / sizes
    shares = votes / votes.sum(1, keepdim=True)
    return {"groups": tops.long() - 1, "weights": weights, "shares": shares}
