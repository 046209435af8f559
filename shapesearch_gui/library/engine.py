"""What is slow to start, kept between jobs: the networks and the worker processes."""

import threading
from collections.abc import Collection
from typing import TYPE_CHECKING

from shapesearch_gui.descriptors.inference.availability import bytes_to_download
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.library.records import Pending
from shapesearch_gui.library.store.setups import Setup, open_weights
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inference.embedder import Embedder
    from shapesearch_gui.descriptors.inference.query_embedder import QueryEmbedder
    from shapesearch_gui.descriptors.weights.sets import Weights
    from shapesearch_gui.library.file_tasks import Description

_KEPT = 2  # the weights in use, and those being switched to


class Engine:
    def __init__(self, device: str = "auto") -> None:
        self.workers = Workers()  # for what a user waits on
        self.index_workers = Workers()  # apart, so that a query finds a warm process idle
        self.recent_queries: dict[tuple[str, ...], Description] = {}
        self._device = device
        self._opened: tuple[Setup, Weights] | None = None
        self._embedders: dict[tuple[str, ...], Embedder] = {}
        self._query_embedders: dict[str, QueryEmbedder] = {}
        self._lock = threading.Lock()

    @property
    def device(self) -> str | None:
        """Where the networks run, once they are loaded."""
        loaded = [embedder for embedder in list(self._embedders.values()) if embedder.loaded]
        return loaded[-1].device if loaded else None

    def use_device(self, device: str) -> None:
        """Later jobs run on this device."""
        if device != self._device:
            self._device, self._embedders = device, {}

    def weights(self, setup: Setup) -> "Weights":
        """The setup's weights. Checking their fingerprints takes too long to do for each query."""
        if not self._opened or self._opened[0] != setup or not self._opened[1].folder.is_dir():
            self._opened = setup, open_weights(setup)
        return self._opened[1]

    def embedder(self, weights: "Weights") -> "Embedder":
        """The one embedder for these weights, which keeps the networks that it has loaded."""
        from shapesearch_gui.descriptors.inference.embedder import Embedder

        key = tuple(weights.fingerprints.values())
        with self._lock:
            found = self._embedders.pop(key, None) or Embedder(weights, self._device)
            self._embedders = dict([*self._embedders.items(), (key, found)][-_KEPT:])
        return found

    def loaded_embedder(self, weights: "Weights", progress: Progress) -> "Embedder":
        """The same, with those networks loaded that no second pass adds."""
        embedder = self.embedder(weights)
        wanted = [one.name for one in weights.descriptors.values() if not one.second_pass]
        available = embedder.check(wanted, progress)
        available.report(progress)
        embedder.load(available.ready, progress)
        return embedder

    def pending(self, setup: Setup, declined: Collection[str]) -> list[Pending]:
        """The descriptors of the setup's weights that a second pass has yet to add."""
        try:
            descriptors = self.weights(setup).descriptors.values()
        except WeightsError:  # A search or an `index` names the cause.
            return []
        return [
            Pending(one.name, one.title, bytes_to_download(one), one.name in declined)
            for one in descriptors
            if one.second_pass and one.name not in setup.fingerprints
        ]

    def query_embedder(self, weights: "Weights") -> "QueryEmbedder":
        """The one embedder of words and pictures for these weights, which must have SigLIP."""
        from shapesearch_gui.descriptors.inference.query_embedder import QueryEmbedder

        network = weights.descriptors[SIGLIP].settings.network
        with self._lock:
            if network not in self._query_embedders:
                self._query_embedders[network] = QueryEmbedder(network)
            return self._query_embedders[network]

    def close(self) -> None:
        self.workers.close()
        self.index_workers.close()
        self._embedders, self._query_embedders = {}, {}
