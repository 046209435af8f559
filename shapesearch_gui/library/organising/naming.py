"""Give each cluster a name of its own, from its looks and from the words in its files' names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import fmean

import numpy as np

from shapesearch_gui.library import paths
from shapesearch_gui.library.organising.vocabulary import plural, things

_SHARED = 0.6  # of the members, that must have a word for it to name them
_NAMED, _IN_FOLDER = 0.08, 0.04  # added to a thing's cosine if all members have its words there
_RUNNER_UP = 0.012  # A thing that is this much worse than the best will do if that one is taken.
_MOST_WORDS = 3
_SAYS_NOTHING = """and the for with from new old copy final test untitled unnamed model mesh object
    part body file scene scan export import download downloads textured texture version fixed
    repaired print obj stl ply glb gltf fbx dae step lod low high poly asset data format"""


@dataclass(frozen=True, eq=False)
class Members:
    """What is known of one cluster."""

    files: list[Path]
    sides: np.ndarray  # (n, 3), the longest first
    looks: np.ndarray | None  # the mean cosine with each of the vocabulary's things


class _Words:
    """For each word that some texts have, which of them have it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._holders: dict[str, set[int]] = defaultdict(set)
        self._positions: dict[str, list[int]] = defaultdict(list)
        self._spelling: dict[str, str] = {}
        self._size = 0
        for self._size, text in enumerate(texts, 1):
            for position, word in enumerate(_words(text)):
                key = plural(word)
                self._holders[key].add(self._size)
                self._positions[key].append(position)
                self._spelling.setdefault(key, word)

    def share(self, keys: Iterable[str]) -> float:
        """Of the texts, that have all these words."""
        return len(set.intersection(*(self._holders.get(key, set()) for key in keys))) / self._size

    def shared(self) -> dict[str, str]:
        """The words that most of the texts have, in their usual order, by their plurals."""
        keys = [key for key in self._holders if self.share([key]) >= _SHARED]
        keys.sort(key=lambda key: fmean(self._positions[key]))
        return {key: self._spelling[key] for key in keys}


def name_clusters(clusters: Mapping[int, Members], kept: Mapping[int, str]) -> dict[int, str]:
    """A distinct name for each label. Those in `kept` stay, and the larger clusters choose first."""
    keys = [[plural(word) for word in _words(thing.lower(), 1)] for thing in things()]
    nouns = {thing[-1] for thing in keys}
    words = {
        label: (_Words(f.stem for f in one.files), _Words(f.parent.name for f in one.files))
        for label, one in clusters.items()
    }
    # A word that many clusters share is the name of a maker, a pack or a folder of downloads.
    uses = Counter(key for pair in words.values() for one in pair for key in one.shared())
    common = {key for key, n in uses.items() if n > max(len(clusters) / 3, 2)} - nouns
    common |= {plural(word) for word in _SAYS_NOTHING.split()}
    names, taken = dict(kept), {name.casefold() for name in kept.values()}
    for label in sorted(clusters.keys() - kept, key=lambda label: -len(clusters[label].files)):
        first, *others = _choices(clusters[label], *words[label], keys, nouns, common)
        numbered = (f"{first} ({number})" for number in count(2))
        free = (
            n for some in ([first, *others], numbered) for n in some if n.casefold() not in taken
        )
        names[label] = next(free)
        taken.add(names[label].casefold())
    return names


def _choices(
    members: Members,
    in_names: _Words,
    in_folders: _Words,
    keys: list[list[str]],
    nouns: set[str],
    common: set[str],
) -> Iterator[str]:
    """The names that would suit, the best first."""
    named, foldered = (np.array([one.share(k) for k in keys]) for one in (in_names, in_folders))
    lengths = np.sqrt([len(thing) for thing in keys])  # "pine tree" says more than "tree"
    scores = (_NAMED * named + _IN_FOLDER * foldered) * lengths
    scores += 0 if members.looks is None else members.looks
    own, folders = (
        {key: word for key, word in one.shared().items() if key not in common}
        for one in (in_names, in_folders)
    )
    if named.max() >= _SHARED:
        scores[named < _SHARED] = -1
    elif own:
        yield _phrase(own, nouns)
        return
    elif members.looks is None and max(named.max(), foldered.max()) < _SHARED / 2:
        yield _phrase(folders, nouns) if folders else _form(members.sides)
        return
    ranked = np.argsort(-scores, kind="stable")
    best = plural(things()[ranked[0]])
    yield best
    extra = [word for key, word in (own | folders).items() if key not in keys[ranked[0]]]
    yield from (f"{word} {best}" for word in extra if plural(word) != word)
    if members.looks is not None:
        close = ranked[scores[ranked] > scores[ranked[0]] - _RUNNER_UP]
        yield from (plural(things()[thing]) for thing in close)


def _phrase(words: dict[str, str], nouns: set[str]) -> str:
    """Only a noun that we know is put in the plural, since names may be in any language."""
    *before, (key, last) = list(words.items())[:_MOST_WORDS]
    return " ".join([*(word for _, word in before), key if key in nouns else last])


def _form(sides: np.ndarray) -> str:
    longest, middle, shortest = sides.T
    if np.mean(longest > 3 * middle) > 0.5:
        return "long shapes"
    return "flat shapes" if np.mean(middle > 3 * shortest) > 0.5 else "compact shapes"


def _words(text: str, shortest: int = 3) -> list[str]:
    """ "ISO7091FlatWasher_m8" has "flat" and "washer". Codes and hashes have none."""
    text = re.sub(r"\b[0-9a-f]{8,}(-[0-9a-f]{4,})*\b|[A-Z]+(?=\d)", " ", paths.shown(text))
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", text)
    found = re.findall(r"[^\W\d_]+", text.lower())
    return [word for word in found if len(word) >= shortest or not word.isascii()]
