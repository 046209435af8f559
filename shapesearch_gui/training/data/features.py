"""Computes each model's features once, in parallel, and caches them on disk."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from shapesearch_gui.descriptors.inference.device import cores
from shapesearch_gui.descriptors.weights.sets import PREPROCESSING
from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.writing import replace_file

T = TypeVar("T")
R = TypeVar("R")
Arrays = dict[str, np.ndarray]


def parallel_map(work: Callable[[T], R], items: Iterable[T], progress: Progress) -> Iterator[R]:
    """Run `map` in threads, for work that releases the GIL. It runs only a few items ahead."""
    with ThreadPoolExecutor(cores()) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * cores():
                yield running.popleft().result()
                progress.advance()
        while running:
            yield running.popleft().result()
            progress.advance()


def worker_loader(workers: Workers, progress: Progress) -> Callable[[str], Shape]:
    """Make a `load` that runs in worker processes, so that a crash becomes a `ReadError`."""
    return lambda path: workers.call(load, Path(path).absolute(), progress=progress)


class FeatureStore:
    """A cache with a file of arrays for each model, keyed by its content and by `settings`."""

    def __init__(self, folder: Path, settings: object, make: Callable[[Shape], Arrays]) -> None:
        digest = hashlib.sha256(msgspec.json.encode((PREPROCESSING, settings))).hexdigest()
        self._folder, self._make = folder / digest[:16], make
        self._folder.mkdir(parents=True, exist_ok=True)

    def fill(self, path: str, content: str, read: Callable[[str], Shape] = load) -> None:
        """Compute and store a model's arrays, unless cached. Raises ReadError for a bad model."""
        file = self._folder / content
        try:
            with safe_open(file, "numpy"):
                return
        except (OSError, SafetensorError):
            arrays = self._make(read(path))
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ReadError("Its surface is too thin or too small to measure.")
        replace_file(file, save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))

    def fill_all(
        self, paths: Sequence[str], contents: Sequence[str], title: str, progress: Progress
    ) -> None:
        """`fill` for each of these models, in parallel, as a stage of this title."""
        distinct = dict(zip(contents, paths, strict=True))
        progress.stage(title, len(distinct))
        for _ in parallel_map(lambda one: self.fill(distinct[one], one), distinct, progress):
            pass

    def names(self, content: str) -> list[str]:
        """The names of the arrays that are stored for a model."""
        with safe_open(self._folder / content, "numpy") as arrays:
            return list(arrays.keys())

    def read(self, content: str, name: str) -> np.ndarray:
        with safe_open(self._folder / content, "numpy") as arrays:
            return arrays.get_tensor(name)

    def stack(self, contents: Sequence[str], name: str) -> np.ndarray:
        """One array of each of these models, stacked along a new first axis."""
        return np.stack([self.read(content, name) for content in contents])
