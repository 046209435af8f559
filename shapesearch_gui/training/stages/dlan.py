"""DLAN's two training steps (the paper's section 3.3): the EE-block, then the whole network."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.dlan.descriptor import DlanDescriptor
from shapesearch_gui.descriptors.dlan.network import Dlan
from shapesearch_gui.descriptors.dlan.spheres import sample_spheres
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.features import FeatureStore
from shapesearch_gui.training.loop import Stage, in_chunks
from shapesearch_gui.training.losses import LargeMargin, drift
from shapesearch_gui.training.stages.base import NetworkTraining, Run

_QUICK_SPHERES = 40  # for validation, which runs after every epoch
_KEEP = 0.3  # a factor on `Recipe.keep`: unlike GVCNN's, this classifier shares every layer
_CHUNK = 16  # models at a time, outside training
# On fewer training models than this, DLAN would forget all other shapes. Its layers then learn at
# a share of their rate, and their batch norm keeps the starting statistics.
_FEW_MODELS, _GENTLE_RATE = 200, 0.01


class SphereBatch(NamedTuple):
    models: np.ndarray
    grids: np.ndarray  # (models, spheres, ...)
    context: np.ndarray

    def on(self, device: str) -> tuple[Tensor, Tensor]:
        return torch.from_numpy(self.grids).to(device), torch.from_numpy(self.context).to(device)


class SphereSampler:
    """Samples DLAN's input from the stored points of a list of models."""

    def __init__(
        self, network: Dlan, store: FeatureStore, contents: Sequence[str], device: str
    ) -> None:
        self.network, self.device = network, device
        self._clouds = [(store.read(c, "points"), store.read(c, "normals")) for c in contents]

    def batch(
        self, models: np.ndarray, count: int, random: np.random.Generator, stretch: float = 0
    ) -> SphereBatch:
        """Sample `count` spheres of each model."""
        drawn = []
        for model in models:
            points, normals = self._clouds[model]
            if stretch:
                factors = np.exp(random.normal(0, stretch, 3)) * random.choice((-1, 1))
                points, normals = _stretched(points, normals, factors.astype(np.float32))
            drawn.append(sample_spheres(points, normals, self.network.config, count, random))
        grids, context = np.stack([s.grids for s in drawn]), np.stack([s.context for s in drawn])
        return SphereBatch(models, grids, context)

    @torch.no_grad()
    def run(self, models: np.ndarray, output: str, count: int, progress: Progress) -> Tensor:
        """One of the network's outputs for each model, from the same spheres each time."""
        self.network.to(self.device).eval()
        random = np.random.default_rng(0)

        def work(some: np.ndarray) -> Tensor:
            progress.check()
            return self.network(*self.batch(some, count, random).on(self.device))[output].float()

        return in_chunks(work, models, _CHUNK)

    def fit_whitening(self, models: np.ndarray) -> None:
        """Fit the network's input whitening to spheres of these models."""
        random = np.random.default_rng(0)
        grids, context = self.batch(random.choice(models, 300), 8, random).on("cpu")
        self.network.ee_block.whitening.fit(grids)
        self.network.ee_block.context_whitening.fit(context)


class DlanTraining(NetworkTraining[Dlan]):
    """Trains the EE-block on single grids, and then the whole network."""

    descriptor, classifier_stage = DlanDescriptor, "whole"

    def __init__(self, network: Dlan, run: Run, config: Config, fresh: bool) -> None:
        super().__init__(network, run, config, fresh)
        self.sampler = SphereSampler(network, run.data.points, run.data.contents, self.device)
        self._gentle = not fresh and run.recipe.keep and len(run.data.train_indices) < _FEW_MODELS
        self._rate = _GENTLE_RATE if self._gentle else 1.0

    @classmethod
    def configure(cls, config: Config, run: Run) -> Config:
        return replace(config, dlan=run.recipe.dlan)

    def stages(self) -> Iterator[Stage]:
        if self.fresh:
            self.sampler.fit_whitening(self.data.train_indices)
        else:
            self.progress.stage("DLAN: computing the starting embeddings")
        anchors = None if self.fresh or not self.recipe.keep else self._starting_embeddings()
        yield self._grids_stage()
        yield self._whole_stage(anchors)

    def embed_shapes(self, models: np.ndarray) -> Tensor:
        return self.sampler.run(models, "shape", self.network.config.spheres, Progress())

    def _starting_embeddings(self) -> Tensor:
        return self.sampler.run(np.arange(len(self.labels)), "shape", _QUICK_SPHERES, self.progress)

    def _draw(self, models: int, spheres: int, random: np.random.Generator) -> SphereBatch:
        chosen = self.data.sample_batch(models, self.recipe.balance, random)
        return self.sampler.batch(chosen, spheres, random, self.recipe.stretch)

    def _inputs(self, batch: SphereBatch) -> tuple[Tensor, Tensor]:
        """The input of a training step, for which the trainer has set training mode."""
        if self._gentle:
            self.network.ee_block.eval()
        return batch.on(self.device)

    def _grids_stage(self) -> Stage:
        """Step 1: classify single grids by their model's label, through the EE-block."""
        recipe, data, block = self.recipe, self.data, self.network.ee_block
        layer = nn.Linear(self.network.config.layers[-1], len(data.classes))
        per_model = max(recipe.dlan_grids.batch // 64, 1)  # grids of one model in a batch
        draw = partial(self._draw, recipe.dlan_grids.batch // per_model, per_model)

        def loss(batch: SphereBatch) -> Tensor:
            grids, context = self._inputs(batch)
            logits = layer(block(grids.flatten(0, 1), context.flatten(0, 1)))
            labels = self.labels[batch.models].repeat_interleave(per_model)
            return cross_entropy(logits, labels, label_smoothing=recipe.smoothing)

        def validate() -> float:
            pooled = self.sampler.run(data.gallery, "pooled", _QUICK_SPHERES, self.progress)
            return data.validation_map(normalize(layer(pooled).float().softmax(-1)).cpu().numpy())

        subject, trainable = "the EE-block on labelled grids", [(block, self._rate), (layer, 1.0)]
        return self.make_stage(
            1, "grids", subject, recipe.dlan_grids, trainable, draw, loss, validate
        )

    def _whole_stage(self, anchors: Tensor | None) -> Stage:
        recipe, data, network, margin = (self.recipe, self.data, self.network, LargeMargin())
        draw = partial(self._draw, recipe.dlan_whole.batch, recipe.grids)

        def loss(batch: SphereBatch) -> Tensor:
            models, found = batch.models, network(*self._inputs(batch))
            labels = self.labels[models]
            total = cross_entropy(found["logits"], labels, label_smoothing=recipe.smoothing)
            if network.config.hidden:  # the classifier then bypasses the AC-block's layers
                total = total + margin(found["shape"], labels)
            if anchors is not None:
                total = total + recipe.keep * _KEEP * drift(found["shape"], anchors[models])
            return total

        def validate() -> float:
            rows = self.sampler.run(data.gallery, "embedding", _QUICK_SPHERES, self.progress)
            return data.validation_map(rows.cpu().numpy())

        assert network.classifier
        trainable = [
            (network.ee_block, recipe.block_rate * self._rate),
            (nn.ModuleList([network.compression, network.output]), self._rate),
            (nn.ModuleList([margin, network.classifier]), 1.0),
        ]
        name, subject = self.classifier_stage, "the whole network"
        return self.make_stage(2, name, subject, recipe.dlan_whole, trainable, draw, loss, validate)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _stretched(
    points: np.ndarray, normals: np.ndarray, factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Oriented points scaled along each axis, and brought back to their former radius."""
    moved, turned = np.empty_like(points), np.empty_like(normals)
    before = after = np.float32(1e-12)
    for i in range(len(points)):
        old = new = length = np.float32(1e-12)
        for k in range(3):
            moved[i, k], turned[i, k] = points[i, k] * factors[k], normals[i, k] / factors[k]
            old, new = old + points[i, k] ** 2, new + moved[i, k] ** 2
            length += turned[i, k] ** 2
        before, after = max(before, old), max(after, new)
        for k in range(3):
            turned[i, k] /= np.sqrt(length)
    return moved * np.sqrt(before / after), turned
