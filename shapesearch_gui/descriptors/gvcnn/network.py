"""GVCNN's network: raw view descriptors, scores, groups, fusion, and the metric.

Feng, Zhang, Zhao, Ji and Gao, "GVCNN: Group-View Convolutional Neural Networks for 3D Shape
Recognition", CVPR 2018, section 3. Our departures: the raw view descriptor is pooled and
standardised before the scorer; with `GvcnnConfig.keys`, the scorer compares a view with the shape's
others; the metric has an offset; and embeddings have unit length, so that the Euclidean distance
of Eq. 5 gives the same order as the cosine.
"""

import torch
from torch import Tensor, nn

from shapesearch_gui.descriptors.classifier import Classifier
from shapesearch_gui.descriptors.config import GvcnnConfig
from shapesearch_gui.descriptors.gvcnn.backbone import Backbone
from shapesearch_gui.descriptors.gvcnn.grouping import agreement, discrimination, group
from shapesearch_gui.descriptors.network import Network
from shapesearch_gui.errors import WeightsError


class Standardisation(nn.Module):
    """Scales each feature to zero mean and about unit variance."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, rows: Tensor) -> None:
        spread = rows.flatten(0, -2).std(0)
        self.mean.copy_(rows.flatten(0, -2).mean(0))
        self.spread.copy_(spread + 0.05 * spread.mean() + 1e-8)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.spread


class Gvcnn(Network):
    """GVCNN, in three parts: a frozen `trunk`, a `tail` that training may tune, and a `head`."""

    def __init__(
        self, config: GvcnnConfig, backbone: Backbone, classes: int = 0, evidence: float = 0.0
    ) -> None:
        super().__init__()
        self.config, self.backbone, self.evidence = config, backbone.eval(), evidence
        stages = len(backbone.stages)
        self.frozen = stages - config.tuned
        if not (0 < config.early <= stages and self.frozen > 0):
            raise WeightsError(f"early and tuned do not fit {config.backbone}'s {stages} stages.")
        with torch.no_grad():
            raw, features = self.trunk(torch.zeros(1, 1, config.image, config.image))
            width = self.tail(features).shape[-1]
        self.standardise = Standardisation(raw.shape[-1])
        self.keys = nn.Linear(raw.shape[-1], config.keys, bias=False) if config.keys else None
        self.scorer = nn.Linear(raw.shape[-1] + bool(config.keys), 1)
        # O starts at 1 or more. Near 0, Eq. 1 would put every view in one group.
        nn.init.ones_(self.scorer.bias)
        self.metric = nn.Linear(width, config.size) if config.metric else nn.Identity()
        size = config.size if config.metric else width
        self.classifier = Classifier(width, config.hidden, classes, size) if classes else None

    def forward(self, views: Tensor) -> dict[str, Tensor]:
        """`views` is (batch, views, side, side), from 0 to 255."""
        raw, features = self.trunk(views)
        return self.head(raw, self.tail(features))

    def trunk(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """The raw view descriptors (section 3.1), and the features that enter the tail."""
        features = self.backbone.stem(views.flatten(0, 1)[:, None].float() / 255)
        stages, shared = self.backbone.stages, min(self.config.early, self.frozen)
        features = stages[:shared](features)
        raw = self.backbone.raw(stages[shared : self.config.early](features))
        features = stages[shared : self.frozen](features)
        return _by_shape(raw, views), _by_shape(features, views)

    def tail(self, features: Tensor) -> Tensor:
        """The final view descriptors, (batch, views, width)."""
        finished = self.backbone.stages[self.frozen :](features.flatten(0, 1))
        return _by_shape(self.backbone.describe(finished), features)

    def scorer_input(self, raw: Tensor) -> Tensor:
        """The standardised raw view descriptors, (batch, views, width).

        With keys, each gains its agreement with the other views, and the shape's mean is taken off.
        """
        rows = self.standardise(raw)
        if self.keys is None:
            return rows
        rows = torch.cat([rows, agreement(self.keys(rows).float())[..., None]], -1)
        return rows - rows.mean(1, keepdim=True)

    def head(self, raw: Tensor, descriptors: Tensor) -> dict[str, Tensor]:
        """Score and group the views, fuse their descriptors, and apply the metric."""
        outputs = self.scorer(self.scorer_input(raw))[..., 0].float()
        # With keys the layer gives log O, or Eq. 1 would turn a very poor view into a good one.
        scores = discrimination(outputs) if self.keys is None else outputs.sigmoid()
        grouping = group(scores, counted=self.config.fusion == "counted")

        def fused(values: Tensor) -> Tensor:
            if self.config.fusion == "max":  # MVCNN's view pooling, for comparison
                return values.amax(1)
            return (grouping["shares"][..., None] * values).sum(1)

        # A classifier's hidden layer sees each view before fusion, which is the more accurate.
        pooled, encoded = fused(descriptors), fused(self.encode(descriptors))
        return {"scores": scores, **grouping, **self.outputs(pooled, self.metric(pooled), encoded)}

    def own_state(self) -> dict[str, Tensor]:
        """All but the pretrained part of the backbone."""
        tuned = tuple(f"backbone.stages.{self.frozen + i}." for i in range(self.config.tuned))
        return {
            name: tensor
            for name, tensor in self.state_dict().items()
            if not name.startswith("backbone.") or name.startswith(tuned)
        }


def _by_shape(rows: Tensor, like: Tensor) -> Tensor:
    """(batch * views, ...) to (batch, views, ...)."""
    return rows.reshape(like.shape[0], like.shape[1], *rows.shape[1:])
