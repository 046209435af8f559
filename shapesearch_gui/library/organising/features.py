"""Turn embeddings into the vectors that are clustered, and the scores by which they are named."""

import numpy as np

from shapesearch_gui.descriptors.fusion import Embeddings, unit
from shapesearch_gui.descriptors.ranking import Space
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.descriptors.siglip.names import name_vectors
from shapesearch_gui.descriptors.weights.sets import Weights

_MEANING = 0.12  # the share of similarity that comes from which things a model looks like
_SOFTNESS = 0.015  # A thing whose cosine is this much below the best counts 1/e.
# How much of the library's mean view is taken off before views meet words. Names need less of it,
# or the commonest kind of model would lose its own.
_CENTRING, _NAMING_CENTRING = 0.7, 0.35


class Features:
    """It is fitted on a sample of a library."""

    def __init__(self, weights: Weights, sample: Embeddings) -> None:
        self.space, self._things = Space.fit(weights, sample), None
        if SIGLIP in sample:
            self._things = name_vectors(weights.descriptors[SIGLIP].settings.network)
        meaning = self._meaning(sample)
        self._mean_meaning = 0 if meaning is None else meaning.mean(0)

    def vectors(self, embeddings: Embeddings) -> np.ndarray:
        """(n, d) unit rows: those of a search, and which things each model looks like."""
        fused = self.space.project(embeddings, COMBINED)
        if (meaning := self._meaning(embeddings)) is None:
            return fused
        meaning = unit(meaning - self._mean_meaning)
        return np.hstack([fused * (1 - _MEANING) ** 0.5, meaning * _MEANING**0.5])

    def naming_scores(self, sample: Embeddings) -> np.ndarray | None:
        """(n, things) cosines, lowered for the things that vary most, and so win by chance."""
        if (cosines := self._cosines(sample, _NAMING_CENTRING)) is None:
            return None
        spreads = np.maximum(cosines.std(0), 0.005)
        return cosines * np.sqrt(spreads.mean() / spreads)

    def _meaning(self, embeddings: Embeddings) -> np.ndarray | None:
        if (cosines := self._cosines(embeddings, _CENTRING)) is None:
            return None
        return unit(np.exp((cosines - cosines.max(1, keepdims=True)) / _SOFTNESS))

    def _cosines(self, embeddings: Embeddings, centring: float) -> np.ndarray | None:
        if self._things is None:
            return None
        return (unit(embeddings[SIGLIP]) - centring * self.space.centres[SIGLIP]) @ self._things.T
