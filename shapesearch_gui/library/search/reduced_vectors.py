"""Short stand-ins for a build's vectors, from which a shortlist is drawn without reading SQLite.

A sketch is a vector's direction along the library's principal axes. A plain table holds them all.
Annoy's trees hold their leading halves, and so pick the rows of the table that are worth comparing.
"""

import weakref
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors.fusion import unit

if TYPE_CHECKING:
    from annoy import AnnoyIndex

AXES = 128  # for the shape; class evidence gets its own on top
TREES = 16
_NOMINEES = 4  # that Annoy gives for each item that is wanted
_CELL = np.dtype("<i2")
_SCALE = 32_000
_BLOCK = 2048  # rows that are compared at once, and fit the processor's cache
_STRETCH = 1 << 17  # rows that are mapped at once: 32 MB


class ReducedVectorWriter:
    """Takes the vectors of one method a page at a time. `sample` (n, d) decides the axes.

    Without `trees` it writes only the table.
    """

    def __init__(
        self, folder: Path, method: str, sample: np.ndarray, axes: int, trees: bool = True
    ) -> None:
        self._axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :axes].copy()
        np.save(folder / f"{method}.axes.npy", self._axes)
        self._table, self._tree = folder / f"{method}.table", _new_tree(self._axes)
        self._trees = trees
        if trees:
            with chdir(folder):  # Annoy cannot take every path: see `ReducedVectors`
                self._tree.on_disk_build(f"{method}.ann")

    def add(self, vectors: np.ndarray) -> None:
        sketches = unit(vectors @ self._axes)
        with self._table.open("ab") as table:
            table.write((sketches * _SCALE).astype(_CELL).tobytes())
        if self._trees:
            halves = sketches[:, : self._tree.f].tolist()
            for item, half in enumerate(halves, self._tree.get_n_items()):
                self._tree.add_item(item, half)

    def finish(self) -> None:
        if self._tree.get_n_items():
            self._tree.build(TREES)
        self._tree.unload()


class ReducedVectors:
    """Answers with items, which are rows of the build, the nearest first."""

    def __init__(self, folder: Path, method: str, trees: bool = True) -> None:
        self._axes = np.load(folder / f"{method}.axes.npy")
        self._table = _Table(folder / f"{method}.table", self._axes.shape[1])
        self._tree = _new_tree(self._axes)
        # Annoy hands the C library a path as UTF-8, which on Windows is right only for ASCII.
        with suppress(OSError, UnicodeError):
            if trees:
                self._tree.load(str(folder / f"{method}.ann"))

    def effort(self, count: int) -> int:
        """Annoy's `search_k`. benchmarks/scale.py shows the recall that this gives."""
        return count * max(96, round(0.3 * len(self._table) ** 0.5))

    def around(self, vector: np.ndarray, count: int, effort: int) -> np.ndarray:
        """About the nearest of all, by Annoy."""
        count, found = min(count, len(self._table)), []
        if self._tree.get_n_items():
            half = (vector @ self._axes[:, : self._tree.f]).tolist()
            found = self._tree.get_nns_by_vector(half, _NOMINEES * count, effort)
        if len(found) < count:  # some of Annoy's builds for macOS find a single neighbour
            return self.among(vector, count, np.arange(len(self._table)))
        return self.among(vector, count, np.sort(np.array(found, np.int64)))

    def among(self, vector: np.ndarray, count: int, items: np.ndarray) -> np.ndarray:
        """The nearest of the rising `items`, each of which is compared."""
        sketch, far = -vector @ self._axes, np.empty(len(items), np.float32)
        for places, rows in self._table.blocks(items):
            far[places] = rows.astype(np.float32) @ sketch
        near = np.argpartition(far, count)[:count] if count < len(far) else np.arange(len(far))
        return items[near[np.argsort(far[near], kind="stable")]]


class _Table:
    """Mapped whole, a table would stay in the program's memory after a single scan."""

    def __init__(self, file: Path, width: int) -> None:
        self._width, self._bytes = width, width * _CELL.itemsize
        self._length = file.stat().st_size // self._bytes
        self._file = file.open("rb", 0)  # It stays readable after a newer build replaces it.
        weakref.finalize(self, self._file.close)
        self._mapped: dict[int, np.ndarray] = {}  # the last stretch, by its first row

    def __len__(self) -> int:
        return self._length

    def blocks(self, items: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows of the rising `items`, some at a time, with their places among those."""
        if len(items) <= 2 * _BLOCK and self._length > _STRETCH:  # too few to be worth mapping
            cells = np.frombuffer(b"".join(map(self._row, items.tolist())), _CELL)
            yield slice(None), cells.reshape(-1, self._width)
            return
        for first in range(0, self._length, _STRETCH):
            low, high = np.searchsorted(items, (first, first + _STRETCH))
            for start in range(low, high, _BLOCK):
                places = slice(start, min(start + _BLOCK, high))
                yield places, self._stretch(first).take(items[places] - first, axis=0)

    def _row(self, item: int) -> bytes:
        self._file.seek(item * self._bytes)
        return self._file.read(self._bytes)

    def _stretch(self, first: int) -> np.ndarray:
        if first not in self._mapped:
            shape = min(_STRETCH, self._length - first), self._width
            cells = np.memmap(self._file, _CELL, "r", first * self._bytes, shape)
            self._mapped = {first: np.asarray(cells)}
        return self._mapped[first]


def _new_tree(axes: np.ndarray) -> "AnnoyIndex":
    from annoy import AnnoyIndex

    return AnnoyIndex(-(-axes.shape[1] // 2), "angular")
