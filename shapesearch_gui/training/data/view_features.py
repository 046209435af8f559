"""Runs GVCNN's frozen trunk over each model's views once, and caches the results."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
from torch import Tensor, nn

from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.inference.batching import one_at_a_time
from shapesearch_gui.descriptors.inference.runners import runner_for
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.views import trial_views
from shapesearch_gui.training.data.features import Arrays, FeatureStore


class _Trunk(nn.Module):
    def __init__(self, network: Gvcnn) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: Tensor) -> dict[str, Tensor]:
        raw, features = self.network.trunk(views)
        return {"raw": raw, "features": features, "descriptors": self.network.tail(features)}


def view_store(
    network: Gvcnn, draw: Callable[[Shape], np.ndarray], folder: Path, settings: object, device: str
) -> FeatureStore:
    """Make a store of each view's "raw" and "descriptors". `settings` are the cache's key.

    For a tail that will be tuned it also holds "features", or "views" where those are far smaller.
    """
    making = Lock()

    @cache
    def runner() -> Callable[[Sequence[np.ndarray]], Arrays]:
        example = [trial_views(network.config.image)]
        return one_at_a_time(runner_for(_Trunk(network), example, device), device)

    def make(shape: Shape) -> Arrays:
        views = draw(shape)
        with making:
            run = runner()
        arrays = {name: array.astype(np.float16) for name, array in run([views]).items()}
        features = arrays.pop("features")
        if not network.config.tuned:
            return arrays
        small = features.nbytes <= 4 * views.nbytes
        return arrays | ({"features": features} if small else {"views": views})

    return FeatureStore(folder, settings, make)


def fill_view_store(
    store: FeatureStore, paths: Sequence[str], contents: Sequence[str], progress: Progress
) -> None:
    """Compute the features of each model that the store lacks."""
    store.fill_all(paths, contents, "GVCNN: computing the views' features", progress)
