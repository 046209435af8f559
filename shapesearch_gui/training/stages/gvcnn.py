"""GVCNN's training, in two steps of our own, since the paper gives no schedule.

Step 1 trains the scorer and the classifier on a frozen backbone. Step 2 tunes the backbone's
last stages with them, and then learns the metric.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.inference.device import mixed_precision
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.features import FeatureStore
from shapesearch_gui.training.data.training_set import TrainingSet
from shapesearch_gui.training.loop import Stage, in_chunks
from shapesearch_gui.training.losses import LargeMargin, drift, weight_drift
from shapesearch_gui.training.recipes import Recipe, Schedule

_CHUNK = 8  # models at a time through the tail, outside training
_METRIC_PENALTY = (
    30  # of the metric: a few hundred models leave most of its directions free to wander
)
_SCORER_RATE = 0.05  # of the head's; at the full rate the scores swing across all groups each step


class GvcnnTraining:
    classifier_stage = "head"  # before it has had an epoch, the network is not worth keeping

    def __init__(
        self,
        network: Gvcnn,
        training_set: TrainingSet,
        recipe: Recipe,
        views: FeatureStore,
        fresh: bool,
        device: str,
        progress: Progress,
    ) -> None:
        """A `fresh` network has only its backbone pretrained."""
        self.network, self.training_set, self.recipe, self.views = (
            network.to(device).eval(),
            training_set,
            recipe,
            views,
        )
        self.fresh, self.device, self.progress = fresh, device, progress
        self.labels = torch.from_numpy(training_set.labels).to(device)
        all_models = np.arange(len(training_set.labels))
        self.raw, self.descriptors = (
            self._read(all_models, "raw"),
            self._read(all_models, "descriptors"),
        )
        self._stale = False  # whether the tail has changed since `descriptors` were made

    def stages(self) -> Iterator[Stage]:
        network, recipe, taught = self.network, self.recipe, self.training_set.train_indices
        if self.fresh:
            network.standardise.fit(self.raw[taught[:: len(taught) // 500 + 1]].float())
            if isinstance(network.metric, nn.Linear):
                initialise_metric(network.metric, self.descriptors[taught].float())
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
            self.progress.stage("GVCNN: looking again", len(self.labels))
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
        what: str,
        schedule: Schedule,
        trainable: list,
        loss: Callable[[np.ndarray, dict[str, Tensor]], Tensor],
    ) -> Stage:
        def batch_loss(random: np.random.Generator) -> Tensor:
            models = self.training_set.sample_batch(schedule.batch, self.recipe.balance, random)
            count = self.raw.shape[1]
            views = random.permuted(np.tile(np.arange(count), (len(models), 1)), axis=1)
            pick = np.arange(len(models))[:, None], views[:, : self.recipe.views or count]
            if not self._stale:
                found = self.network.head(
                    self.raw[models][pick].float(), self.descriptors[models][pick].float()
                )
                return loss(models, found)
            descriptors = self._tail(models, pick)
            # Models of no class are searched by these same descriptors, so they must not stray.
            before = self.descriptors[models][pick].float()
            penalty = drift(descriptors, before) / before.square().sum(-1).mean()
            found = self.network.head(self.raw[models][pick].float(), descriptors)
            return loss(models, found) + self.recipe.keep * penalty

        def validate() -> float:
            return self.training_set.validation_map(
                self._run(self.training_set.gallery)["embedding"].cpu().numpy()
            )

        title, size = f"GVCNN, step {step}: {what}", len(self.training_set.train_indices)
        return Stage(
            "gvcnn",
            step,
            name,
            title,
            schedule,
            size,
            self.network,
            trainable,
            batch_loss,
            validate,
        )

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
            with mixed_precision(self.device):
                rows = self._tail(some).half()
            advance(len(some))
            return rows

        return in_chunks(work, models, _CHUNK)

    def _tail(self, models: np.ndarray, pick: tuple = ()) -> Tensor:
        """The view descriptors by the tail as it is now."""
        if "features" in self.views.names(self.training_set.contents[0]):
            return self.network.tail(self._read(models, "features")[pick].float())
        with torch.no_grad():
            features = self.network.trunk(self._read(models, "views")[pick])[1]
        return self.network.tail(features)

    def _read(self, models: np.ndarray, name: str) -> Tensor:
        contents = [self.training_set.contents[model] for model in models]
        return torch.from_numpy(self.views.stack(contents, name)).to(self.device)


@torch.no_grad()
def initialise_metric(metric: nn.Linear, descriptors: Tensor) -> None:
    """Set a metric to the principal axes of view descriptors (models, views, width)."""
    rows = descriptors.flatten(0, 1).cpu()
    axes = torch.linalg.eigh(rows.T.cov().double())[1].flip(1).T[: metric.out_features]
    metric.weight[: len(axes)] = axes.to(metric.weight)
    metric.bias.copy_(-metric.weight @ rows.mean(0).to(metric.weight))
