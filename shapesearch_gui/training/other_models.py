"""Measures what new weights do to a library's models that are in none of the trained classes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.metrics import from_rankings

MOST_OTHERS = 300
FIRST_HITS = 10
NO_FOLDER = ""  # the label of a model whose folder says nothing about its kind
_PER_FOLDER = 10  # at least, so that a sampled model has others of its folder to find
_LEAST_JUDGED = 5  # models of a folder; with fewer, one search would decide
_NOTICEABLE_LOSS = 2.0  # points of a folder's mAP


@dataclass(frozen=True)
class OtherModels:
    """How the searches with a sample of the other models changed."""

    count: int
    claimed: int  # how many the new weights take for one of their classes
    same_hits: float  # the percentage of their first hits that are still among the first
    folders: dict[str, tuple[float, float]]  # mAP before and after, with a folder as a class

    @property
    def harmed(self) -> list[str]:
        """The folders whose searches got noticeably worse, the worst first."""
        losses = {name: before - after for name, (before, after) in self.folders.items()}
        return sorted((n for n in losses if losses[n] > _NOTICEABLE_LOSS), key=lambda n: -losses[n])


def sample_others(library: Sequence[Example], trained: Sequence[Example]) -> list[Example]:
    """Choose some of a library's models, labelled by folder, that are not among `trained`.

    A folder that has a trained model, or a trained class's name, becomes `NO_FOLDER`.
    """
    paths = {example.path for example in trained}
    mixed = {e.label for e in library if e.path in paths} | {e.label for e in trained}
    folders = defaultdict(list)
    for example in library:
        if example.path not in paths:
            folders[NO_FOLDER if example.label in mixed else example.label].append(example.path)
    names, random = sorted(folders), np.random.default_rng(0)
    most = max(MOST_OTHERS // max(len(names), 1), _PER_FOLDER)
    chosen = []
    for name in (names[i] for i in random.permutation(len(names))):
        some = random.permutation(len(folders[name]))[:most]
        chosen += [Example(folders[name][i], name) for i in some]
    return chosen[:MOST_OTHERS]


def measure_others(
    labels: np.ndarray, asked: np.ndarray, before: np.ndarray, after: np.ndarray, claimed: int
) -> OtherModels:
    """Compare two (asked, n - 1) rankings of n labelled models."""
    firsts = zip(before[:, :FIRST_HITS], after[:, :FIRST_HITS], strict=True)
    same_hits = 100 * float(np.mean([np.isin(old, new).mean() for old, new in firsts]))
    folders = {}
    for name in np.unique(labels[asked]):
        members = labels[asked] == name
        if name != NO_FOLDER and members.sum() >= _LEAST_JUDGED:
            old, new = (from_rankings(r[members], labels, asked[members]) for r in (before, after))
            folders[str(name)] = old.mean_average_precision, new.mean_average_precision
    return OtherModels(len(asked), claimed, same_hits, folders)
