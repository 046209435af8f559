"""GVCNN's training, in two steps of our own, since the paper gives no schedule.

Step 1 trains the scorer and the classifier on a frozen backbone. Step 2 tunes the backbone's
last stages with them, and then learns the metric.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.downloads.hub import sha256
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor, draw_views
from shapesearch_gui.descriptors.gvcnn.download import pretrained_file
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.errors import DescriptorUnavailable
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.training.data.features import FeatureStore
from shapesearch_gui.training.data.view_features import fill_view_store, view_store
from shapesearch_gui.training.loop import Stage, in_chunks, training_precision
from shapesearch_gui.training.losses import LargeMargin, drift, weight_drift
from shapesearch_gui.training.recipes import Schedule
from shapesearch_gui.training.stages.base import NetworkTraining, Run

_CHUNK = 8  # models at a time through the tail, outside training
_METRIC_PENALTY = 30  # for changing it: a few hundred models constrain few of its directions
_SCORER_RATE = 0.05  # of the head's; at the full rate the scores swing across all groups each step
# Models, the index of their chosen views, and those views' input to a tail that is being tuned.
_Batch = tuple[np.ndarray, tuple[np.ndarray, np.ndarray], np.ndarray | None]


class GvcnnTraining(NetworkTraining[Gvcnn]):
    """Trains GVCNN on view features that its frozen trunk computes once."""

    descriptor, classifier_stage = GvcnnDescriptor, "head"

    def __init__(self, network: Gvcnn, run: Run, config: Config, fresh: bool) -> None:
        super().__init__(network, run, config, fresh)
        self.views = _view_features(network, run, config.backbone_sha256)
        network.to(self.device).eval()
        all_models = np.arange(len(self.labels))
        self.raw, self.descriptors = (
            torch.from_numpy(self._stored(all_models, name)).to(self.device)
            for name in ("raw", "descriptors")
        )
        kept = self.views.names(self.data.contents[0])
        self._tail_input = "features" if "features" in kept else "views"
        self._stale = False  # whether the tail has changed since `descriptors` were made

    @classmethod
    def configure(cls, config: Config, run: Run) -> Config:
        """Add the recipe's settings and the hash of the backbone, which may need a download."""
        settings = run.recipe.gvcnn
        if run.init and (init := run.init.config.gvcnn):  # Its scorer and tuned stages are kept.
            tuned = max(settings.tuned, init.tuned)
            settings = replace(settings, tuned=tuned, early=init.early, keys=init.keys)
        try:
            backbone = pretrained_file(settings.backbone, run.trainer.progress)
        except DescriptorUnavailable as error:
            advice = "Or train DLAN alone, which needs none."
            raise DescriptorUnavailable(f"{error} {advice}") from error
        return replace(config, gvcnn=settings, backbone_sha256=sha256(backbone))

    @classmethod
    def inherit(cls, config: Config, init: Config) -> Config:
        return replace(super().inherit(config, init), backbone_sha256=init.backbone_sha256)

    @classmethod
    def compatible(cls, config: Config, init: Config) -> bool:
        assert config.gvcnn and init.gvcnn
        return config.gvcnn.backbone == init.gvcnn.backbone

    def stages(self) -> Iterator[Stage]:
        network, recipe, train = self.network, self.recipe, self.data.train_indices
        if self.fresh:
            network.standardise.fit(self.raw[train[:: len(train) // 500 + 1]].float())
            if isinstance(network.metric, nn.Linear):
                initialise_metric(network.metric, self.descriptors[train].float())
        with torch.no_grad():
            self._start = network.head(self.raw.float(), self.descriptors.float())
        assert network.classifier
        head = [(network.scorer, _SCORER_RATE), (network.classifier, 1.0)]
        yield self._stage(
            1,
            self.classifier_stage,
            "grouping and head",
            recipe.gvcnn_head,
            head,
            self._classification_loss,
        )
        if network.config.tuned and recipe.gvcnn_tune.epochs:
            tail = network.backbone.stages[network.frozen :]
            self._stale = True
            trainable = [*head, (tail, recipe.backbone_rate)]
            yield self._stage(
                2, "tune", "fine-tuning", recipe.gvcnn_tune, trainable, self._classification_loss
            )
            self.progress.stage("GVCNN: updating the views' features", len(self.labels))
            self.descriptors = self._through_tail(
                np.arange(len(self.labels)), self.progress.advance
            )
            self._stale = False
        if isinstance(network.metric, nn.Linear):
            self._margin, self._metric = LargeMargin(), network.metric
            self._first_metric = network.metric.weight.detach().clone()
            trainable = [(network.metric, 1.0), (self._margin, 10.0)]
            yield self._stage(
                2, "metric", "the metric", recipe.gvcnn_metric, trainable, self._metric_loss
            )

    def embed_shapes(self, models: np.ndarray) -> Tensor:
        return self._run(models)["shape"]

    def _stage(
        self,
        step: int,
        name: str,
        subject: str,
        schedule: Schedule,
        trainable: list,
        loss: Callable[[np.ndarray, dict[str, Tensor]], Tensor],
    ) -> Stage:
        def draw(random: np.random.Generator) -> _Batch:
            models = self.data.sample_batch(schedule.batch, self.recipe.balance, random)
            count = self.raw.shape[1]
            views = random.permuted(np.tile(np.arange(count), (len(models), 1)), axis=1)
            pick = np.arange(len(models))[:, None], views[:, : self.recipe.views or count]
            return (
                models,
                pick,
                self._stored(models, self._tail_input)[pick] if self._stale else None,
            )

        def batch_loss(batch: _Batch) -> Tensor:
            models, pick, stored = batch
            if stored is None:
                found = self.network.head(
                    self.raw[models][pick].float(), self.descriptors[models][pick].float()
                )
                return loss(models, found)
            descriptors = self._tail(stored)
            # Unlabelled models are searched by these descriptors too, so change is penalised.
            before = self.descriptors[models][pick].float()
            penalty = drift(descriptors, before) / before.square().sum(-1).mean()
            found = self.network.head(self.raw[models][pick].float(), descriptors)
            return loss(models, found) + self.recipe.keep * penalty

        def validate() -> float:
            return self.data.validation_map(self._run(self.data.gallery)["embedding"].cpu().numpy())

        return self.make_stage(step, name, subject, schedule, trainable, draw, batch_loss, validate)

    def _classification_loss(self, models: np.ndarray, found: dict[str, Tensor]) -> Tensor:
        return cross_entropy(
            found["logits"], self.labels[models], label_smoothing=self.recipe.smoothing
        )

    def _metric_loss(self, models: np.ndarray, found: dict[str, Tensor]) -> Tensor:
        penalty = drift(found["shape"], self._start["shape"][models])
        penalty = penalty + _METRIC_PENALTY * weight_drift(self._metric.weight, self._first_metric)
        return self._margin(found["shape"], self.labels[models]) + self.recipe.keep * penalty

    @torch.no_grad()
    def _run(self, models: np.ndarray) -> dict[str, Tensor]:
        descriptors = self._through_tail(models) if self._stale else self.descriptors[models]
        return self.network.head(self.raw[models].float(), descriptors.float())

    @torch.no_grad()
    def _through_tail(
        self, models: np.ndarray, advance: Callable[[int], None] = lambda count: None
    ) -> Tensor:
        def work(some: np.ndarray) -> Tensor:
            with training_precision(self.device):
                rows = self._tail(self._stored(some, self._tail_input)).half()
            advance(len(some))
            return rows

        return in_chunks(work, models, _CHUNK)

    def _tail(self, stored: np.ndarray) -> Tensor:
        """The view descriptors by the tail as it is now, from the store's features or views."""
        features = torch.from_numpy(stored).to(self.device)
        if self._tail_input == "views":
            with torch.no_grad():
                features = self.network.trunk(features)[1]
        return self.network.tail(features.float())

    def _stored(self, models: np.ndarray, name: str) -> np.ndarray:
        return self.views.stack([self.data.contents[model] for model in models], name)


def _view_features(network: Gvcnn, run: Run, backbone_sha256: str) -> FeatureStore:
    """Run the frozen trunk over the views of each model that the cache lacks."""
    config, up, inherited = network.config, run.recipe.up, None
    if run.init and run.init.config.gvcnn and run.init.config.gvcnn.tuned:
        inherited = run.init.fingerprint(GvcnnDescriptor.name)
    # The features do not depend on the head's settings, so the cache's key has fixed ones.
    trunk = replace(config, fusion="groups", metric=True, size=0, hidden=0, keys=0)
    views = view_store(
        network,
        lambda shape: draw_views(shape, find_pose(shape, up), config),
        run.cache,
        (trunk, backbone_sha256, inherited, up),
        run.trainer.device,
    )
    fill_view_store(views, run.data.paths, run.data.contents, run.trainer.progress)
    return views


@torch.no_grad()
def initialise_metric(metric: nn.Linear, descriptors: Tensor) -> None:
    """Set a metric to the principal axes of view descriptors (models, views, width)."""
    rows = descriptors.flatten(0, 1).cpu()
    axes = torch.linalg.eigh(rows.T.cov().double())[1].flip(1).T[: metric.out_features]
    metric.weight[: len(axes)] = axes.to(metric.weight)
    metric.bias.copy_(-metric.weight @ rows.mean(0).to(metric.weight))
