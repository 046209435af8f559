"""From inputs to embeddings, with whichever descriptors and device this machine can offer."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors.inference.device import choose_device, cores, out_of_memory
from shapesearch_gui.descriptors.inference.graph_cache import graph_of
from shapesearch_gui.descriptors.inference.runners import (
    Arrays,
    OnnxRunner,
    Outputs,
    Runner,
    TorchRunner,
)
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.errors import DescriptorUnavailable
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inputs import Inputs


class Embedder:
    """The loaded networks of one set of weights. Any thread may call it."""

    def __init__(
        self, weights: Weights, device: str = "auto", progress: Progress | None = None
    ) -> None:
        self.weights, self.device = weights, choose_device(device)
        self._progress = progress or Progress()
        self._falling_back = threading.Lock()
        self._runners: dict[str, Runner] = {}
        self.failures: dict[str, str] = {}  # why each missing descriptor could not be loaded
        for method in weights.methods:
            try:
                self._runners[method] = self._load(method, self._progress)
            except DescriptorUnavailable as error:
                if weights.methods == (method,):
                    raise
                self.failures[method] = str(error)
                self._progress.say(f"Searching with DLAN alone for now. {error}")

    @property
    def methods(self) -> tuple[str, ...]:
        """The descriptors that could be loaded."""
        return tuple(self._runners)

    @property
    def threads(self) -> int:
        """How many threads should call `embed` at once."""
        return cores() if self.device == "cpu" else 1

    @property
    def batch(self) -> int:
        """And with how many shapes each."""
        return 1 if self.device == "cpu" else 32

    def embed(self, inputs: Sequence["Inputs"], hurry: bool = False) -> list[dict[str, np.ndarray]]:
        """For each shape, a float32 unit vector from each descriptor."""
        found = {m: self.run(m, [one.arrays(m) for one in inputs], hurry) for m in self.methods}
        return [{m: found[m][i]["embedding"] for m in found} for i in range(len(inputs))]

    def embed_now(self, inputs: "Inputs") -> dict[str, np.ndarray]:
        """The same result as `embed`, with the least delay."""
        return self.embed([inputs], hurry=True)[0]

    def run(self, method: str, shapes: Sequence[Arrays], hurry: bool = False) -> list[Outputs]:
        """All that a network gives for each shape: see `Dlan.forward` and `Gvcnn.head`."""
        runner = self._runners[method]
        try:
            return runner(shapes, hurry)
        except RuntimeError as error:
            if isinstance(runner, OnnxRunner) or not out_of_memory(error):
                raise
        self._fall_back()
        return self._runners[method](shapes, hurry)

    def _load(self, method: str, progress: Progress) -> Runner:
        if self.device != "cpu":
            from shapesearch_gui.descriptors.weights.loading import load_network

            try:
                return TorchRunner(load_network(self.weights, method, progress), self.device)
            except RuntimeError as error:
                if not out_of_memory(error):
                    raise
                self._fall_back()
        return OnnxRunner(graph_of(self.weights, method, progress))

    def _fall_back(self) -> None:
        with self._falling_back:
            if self.device != "cpu":
                self._progress.say("The GPU ran out of memory. Going on on the CPU.")
                self.device = "cpu"
                self._runners = {m: self._load(m, Progress()) for m in self._runners}
