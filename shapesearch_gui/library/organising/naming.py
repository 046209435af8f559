"""Give each cluster a name of its own, from its looks and from the words in its files' names."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapesearch_gui.library.organising.file_words import SHARED, FileWords, words_in
from shapesearch_gui.library.organising.vocabulary import plural, things

_NAMED, _IN_FOLDER = 0.08, 0.04  # added to a thing's cosine if all members have its words there
_RUNNER_UP = 0.012  # A thing that is this much worse than the best will do if that one is taken.
_MOST_WORDS = 3
_SAYS_NOTHING = """and the for with from new old copy final test untitled unnamed model mesh object
    part body file scene scan export import download textured texture version fixed repaired print
    obj stl ply glb gltf fbx dae step lod low high poly asset data format class type size thing
    item img default left right top bottom front back small medium large big"""


@dataclass(frozen=True, eq=False)
class Models:
    """What is known of the models in the clusters, with a row for each."""

    files: list[Path]
    sides: np.ndarray  # (n, 3), the longest first
    looks: np.ndarray | None  # (n, things): about the cosine with each of the vocabulary's things


class _Choices(NamedTuple):
    best: str
    narrower: list[str]  # with a further word of the files' names
    others: list[str]  # that suit the looks almost as well


class Namer:
    """`members` gives the rows of `models` that are in each cluster."""

    def __init__(self, models: Models, members: Mapping[int, np.ndarray]) -> None:
        self._models, self._members = models, members
        self._keys = [[plural(word) for word in words_in(thing.lower(), 1)] for thing in things()]
        self._nouns = {keys[-1] for keys in self._keys}
        self._in_names, self._in_folders = (
            {
                label: FileWords(text(models.files[row]) for row in rows)
                for label, rows in members.items()
            }
            for text in (lambda file: file.stem, lambda file: file.parent.name)
        )
        # A word that many clusters share is the name of a maker, a pack or a folder of downloads.
        uses = Counter(
            key
            for label in members
            for key in self._in_names[label].shared() | self._in_folders[label].shared()
        )
        self._common = {key for key, n in uses.items() if n > max(len(members) / 3, 2)}
        self._common = (self._common - self._nouns) | set(map(plural, _SAYS_NOTHING.split()))

    def namesakes(self) -> dict[int, int]:
        """For each cluster, the first one whose files are named after just the same thing.

        The short and the long sizes of one screw look unlike, but belong together.
        """
        first: dict[frozenset[str] | int, int] = {}
        found = {}
        for label in self._members:
            words = frozenset(self._telling(self._in_names[label]))
            found[label] = first.setdefault(words if words & self._nouns else label, label)
        return found

    def names(self, kept: Mapping[int, str]) -> dict[int, str]:
        """A distinct name for each cluster. The `kept` stay, and large clusters choose first."""
        names, taken = dict(kept), {name.casefold() for name in kept.values()}
        choices = {label: self._choices(label) for label in self._members}
        wanted = Counter(one.best for one in choices.values())
        for label in sorted(self._members.keys() - kept, key=lambda one: -len(self._members[one])):
            best, narrower, others = choices[label]
            numbered = (f"{best} ({number})" for number in count(2))
            tried = chain(narrower * (wanted[best] > 1), [best], narrower, others, numbered)
            names[label] = next(name for name in tried if name.casefold() not in taken)
            taken.add(names[label].casefold())
        return names

    def _choices(self, label: int) -> _Choices:
        rows = self._members[label]
        in_names, in_folders = self._in_names[label], self._in_folders[label]
        named, foldered = (
            np.array(list(map(one.share, self._keys))) for one in (in_names, in_folders)
        )
        lengths = np.sqrt(list(map(len, self._keys)))  # "pine tree" says more than "tree"
        scores, looks = (_NAMED * named + _IN_FOLDER * foldered) * lengths, self._models.looks
        scores += 0 if looks is None else looks[rows].mean(0)
        own = self._telling(in_names)
        if named.max() >= SHARED:
            scores[named < SHARED] = -1
        elif own:
            return _Choices(self._phrase(own), [], [])
        elif looks is None and max(named.max(), foldered.max()) < SHARED / 2:
            folders = self._telling(in_folders)
            best = self._phrase(folders) if folders else _form(self._models.sides[rows])
            return _Choices(best, [], [])
        ranked = np.argsort(-scores, kind="stable")
        best = plural(things()[ranked[0]])
        extra = [word for key, word in own.items() if key not in self._keys[ranked[0]]]
        close = ranked[scores[ranked] > scores[ranked[0]] - _RUNNER_UP]
        return _Choices(
            best,
            [f"{word} {best}" for word in extra if plural(word) != word],
            [plural(things()[thing]) for thing in close if looks is not None and not own],
        )

    def _telling(self, words: FileWords) -> dict[str, str]:
        return {key: word for key, word in words.shared().items() if key not in self._common}

    def _phrase(self, words: dict[str, str]) -> str:
        """Only a noun that we know is put in the plural, since names may be in any language."""
        *before, (key, last) = list(words.items())[:_MOST_WORDS]
        return " ".join([*(word for _, word in before), key if key in self._nouns else last])


def _form(sides: np.ndarray) -> str:
    longest, middle, shortest = sides.T
    if np.mean(longest > 3 * middle) > 0.5:
        return "long shapes"
    return "flat shapes" if np.mean(middle > 3 * shortest) > 0.5 else "compact shapes"
