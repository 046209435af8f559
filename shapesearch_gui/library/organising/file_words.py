"""The words that the names of some files have in common."""

import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from shapesearch_gui.library import paths
from shapesearch_gui.library.organising.vocabulary import plural

SHARED = 0.6  # of the names, that must have a word for it to count as theirs
_CODES = re.compile(r"(?<![A-Za-z])[0-9a-f-]{12,}(?![A-Za-z])|[A-Z]+(?=\d)|(?<=\d)[A-Z]+(?![a-z])")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class FileWords:
    """Which of some names have each word. A word's key is its plural, so that both forms count."""

    def __init__(self, names: Iterable[str]) -> None:
        self._holders: dict[str, set[int]] = defaultdict(set)
        positions: dict[str, list[int]] = defaultdict(list)
        spelling: dict[str, str] = {}
        listed = list(names)
        self._size = len(listed)
        for number, name in enumerate(listed):
            for position, word in enumerate(words_in(name)):
                key = plural(word)
                self._holders[key].add(number)
                positions[key].append(position)
                spelling.setdefault(key, word)
        keys = [key for key in spelling if self.share([key]) >= SHARED]
        self._shared = {k: spelling[k] for k in sorted(keys, key=lambda k: fmean(positions[k]))}

    def share(self, keys: list[str]) -> float:
        """Of the names, that have all these words."""
        if keys[0] not in self._holders:
            return 0.0
        return len(set.intersection(*(self._holders.get(key, set()) for key in keys))) / self._size

    def shared(self) -> dict[str, str]:
        """The words that most of the names have, by their keys and in their usual order."""
        return self._shared


def words_in(name: str, shortest: int = 3) -> list[str]:
    """The name ISO7091FlatWasher_m8 has "flat" and "washer". Codes and hashes have no words."""
    text = _CAMEL_CASE.sub(" ", _CODES.sub(" ", paths.shown(name)))
    found = re.findall(r"[^\W\d_]+", text.lower())
    return [word for word in found if len(word) >= shortest or not word.isascii()]
