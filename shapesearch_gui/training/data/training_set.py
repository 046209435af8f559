"""The models of one training run: which can be used, their classes, and their split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.dlan.spheres import oriented_points
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.geometry.readers.sources import content_hash
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.signature import signature
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data import dataset
from shapesearch_gui.training.data.copies import copy_checker
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.data.features import Arrays, FeatureStore, worker_loader
from shapesearch_gui.training.data.vetting import FileSummary, read_summaries, vet_examples
from shapesearch_gui.training.metrics import retrieval
from shapesearch_gui.training.recipes import Recipe

_MOST_HELD = 30  # of a class; more would only slow each epoch's validation
_LEAST_GALLERY = 5  # of a class, among which the validation models search
_RUN_LENGTH = 4  # models of a class that enter a batch together, so that it has matching pairs


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The usable models of a run, split into training and validation models."""

    paths: list[str]
    contents: list[str]  # their hashes
    labels: np.ndarray  # indices into `classes`
    classes: tuple[str, ...]
    train_indices: np.ndarray  # into `paths`
    validation_indices: np.ndarray
    gallery: np.ndarray  # the validation models, then enough others to give each a classmate
    points: FeatureStore  # each model's "signature", "points" and "normals"

    @property
    def noise(self) -> float:
        """About how far validation mAP moves between two equally good epochs, in points."""
        return 10 / len(self.validation_indices) ** 0.5

    def sample_batch(self, count: int, balance: float, random: np.random.Generator) -> np.ndarray:
        """Draw training models. A class is drawn by its size to the power `balance`."""
        labels = self.labels[self.train_indices]
        chances = np.bincount(labels, minlength=len(self.classes)) ** balance
        classes = random.choice(len(chances), -(-count // _RUN_LENGTH), p=chances / chances.sum())
        picks = [
            np.resize(random.permutation(self.train_indices[labels == c]), _RUN_LENGTH)
            for c in classes
        ]
        return np.concatenate(picks)[:count]

    def validation_map(self, embeddings: np.ndarray) -> float:
        """Validation mAP, from the gallery's embeddings."""
        found = retrieval(embeddings, self.labels[self.gallery], len(self.validation_indices))
        return found.mean_average_precision


def point_store(folder: Path, count: int) -> FeatureStore:
    """A store of each model's signature and `count` oriented points."""

    def make(shape: Shape) -> Arrays:
        points, normals = oriented_points(shape, count)
        return {"signature": signature(shape), "points": points, "normals": normals}

    return FeatureStore(folder, ("points", count), make)


def read_all(
    paths: Sequence[str], store: FeatureStore, workers: Workers, progress: Progress
) -> dict[str, FileSummary]:
    """Fill the store with each model that can be read."""
    load, summaries = worker_loader(workers, progress), dict[str, FileSummary]()

    def read(path: str) -> FileSummary:
        store.fill(path, content := content_hash(Path(path)), load)
        return FileSummary(store.read(content, "signature"), content)

    read_summaries(paths, summaries, read, progress)
    return summaries


def make_training_set(
    examples: Sequence[Example], recipe: Recipe, cache: Path, seed: int, progress: Progress
) -> TrainingSet:
    """Read and vet the training part of the examples, and hold out validation models."""
    store = point_store(cache, recipe.dlan.points)
    examples = [example for example in examples if example.part == "train"]
    with Workers() as workers:
        summaries = read_all([example.path for example in examples], store, workers, progress)
        found = vet_examples(examples, summaries, copy_checker(workers, progress))
    found.report(progress)
    if all(summary.reason for summary in summaries.values()):
        raise TrainingError("There is no readable model to train on, outside any test folders.")
    if found.error:
        raise TrainingError(found.error)
    examples, copy_groups, classes = (
        found.examples,
        np.array(found.copy_groups),
        tuple(sorted(found.sizes)),
    )
    labels = np.searchsorted(classes, [example.label for example in examples])
    mask = dataset.hold_out(labels, copy_groups, recipe.validation, _MOST_HELD, seed)
    validation_indices, train_indices = np.flatnonzero(mask), np.flatnonzero(~mask)
    missing = np.maximum(
        _LEAST_GALLERY - np.bincount(labels[validation_indices], minlength=len(classes)), 0
    )
    extra = [
        train_indices[labels[train_indices] == label][:count] for label, count in enumerate(missing)
    ]
    paths = [example.path for example in examples]
    gallery = np.concatenate([validation_indices, *extra])
    return TrainingSet(
        paths,
        [summaries[p].content for p in paths],
        labels,
        classes,
        train_indices,
        validation_indices,
        gallery,
        store,
    )
