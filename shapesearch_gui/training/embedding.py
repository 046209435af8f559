"""Embeds labelled models with a set of weights, for evaluation and comparison."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from shapesearch_gui.descriptors.inference.batching import one_at_a_time
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.starting import START, join_starts
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.data.features import parallel_map, worker_loader

Outputs = dict[str, dict[str, np.ndarray]]  # by descriptor: the "embedding", and any "logits"


def embed_examples(
    examples: Sequence[Example],
    weights: Weights,
    methods: Iterable[str],
    up: str,
    device: str,
    progress: Progress,
) -> dict[int, Outputs]:
    """The outputs of those `methods` that can be loaded, by each readable example's index."""
    embedder = Embedder(weights, device)
    available = embedder.check(methods, progress)
    available.report(progress)
    ready = available.ready
    embedder.load(ready, progress)
    names = [*ready, *(m + START for m in ready if weights.config.keeps_start(m))]
    networks = {name: one_at_a_time(partial(embedder.run, name), embedder.device) for name in names}

    def run(load: Callable[[str], Shape], example: Example) -> Outputs | ReadError:
        try:
            inputs = prepare(load(example.path), weights.select(ready), up)
        except ReadError as error:
            return error
        found = {name: networks[name](inputs.arrays[name]) for name in names}
        joined = join_starts({name: one["embedding"] for name, one in found.items()})
        logits = {m: {"logits": one["logits"]} for m, one in found.items() if "logits" in one}
        return {m: {"embedding": row, **logits.get(m, {})} for m, row in joined.items()}

    outputs = {}
    progress.stage("Evaluating", len(examples))
    with Workers() as workers:
        results = parallel_map(partial(run, worker_loader(workers, progress)), examples, progress)
        for i, result in enumerate(results):
            if isinstance(result, ReadError):
                progress.say(f"Left out {examples[i].path}: {result}")
            else:
                outputs[i] = result
    embedder.report(progress)
    return outputs


def stack_embeddings(outputs: Sequence[Outputs]) -> dict[str, np.ndarray]:
    """The (n, size) embeddings of each descriptor."""
    return {m: np.array([one[m]["embedding"] for one in outputs]) for m in outputs[0]}
