"""Vets labelled models for training, evaluation and the wizard: which can be used, and why not."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.readers.sources import content_hash
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.signature import SIGNATURE_SIZE, signature
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.copies import originals
from shapesearch_gui.training.data.dataset import LEAST_PER_CLASS, Example, small_classes
from shapesearch_gui.training.data.features import parallel_map

PICTURE = 160  # pixels along a side
WarningKind = Literal["unreadable", "ambiguous", "leak", "copy"]


@dataclass(frozen=True, eq=False)
class FileSummary:
    """What reading one file gave: a signature, or the reason why there is none."""

    signature: np.ndarray | None = None
    content: str = ""  # the hash of its bytes
    picture: bytes | None = None
    reason: str = ""


@dataclass(frozen=True)
class DataWarning:
    """A file that is left out, or that is a copy of another."""

    kind: WarningKind
    path: str
    text: str  # what is the matter, and what is done about it


@dataclass(frozen=True)
class VettedExamples:
    """The examples that can be used, and what was wrong with the others."""

    examples: list[Example]  # those to use, of both parts
    copy_groups: list[int]  # a number for each of them, which its copies share
    repeats: list[str]  # the paths among them that are copies of an earlier one
    small: list[str]  # the classes that are left out for their size
    warnings: list[DataWarning]

    @property
    def sizes(self) -> Counter[str]:
        """How many models each usable class has."""
        return Counter(example.label for example in self.examples)

    @property
    def error(self) -> str:
        """Why training cannot start, if it cannot."""
        if len(self.sizes) >= 2:
            return ""
        return (
            f"Training needs two classes or more, each with at least {LEAST_PER_CLASS} different "
            f"models. There {'is only one' if self.sizes else 'are none'}."
        )

    def report(self, progress: Progress) -> None:
        """Tell the user what was left out, in a message for each file or class."""
        for finding in self.warnings:
            if finding.kind != "copy":
                progress.say(f"{finding.path}: {finding.text}")
        for label in self.small:
            progress.say(f"Left out the class {label}: it has too few different, usable models.")


def draw_thumbnail(shape: Shape) -> bytes:
    from shapesearch_gui.rendering.thumbnails import thumbnail

    return thumbnail(shape, find_pose(shape), PICTURE)


def summarise_file(path: str, draw: bool) -> FileSummary:
    """Read a file's signature and hash, and with `draw` its thumbnail. May raise ReadError."""
    shape = load(path)
    return FileSummary(
        signature(shape), content_hash(Path(path)), draw_thumbnail(shape) if draw else None
    )


def read_summaries(
    paths: Sequence[str],
    summaries: dict[str, FileSummary],
    read: Callable[[str], FileSummary],
    progress: Progress,
) -> None:
    """Add the missing paths to `summaries`. A ReadError from `read` is stored as the reason."""

    def one(path: str) -> None:
        progress.check()
        try:
            summaries[path] = read(path)
        except ReadError as error:
            summaries[path] = FileSummary(reason=str(error))

    lacking = [path for path in dict.fromkeys(paths) if path not in summaries]
    progress.stage("Reading the models", len(lacking))
    for _ in parallel_map(one, lacking, progress):
        pass


def vet_examples(
    examples: Sequence[Example],
    summaries: Mapping[str, FileSummary],
    is_copy: Callable[[str, str], bool],
    least: int = LEAST_PER_CLASS,
) -> VettedExamples:
    """Leave out unreadable files, small classes, shapes in two classes, and leaked test models.

    `is_copy` decides about two paths whose moments agree. A class needs `least` different models
    in the training part.
    """
    signatures = {
        e.path: found for e in examples if (found := summaries[e.path].signature) is not None
    }
    warnings = [
        DataWarning("unreadable", path, f"Left out. {summaries[path].reason}")
        for path in dict.fromkeys(e.path for e in examples if e.path not in signatures)
    ]
    # With the training part first, a copy in the test part is never the original.
    readable = sorted((e for e in examples if e.path in signatures), key=lambda e: e.part == "test")
    by_content: dict[str, Example] = {}  # the first of each; the same bytes need no alignment
    for example in readable:
        by_content.setdefault(summaries[example.path].content, example)
    distinct = list(by_content.values())
    firsts = originals(
        np.array([signatures[e.path] for e in distinct]).reshape(-1, SIGNATURE_SIZE),
        lambda a, b: is_copy(distinct[a].path, distinct[b].path),
    )
    family = dict(zip(by_content, firsts.tolist(), strict=True))
    original = {e: distinct[family[summaries[e.path].content]] for e in readable}

    kept = _large_enough(readable, original, least)
    labels = defaultdict(set)
    for example in kept:
        if example.part == "train":
            labels[original[example]].add(example.label)
    clear = []
    for example in kept:
        first = original[example]
        if len(labels[first]) > 1:
            names = " and ".join(f"“{label}”" for label in sorted(labels[first]))
            text = f"Left out. The same shape is in {names}, which would teach a contradiction."
            warnings.append(DataWarning("ambiguous", example.path, text))
        elif example.part == "test" and labels[first]:
            text = f"Left out of the test. It is a copy of {_name(first)}, which is trained on."
            warnings.append(DataWarning("leak", example.path, text))
        else:
            clear.append(example)

    kept, repeats = _large_enough(clear, original, least), []
    earliest: dict[Example, Example] = {}
    for example in kept:
        first = earliest.setdefault(original[example], example)
        if first != example:
            repeats.append(example.path)
            text = f"A copy of {_name(first)}. Both stay on the same side of the split."
            warnings.append(DataWarning("copy", example.path, text))
    small = sorted({e.label for e in examples} - {e.label for e in kept})
    return VettedExamples(
        kept,
        [family[summaries[e.path].content] for e in kept],
        repeats,
        small,
        list(dict.fromkeys(warnings)),
    )


def _large_enough(
    examples: list[Example], original: Mapping[Example, Example], least: int
) -> list[Example]:
    if not least:
        return examples
    train_part = [example for example in examples if example.part == "train"]
    copy_groups = np.unique([original[e].path for e in train_part], return_inverse=True)[1]
    labels = [example.label for example in train_part]
    large = set(labels) - set(small_classes(labels, copy_groups, least))
    return [example for example in examples if example.label in large]


def _name(example: Example) -> str:
    return Path(example.path).name
