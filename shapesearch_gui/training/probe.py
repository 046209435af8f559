"""Fits SigLIP's probe to the training models, if SigLIP is on this machine."""

from functools import partial

import numpy as np

from shapesearch_gui.descriptors.inference.batching import one_at_a_time
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.descriptors.siglip.probe import Probe
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.training.data.features import Arrays, FeatureStore
from shapesearch_gui.training.stages.base import Run


def fit_probe(run: Run) -> Probe | None:
    """None if the recipe or the weights do without, or if SigLIP would have to be downloaded."""
    weights, data, progress = run.init or open_weights(), run.data, run.trainer.progress
    if not (run.recipe.probe and run.recipe.evidence and SIGLIP in weights.methods):
        return None
    embedder = Embedder(weights, run.trainer.device)
    if not embedder.check([SIGLIP], progress, download=False).ready:
        progress.say("SigLIP is not on this machine, so only the networks will vote on classes.")
        return None
    network = one_at_a_time(partial(embedder.run, SIGLIP), embedder.device)

    def make(shape: Shape) -> Arrays:
        inputs = prepare(shape, weights.select([SIGLIP]), run.recipe.up)
        return {"embedding": network(inputs.arrays[SIGLIP])["embedding"]}

    store = FeatureStore(run.cache, (weights.fingerprint(SIGLIP), run.recipe.up), make)
    store.fill_all(data.paths, data.contents, "SigLIP: computing the embeddings", progress)
    rows = store.stack([data.contents[i] for i in data.train_indices], "embedding")
    return Probe.fit(rows.astype(np.float64), data.labels[data.train_indices], len(data.classes))
