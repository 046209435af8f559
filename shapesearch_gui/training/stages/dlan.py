"""DLAN's two training steps (the paper's section 3.3): the EE-block, then the whole network."""

from collections.abc import Iterator, Sequence

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from shapesearch_gui.descriptors.dlan.network import Dlan
from shapesearch_gui.descriptors.dlan.spheres import sample_spheres
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.features import FeatureStore
from shapesearch_gui.training.data.training_set import TrainingSet
from shapesearch_gui.training.loop import Stage, in_chunks
from shapesearch_gui.training.losses import LargeMargin, drift
from shapesearch_gui.training.recipes import Recipe

_QUICK_SPHERES = 40  # for validation, which runs after every epoch
_KEEP = 0.3  # of the recipe's: unlike in GVCNN, the classifier has to share every layer
_CHUNK = 16  # models at a time, outside training


class SphereSampler:
    """Fresh spheres for any of a list of models."""

    def __init__(
        self, network: Dlan, store: FeatureStore, contents: Sequence[str], device: str
    ) -> None:
        self.network, self.device = network, device
        self._clouds = [(store.read(c, "points"), store.read(c, "normals")) for c in contents]

    def batch(
        self, models: np.ndarray, count: int, random: np.random.Generator, stretch: float = 0
    ) -> tuple[Tensor, Tensor]:
        """Grids and context, with `count` spheres for each model."""
        drawn = []
        for model in models:
            points, normals = self._clouds[model]
            if stretch:
                factors = np.exp(random.normal(0, stretch, 3)) * random.choice((-1, 1))
                points, normals = _stretched(points, normals, factors.astype(np.float32))
            drawn.append(sample_spheres(points, normals, self.network.config, count, random))
        grids, context = np.stack([s.grids for s in drawn]), np.stack([s.context for s in drawn])
        return torch.from_numpy(grids).to(self.device), torch.from_numpy(context).to(self.device)

    @torch.no_grad()
    def run(self, models: np.ndarray, output: str, count: int, progress: Progress) -> Tensor:
        """One of the network's outputs for each model, from the same spheres each time."""
        self.network.to(self.device).eval()
        random = np.random.default_rng(0)

        def work(some: np.ndarray) -> Tensor:
            progress.check()
            return self.network(*self.batch(some, count, random))[output].float()

        return in_chunks(work, models, _CHUNK)

    def fit_whitening(self, models: np.ndarray) -> None:
        random = np.random.default_rng(0)
        grids, context = self.batch(random.choice(models, 300), 8, random)
        self.network.ee_block.whitening.fit(grids.cpu())
        self.network.ee_block.context_whitening.fit(context.cpu())


class DlanTraining:
    classifier_stage = "whole"  # before it has had an epoch, the network is not worth keeping

    def __init__(
        self,
        network: Dlan,
        training_set: TrainingSet,
        recipe: Recipe,
        fresh: bool,
        device: str,
        progress: Progress,
    ) -> None:
        """A `fresh` network is random, and has no embedding worth keeping."""
        self.network, self.training_set, self.recipe, self.fresh = (
            network,
            training_set,
            recipe,
            fresh,
        )
        self.progress = progress
        self.sampler = SphereSampler(network, training_set.points, training_set.contents, device)
        self.labels = torch.from_numpy(training_set.labels).to(device)

    def stages(self) -> Iterator[Stage]:
        if self.fresh:
            self.sampler.fit_whitening(self.training_set.train_indices)
        else:
            self.progress.stage("DLAN: noting the starting embeddings")
        anchors = None if self.fresh or not self.recipe.keep else self._starting_embeddings()
        yield self._grids_stage()
        yield self._whole_stage(anchors)

    def embed_shapes(self, models: np.ndarray) -> Tensor:
        return self.sampler.run(models, "shape", self.network.config.spheres, Progress())

    def _starting_embeddings(self) -> Tensor:
        return self.sampler.run(np.arange(len(self.labels)), "shape", _QUICK_SPHERES, self.progress)

    def _grids_stage(self) -> Stage:
        """Each grid has its model's label, and a classification layer follows the EE-block."""
        recipe, training_set, block = self.recipe, self.training_set, self.network.ee_block
        layer = nn.Linear(self.network.config.layers[-1], len(training_set.classes))
        per_model = max(recipe.dlan_grids.batch // 64, 1)  # grids of one model in a batch

        def loss(random: np.random.Generator) -> Tensor:
            models = training_set.sample_batch(
                recipe.dlan_grids.batch // per_model, recipe.balance, random
            )
            grids, context = self.sampler.batch(models, per_model, random, recipe.stretch)
            logits = layer(block(grids.flatten(0, 1), context.flatten(0, 1)))
            labels = self.labels[models].repeat_interleave(per_model)
            return cross_entropy(logits, labels, label_smoothing=recipe.smoothing)

        def validate() -> float:
            pooled = self.sampler.run(training_set.gallery, "pooled", _QUICK_SPHERES, self.progress)
            return training_set.validation_map(
                normalize(layer(pooled).float().softmax(-1)).cpu().numpy()
            )

        title = "DLAN, step 1: the EE-block on labelled grids"
        size, trainable = (
            len(training_set.train_indices) * recipe.grids,
            [(block, 1.0), (layer, 1.0)],
        )
        return Stage(
            "dlan",
            1,
            "grids",
            title,
            recipe.dlan_grids,
            size,
            self.network,
            trainable,
            loss,
            validate,
        )

    def _whole_stage(self, anchors: Tensor | None) -> Stage:
        recipe, training_set, network, margin = (
            self.recipe,
            self.training_set,
            self.network,
            LargeMargin(),
        )

        def loss(random: np.random.Generator) -> Tensor:
            models = training_set.sample_batch(recipe.dlan_whole.batch, recipe.balance, random)
            found = network(*self.sampler.batch(models, recipe.grids, random, recipe.stretch))
            labels = self.labels[models]
            total = cross_entropy(found["logits"], labels, label_smoothing=recipe.smoothing)
            if network.config.hidden:  # the classifier then bypasses the AC-block's layers
                total = total + margin(found["shape"], labels)
            if anchors is not None:
                total = total + recipe.keep * _KEEP * drift(found["shape"], anchors[models])
            return total

        def validate() -> float:
            rows = self.sampler.run(
                training_set.gallery, "embedding", _QUICK_SPHERES, self.progress
            )
            return training_set.validation_map(rows.cpu().numpy())

        rest = nn.ModuleList(
            [margin, *(m for m in network.children() if m is not network.ee_block)]
        )
        trainable = [(network.ee_block, recipe.block_rate), (rest, 1.0)]
        title = "DLAN, step 2: the whole network"
        size = len(training_set.train_indices)
        return Stage(
            "dlan",
            2,
            self.classifier_stage,
            title,
            recipe.dlan_whole,
            size,
            network,
            trainable,
            loss,
            validate,
        )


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
