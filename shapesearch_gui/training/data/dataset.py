"""Labelled models: finding them, and splitting them without letting a copy cross the line."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.files.walk import models_in
from shapesearch_gui.progress import Progress

LEAST_PER_CLASS = 3  # two to learn from and one to validate on
_PARTS: dict[str, Literal["train", "test"]] = {"train": "train", "test": "test"}


@dataclass(frozen=True)
class Example:
    path: str
    label: str
    part: Literal["train", "test"] = "train"


def read_dataset(source: str | Path) -> list[Example]:
    """A folder with a subfolder for each class, or a JSON list of examples.

    `train` and `test` folders may stand above or below the classes' folders. In a list, paths
    are taken from the list's own folder.
    """
    source = Path(source).expanduser().absolute()
    if source.is_file():
        try:
            listed = msgspec.convert(json.loads(source.read_bytes()), list[Example])
        except (ValueError, msgspec.ValidationError, OSError) as error:
            raise TrainingError(
                f"{source} is no JSON list of paths and labels ({error})."
            ) from error
        return [Example(str(source.parent / e.path), e.label, e.part) for e in listed]
    if not source.is_dir():
        raise TrainingError(f"There is no folder {source}.")
    models = models_in(source, Progress())
    examples = [found for path in models if (found := example_at(path, source))]
    if not examples:
        raise TrainingError(
            f"{source} has no subfolders with 3D models. Put each class in a folder of its own."
        )
    return examples


def example_at(path: Path, root: Path) -> Example | None:
    """A model with the class and part that its folders below `root` name, if they name a class."""
    folders = path.relative_to(root).parts[:-1]
    names = [name for name in folders if name.lower() not in _PARTS]
    parts = [_PARTS[name.lower()] for name in folders if name.lower() in _PARTS]
    if not names and "train" in parts and (len(parts) > 1 or not (root / "test").is_dir()):
        names = [folders[parts.index("train")]]  # the kind that runs on rails
        parts.remove("train")
    if not names:
        return None
    return Example(str(path), os.fsencode(names[0]).decode(errors="replace"), *parts[:1])


def write_dataset(examples: Sequence[Example], file: Path) -> None:
    """The list that `read_dataset` takes."""
    file.write_bytes(to_json(examples))


def to_json(value: object) -> bytes:
    """By the standard library, which unlike msgspec can carry file names that are not UTF-8."""
    return json.dumps(msgspec.to_builtins(value), indent=1).encode()


def small_classes(
    labels: Sequence[str], copy_groups: np.ndarray, least: int = LEAST_PER_CLASS
) -> list[str]:
    """The classes with too few different models. `copy_groups` come from `copies.originals`."""
    counts = Counter(label for label, _ in set(zip(labels, copy_groups, strict=True)))
    return sorted(label for label, count in counts.items() if count < least)


def hold_out(
    labels: np.ndarray, copy_groups: np.ndarray, share: float, most: int, seed: int
) -> np.ndarray:
    """A mask of about `share` of each class: at least one model, and at most `most`.

    Copies, which must be of one class, stay together. Each class keeps two models not held out.
    """
    random, held = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        own = np.unique(copy_groups[labels == label])
        count = min(max(round(share * len(own)), 1), most, max(len(own) - 2, 0))
        held |= np.isin(copy_groups, random.permutation(own)[:count])
    return held
