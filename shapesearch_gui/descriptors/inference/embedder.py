"""Run a set of weights' networks on prepared inputs, on the best device that this machine has."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors.descriptor import COLOURED
from shapesearch_gui.descriptors.inference import availability, graph_cache
from shapesearch_gui.descriptors.inference.device import DEVICE_ERRORS, choose_device, cores, reason
from shapesearch_gui.descriptors.inference.runners import (
    BATCH,
    Arrays,
    OnnxRunner,
    Outputs,
    Runner,
    checked_runner,
)
from shapesearch_gui.descriptors.starting import START, join_starts
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.processes.child import ChildProcess
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inputs import Inputs


class Embedder:
    """The networks of one set of weights, each loaded on first use. Any thread may call it."""

    def __init__(self, weights: Weights, device: str = "auto") -> None:
        self._notices = _Notices()
        self.weights, self.device = weights, choose_device(device, self._notices)
        self._falling_back = threading.Lock()
        self._loading = {method: threading.Lock() for method in weights.methods}
        self._runners: dict[str, Runner] = {}
        self._start = weights.start and Embedder(weights.start, self.device)

    @property
    def loaded(self) -> tuple[str, ...]:
        return tuple(self._runners)

    @property
    def threads(self) -> int:
        """How many threads should call `embed` at once."""
        return cores() if self.device == "cpu" else 1

    @property
    def batch(self) -> int:
        """How many shapes each call of `embed` should take."""
        return 1 if self.device == "cpu" else BATCH

    def check(
        self, methods: Iterable[str], progress: Progress, download: bool = True
    ) -> availability.Availability:
        """Say which of these descriptors can be loaded, after any download that they need."""
        wanted = self.weights.select(methods)
        prepared = [
            one.name
            for one in wanted
            if one.name in self._runners
            or (self.device == "cpu" and graph_cache.holds(self.weights, one.name))
        ]
        return availability.check(wanted, prepared, progress, download)

    def load(self, methods: Iterable[str], progress: Progress, hurry: bool = False) -> None:
        """Load these networks now, with `hurry` for `embed_now`. The first time takes a while."""
        with ChildProcess() as exporter:  # which starts only if it is needed
            for method in methods:
                self._load(method, progress, hurry, exporter)
        if progress is not self._notices:
            self.report(progress)

    def embed(self, inputs: Sequence["Inputs"], hurry: bool = False) -> list[dict[str, np.ndarray]]:
        """For each shape, a float32 unit vector from each descriptor that it has an input for."""
        found: list[dict[str, np.ndarray]] = [{} for _ in inputs]
        for method in self.weights.methods:
            for name in (method, method + COLOURED, method + START):
                if having := [i for i, one in enumerate(inputs) if name in one.arrays]:
                    shapes = [inputs[i].arrays[name] for i in having]
                    outputs = self.run(name.removesuffix(COLOURED), shapes, hurry)
                    for i, output in zip(having, outputs, strict=True):
                        found[i][name] = output["embedding"]
        return [join_starts(one) for one in found]

    def embed_now(self, inputs: "Inputs") -> dict[str, np.ndarray]:
        """The same result as `embed`, with the least delay."""
        return self.embed([inputs], hurry=True)[0]

    def run(self, method: str, shapes: Sequence[Arrays], hurry: bool = False) -> list[Outputs]:
        """All that a network gives for each shape: see `Dlan.forward` and `Gvcnn.head`."""
        if self._start and method.endswith(START):
            return self._start.run(method.removesuffix(START), shapes, hurry)
        while not (runner := self._runners.get(method)):
            self.load([method], self._notices, hurry)
        if isinstance(runner, OnnxRunner):
            return runner(shapes, hurry)
        try:
            outputs = runner(shapes, hurry)
            if all(np.isfinite(output["embedding"]).all() for output in outputs):
                return outputs
            self._fall_back("its results are not numbers.")
        except DEVICE_ERRORS as error:
            self._fall_back(reason(error))
        return self.run(method, shapes, hurry)

    def _load(self, method: str, progress: Progress, hurry: bool, exporter: ChildProcess) -> None:
        with held(self._loading[method], progress):
            if method not in self._runners:
                if self._start and self.weights.config.keeps_start(method):
                    self._start._load(method, progress, hurry, exporter)
                runner = self._runner(method, progress, hurry, exporter)
                self._runners = self._runners | {method: runner}

    def _runner(
        self, method: str, progress: Progress, hurry: bool, exporter: ChildProcess
    ) -> Runner:
        if self.device != "cpu":
            from shapesearch_gui.descriptors.weights.loading import load_network

            network = load_network(self.weights, method, progress)
            try:
                return checked_runner(
                    network, self.weights.descriptors[method].example(), self.device
                )
            except DEVICE_ERRORS as error:
                self._fall_back(reason(error))
        graph = partial(graph_cache.graph_of, self.weights, method)
        return OnnxRunner(graph(progress, exporter), hurry, partial(graph, Progress()))

    def _fall_back(self, cause: str) -> None:
        with self._falling_back:
            if self.device != "cpu":
                self._notices.say(f"The GPU cannot be used: {cause} Going on on the CPU.")
                self.device = "cpu"
            kept = self._runners.items()
            self._runners = {m: runner for m, runner in kept if isinstance(runner, OnnxRunner)}

    def report(self, progress: Progress) -> None:
        """Tell the user, once, why the GPU is not in use."""
        if self._start:
            self._start.report(progress)
        with suppress(IndexError):
            while True:
                progress.say(self._notices.said.pop(0))


class _Notices(Progress):
    """Keeps what is said until a job asks for it."""

    def __init__(self) -> None:
        super().__init__()
        self.said: list[str] = []

    def say(self, message: str) -> None:
        self.said.append(message)


@contextmanager
def held(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """Another job may hold the lock through a long export, and this one can be cancelled."""
    while not lock.acquire(timeout=0.05):
        progress.check()
    try:
        yield
    finally:
        lock.release()
