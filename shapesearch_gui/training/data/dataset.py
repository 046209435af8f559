"""Reads a data set of labelled models, and splits it so that copies stay on one side."""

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
    """A model's file, its class, and the part of the data set that it is in."""

    path: str
    label: str
    part: Literal["train", "test"] = "train"


def read_dataset(source: str | Path) -> list[Example]:
    """Read a folder with a subfolder for each class, or a JSON list of examples.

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
    """The example whose class and part the folders below `root` name, or None if no class."""
    folders = path.relative_to(root).parts[:-1]
    names = [name for name in folders if name.lower() not in _PARTS]
    parts = [_PARTS[name.lower()] for name in folders if name.lower() in _PARTS]
    if not names and "train" in parts and (len(parts) > 1 or not (root / "test").is_dir()):
        names = [folders[parts.index("train")]]  # a class that is itself called "train"
        parts.remove("train")
    if not names:
        return None
    return Example(str(path), os.fsencode(names[0]).decode(errors="replace"), *parts[:1])


def write_dataset(examples: Sequence[Example], file: Path) -> None:
    """Write a JSON list that `read_dataset` can read."""
    file.write_bytes(to_json(examples))


def to_json(value: object) -> bytes:
    """Encode with the standard library, which unlike msgspec accepts file names not in UTF-8."""
    return json.dumps(msgspec.to_builtins(value), indent=1).encode()


def small_classes(
    labels: Sequence[str], copy_groups: np.ndarray, least: int = LEAST_PER_CLASS
) -> list[str]:
    """The classes with too few different models. `copy_groups` is from `copies.originals`."""
    counts = Counter(label for label, _ in set(zip(labels, copy_groups, strict=True)))
    return sorted(label for label, count in counts.items() if count < least)


def hold_out(
    labels: np.ndarray, copy_groups: np.ndarray, share: float, most: int, seed: int
) -> np.ndarray:
    """Choose the validation models, as a mask: about `share` of each class, from 1 to `most`.

    Copies, which must be of one class, stay together. Each class keeps two models not held out.
    """
    random, held = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        own = np.unique(copy_groups[labels == label])
        count = min(max(round(share * len(own)), 1), most, max(len(own) - 2, 0))
        held |= np.isin(copy_groups, random.permutation(own)[:count])
    return held
