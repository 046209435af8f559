"""The models of one training run: which can be used, their classes, and their split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.dlan.spheres import oriented_points
from shapesearch_gui.errors import ReadError, TrainingError
from shapesearch_gui.geometry.readers.sources import content_hash
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.signature import signature
from shapesearch_gui.progress import Progress
from shapesearch_gui.training import dataset
from shapesearch_gui.training.dataset import Example
from shapesearch_gui.training.features import Arrays, Store, each, reader
from shapesearch_gui.training.metrics import retrieval
from shapesearch_gui.training.recipes import Recipe

_MOST_HELD = 30  # of a class; more would only slow each epoch's validation
_LEAST_GALLERY = 5  # of a class, among which the validation models search
_TOGETHER = 4  # models of a class that enter a batch together, so that it has matching pairs


@dataclass(frozen=True, eq=False)
class Roster:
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


def read_all(paths: Sequence[str], store: Store, progress: Progress) -> dict[str, str]:
    """The content hash of each model that can be read. The others are named to the user."""

    def read(path: str) -> str | ReadError:
        try:
            store.fill(path, content := content_hash(Path(path)), load)
        except ReadError as error:
            return error
        return content

    progress.stage("Reading the models", len(paths))
    contents = {}
    with reader(progress) as load:
        for path, result in zip(paths, each(read, paths, progress), strict=True):
            if isinstance(result, ReadError):
                progress.say(f"Left out {path}: {result}")
            else:
                contents[path] = result
    return contents


def make_roster(
    examples: Sequence[Example], recipe: Recipe, cache: Path, seed: int, progress: Progress
) -> Roster:
    store = point_store(cache, recipe.dlan.points)
    examples = [example for example in examples if example.part == "train"]
    contents = read_all([example.path for example in examples], store, progress)
    examples = [example for example in examples if example.path in contents]
    if not examples:
        raise TrainingError("There is no readable model to train on, outside any test folders.")
    families = dataset.originals(store.stack([contents[e.path] for e in examples], "signature"))
    small = dataset.small_classes([example.label for example in examples], families)
    for label in small:
        progress.say(
            f"Left out the class {label}: it has under {dataset.LEAST_PER_CLASS} different models."
        )
    families = families[[example.label not in small for example in examples]]
    examples = [example for example in examples if example.label not in small]
    classes = tuple(sorted({example.label for example in examples}))
    if len(classes) < 2:
        raise TrainingError(
            f"Training needs two classes or more, each of {dataset.LEAST_PER_CLASS} different "
            f"models or more. Found {len(classes)}."
        )
    labels = np.searchsorted(classes, [example.label for example in examples])
    mask = dataset.hold_out(labels, families, recipe.validation, _MOST_HELD, seed)
    if not mask.any():
        raise TrainingError("The classes hold the same models, so none can be held out.")
    held, taught = np.flatnonzero(mask), np.flatnonzero(~mask)
    wanting = np.maximum(_LEAST_GALLERY - np.bincount(labels[held], minlength=len(classes)), 0)
    extra = [taught[labels[taught] == label][:count] for label, count in enumerate(wanting)]
    paths = [example.path for example in examples]
    gallery = np.concatenate([held, *extra])
    return Roster(
        paths, [contents[p] for p in paths], labels, classes, taught, held, gallery, store
    )
