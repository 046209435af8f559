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
from shapesearch_gui.training.data.copies import aligner
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.data.features import Arrays, Store, reader
from shapesearch_gui.training.data.vetting import Look, read_looks, survey
from shapesearch_gui.training.metrics import retrieval
from shapesearch_gui.training.recipes import Recipe

_MOST_HELD = 30  # of a class; more would only slow each epoch's validation
_LEAST_GALLERY = 5  # of a class, among which the validation models search
_TOGETHER = 4  # models of a class that enter a batch together, so that it has matching pairs


@dataclass(frozen=True, eq=False)
class TrainingSet:
    paths: list[str]
    contents: list[str]  # their hashes
    labels: np.ndarray  # indices into `classes`
    classes: tuple[str, ...]
    taught: np.ndarray  # indices of the models to learn from
    held: np.ndarray  # and of those to validate on
    gallery: np.ndarray  # `held`, and then enough of `taught` to give each something to find
    points: Store  # each model's "signature", "points" and "normals"

    @property
    def noise(self) -> float:
        """About how far validation mAP moves between two equally good epochs, in points."""
        return 10 / len(self.held) ** 0.5

    def draw(self, count: int, balance: float, random: np.random.Generator) -> np.ndarray:
        """A batch of taught models."""
        labels = self.labels[self.taught]
        chances = np.bincount(labels, minlength=len(self.classes)) ** balance
        classes = random.choice(len(chances), -(-count // _TOGETHER), p=chances / chances.sum())
        picks = [
            np.resize(random.permutation(self.taught[labels == c]), _TOGETHER) for c in classes
        ]
        return np.concatenate(picks)[:count]

    def score(self, embeddings: np.ndarray) -> float:
        """Validation mAP, from the gallery's embeddings."""
        found = retrieval(embeddings, self.labels[self.gallery], len(self.held))
        return found.mean_average_precision


def point_store(folder: Path, count: int) -> Store:
    def make(shape: Shape) -> Arrays:
        points, normals = oriented_points(shape, count)
        return {"signature": signature(shape), "points": points, "normals": normals}

    return Store(folder, ("points", count), make)


def read_all(
    paths: Sequence[str], store: Store, workers: Workers, progress: Progress
) -> dict[str, Look]:
    """Fill the store with each model that can be read."""
    load, looks = reader(workers, progress), dict[str, Look]()

    def read(path: str) -> Look:
        store.fill(path, content := content_hash(Path(path)), load)
        return Look(store.read(content, "signature"), content)

    read_looks(paths, looks, read, progress)
    return looks


def make_roster(
    examples: Sequence[Example], recipe: Recipe, cache: Path, seed: int, progress: Progress
) -> TrainingSet:
    store = point_store(cache, recipe.dlan.points)
    examples = [example for example in examples if example.part == "train"]
    with Workers() as workers:
        looks = read_all([example.path for example in examples], store, workers, progress)
        found = survey(examples, looks, aligner(workers, progress))
    found.tell(progress)
    if all(look.reason for look in looks.values()):
        raise TrainingError("There is no readable model to train on, outside any test folders.")
    if found.obstacle:
        raise TrainingError(found.obstacle)
    examples, families, classes = (
        found.examples,
        np.array(found.families),
        tuple(sorted(found.sizes)),
    )
    labels = np.searchsorted(classes, [example.label for example in examples])
    mask = dataset.hold_out(labels, families, recipe.validation, _MOST_HELD, seed)
    held, taught = np.flatnonzero(mask), np.flatnonzero(~mask)
    wanting = np.maximum(_LEAST_GALLERY - np.bincount(labels[held], minlength=len(classes)), 0)
    extra = [taught[labels[taught] == label][:count] for label, count in enumerate(wanting)]
    paths = [example.path for example in examples]
    gallery = np.concatenate([held, *extra])
    return TrainingSet(
        paths, [looks[p].content for p in paths], labels, classes, taught, held, gallery, store
    )
