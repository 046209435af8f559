"""Decide which of several files with the same bytes is which, after some have moved."""

import os
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol, TypeVar

from shapesearch_gui.library.paths import SEPARATOR


class Located(Protocol):
    @property
    def path(self) -> bytes: ...

    @property
    def modified(self) -> float: ...


Old = TypeVar("Old", bound=Located)
New = TypeVar("New", bound=Located)


def pair(old: Sequence[Old], new: Sequence[New], share: bool = False) -> list[tuple[Old, New]]:
    """Give each old place the likeliest new one, as far as they last; with `share`, they do.

    The longest common end of the path wins: the same path, then the same path below a renamed
    folder, then the same name. Ties go to the same date, which a move keeps, then to the same
    folder above, then to the earlier in the lists. The time is linear in the number of files.
    """
    if not old or not new or len(old) == len(new) == 1:
        return list(zip(old, new, strict=False))
    pairs: list[tuple[Old, New]] = []
    free = dict(enumerate(new))
    for test in _tests(max(len(_parts(place.path)) for place in old)):
        candidates: dict[Hashable, deque[int]] = defaultdict(deque)
        for number, place in free.items():
            candidates[_key(place, *test)].append(number)
        unpaired = []
        for source in old:
            if found := candidates.get(_key(source, *test)):
                pairs.append((source, free[found[0]] if share else free.pop(found.popleft())))
            else:
                unpaired.append(source)
        if not (old := unpaired) or not free:
            break
    return pairs


def _tests(deepest: int) -> Iterator[tuple[int, str]]:
    yield 0, "path"
    for depth in range(deepest, -1, -1):
        for tie in ("date", "folder", ""):
            yield depth, tie


def _key(place: Located, depth: int, tie: str) -> Hashable:
    """The last `depth` parts of the path, and what breaks the tie."""
    parts = _parts(place.path)
    ties = {"path": place.path, "date": place.modified, "folder": parts[: -depth - 1], "": None}
    return parts[-depth:] if depth else (), ties[tie]


@lru_cache(1 << 14)
def _parts(path: bytes) -> tuple[bytes, ...]:
    """Folders lose their suffixes, since `pack.zip` is unpacked to `pack`."""
    *folders, name = path.split(SEPARATOR)
    return *(os.path.splitext(folder)[0] for folder in folders), name  # noqa: PTH122
