"""A tile's caption: its name, with the part that differs from its neighbours' picked out."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby, zip_longest
from pathlib import PurePath
from typing import NamedTuple

from shapesearch_gui.library.paths import shown

ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
# A size such as M8x30 or 2.5, a word of a camelCase name, or any other character.
_WORD = re.compile(r"[A-Z]?\d+(?:[.,xX]\d+)*|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|.", re.DOTALL)
_SIZE = re.compile(r"[A-Z]\d|.*\d[xX]\d")
_LEAD = 3  # words and spaces, as in "Screw M8", that are kept before the first that differs
_FOLDER = 7  # letters of a folder's name, which leave room for the file's own
# What scanners and exporters call every file.
_GENERIC = {"textured", "nontextured", "texturedmesh", "model", "mesh", "scene", "untitled"}


class Run(NamedTuple):
    """A stretch of a caption."""

    text: str
    differs: bool


Caption = tuple[Run, ...]


@lru_cache(4096)
def caption(path: PurePath, neighbours: tuple[PurePath, ...]) -> Caption:
    """The words of a file's name, led by its folder if the name alone does not tell it apart."""
    stem = shown(path.stem)
    words = _WORD.findall(stem)
    telling = _telling(words, [set(_WORD.findall(shown(other.stem))) for other in neighbours])
    name = tuple(Run(word, word in telling) for word in words)
    namesakes = [n for n in neighbours if n.stem == path.stem and n.parent != path.parent]
    if not namesakes and stem.lower() not in _GENERIC:
        return name
    folder, others = _own_folder(path, namesakes)
    if stem.lower() not in _GENERIC:
        folder = _abridged(folder, others)
    return Run(shown(folder) or "/", True), Run("/", False), *name


def shortened(words: Caption, fits: Callable[[Caption], bool]) -> Caption:
    """The longest stretch that `fits` around the words that differ, or around the last of them.

    If none differs, a size stands in. With none, or if not even one fits, the result is too long.
    """
    marked = [at for at, word in enumerate(words) if word.differs]
    marked = marked or [at for at, word in enumerate(words) if _SIZE.match(word.text)]
    if not marked or fits(_stretch(words, 0, len(words))):
        return _stretch(words, 0, len(words))
    stop = marked[-1] + 1
    starts = [0] * (marked[0] <= _LEAD) + marked
    start = next((at for at in starts if fits(_stretch(words, at, stop))), marked[-1])
    while stop < len(words) and fits(_stretch(words, start, stop + 1)):
        stop += 1
    while start and fits(_stretch(words, start - 1, stop)):
        start -= 1
    return _stretch(words, start, stop)


def _stretch(words: Caption, start: int, stop: int) -> Caption:
    """These words as runs, with an ellipsis in place of the rest and of the spaces beside it."""
    kept, gap = list(words[start:stop]), [Run(ELLIPSIS, False)]
    for end, cut in ((0, start > 0), (-1, stop < len(words))):
        while cut and len(kept) > 1 and not kept[end].text[0].isalnum():
            kept.pop(end)
    runs = groupby(gap * (start > 0) + kept + gap * (stop < len(words)), lambda run: run.differs)
    return tuple(Run("".join(part.text for part in run), differs) for differs, run in runs)


def _telling(words: Sequence[str], others: Sequence[set[str]]) -> set[str]:
    """The sizes that any like name lacks, or else the words that the likest one lacks."""
    own = {word for word in words if word[0].isalnum()}
    letters = sum(len(word) for word in own if word.isalpha())
    alike = [
        other
        for other in others
        if sum(len(word) for word in own & other if word.isalpha()) > letters / 2 and own - other
    ]
    if not alike:
        return set()
    sizes = {word for other in alike for word in own - other if _SIZE.match(word)}
    return sizes or min((own - other for other in alike), key=len)


def _own_folder(path: PurePath, namesakes: Iterable[PurePath]) -> tuple[str, list[str]]:
    """The innermost folder that the namesakes do not all have in the same place, and theirs."""
    theirs = [other.parent.parts[::-1] for other in namesakes]
    for own, *others in zip_longest(path.parent.parts[::-1], *theirs):
        if own and any(other != own for other in others):
            return own, [other for other in others if other and other != own]
    return path.parent.name, []


def _abridged(folder: str, others: Iterable[str]) -> str:
    """A few letters of a long name, past the words that another begins with too."""
    if len(folder) <= _FOLDER + 1:
        return folder
    words = _WORD.findall(folder)
    start = len(words) - 1
    theirs = [_WORD.findall(other) for other in others]
    while start and all(other[:start] != words[:start] for other in theirs):
        start -= 1
    rest = "".join(words[start:])
    cut = len(rest) > _FOLDER
    return rest[:_FOLDER] + ELLIPSIS if cut else ELLIPSIS + rest
