"""Scores a set of weights on labelled models, with plain embeddings, as the papers do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.fusion import fuse, vote
from shapesearch_gui.descriptors.inference.batching import one_at_a_time
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights
from shapesearch_gui.errors import ReadError, TrainingError
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example, read_dataset
from shapesearch_gui.training.data.features import parallel_map, worker_loader
from shapesearch_gui.training.data.unseen import unseen_examples
from shapesearch_gui.training.metrics import Retrieval, retrieval


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The scores of one method, and the embeddings that they come from."""

    method: str
    examples: list[Example]  # the queries, and then any other models that were searched among
    vectors: np.ndarray  # a unit row for each
    retrieval: Retrieval
    predicted: list[str] | None  # each query's class by the classifier, if it knows them all

    @property
    def accuracy(self) -> float | None:
        """The percentage of queries that the classifier gets right, if it knows their classes."""
        if self.predicted is None:
            return None
        right = [guess == e.label for guess, e in zip(self.predicted, self.examples, strict=False)]
        return round(100 * float(np.mean(right)), 2)

    def per_class(self) -> dict[str, float]:
        """Each class's mAP."""
        labels = np.array([self.examples[query].label for query in self.retrieval.queries])
        precision = self.retrieval.average_precision
        return {
            str(c): round(100 * float(precision[labels == c].mean()), 2) for c in np.unique(labels)
        }

    def summary(self) -> dict[str, object]:
        counts = {"method": self.method, "queries": len(self.retrieval.queries)}
        return {**counts, **self.retrieval.summary(), "accuracy": self.accuracy}


def evaluate(
    dataset: str | Path | Sequence[Example],
    weights: str | Path = "default",
    *,
    among: Sequence[Example] = (),
    up: str = "auto",
    device: str = "auto",
    progress: Progress | None = None,
) -> dict[str, Evaluation]:
    """Search with each model for the others, by "combined" and by each trained network.

    The models are the `test` part of `dataset`, or all of it if it has none, less any that the
    weights were trained on. The models of `among` can be found too, but are not searched with.
    """
    progress, opened = progress or Progress(), open_weights(weights)
    examples = read_dataset(dataset) if isinstance(dataset, str | Path) else list(dataset)
    queries, others = unseen_examples(examples, opened, progress)
    return score(queries, [*others, *among], opened, up, device, progress)


def score(
    queries: Sequence[Example],
    among: Sequence[Example],
    weights: Weights,
    up: str,
    device: str,
    progress: Progress,
) -> dict[str, Evaluation]:
    """Search with each of `queries` among the other queries and `among`, all already vetted."""
    embedder, config = Embedder(weights, device), weights.config
    available = embedder.check(config.methods, progress)
    available.report(progress)
    methods = available.ready
    embedder.load(methods, progress)
    networks = {m: one_at_a_time(partial(embedder.run, m), embedder.device) for m in methods}

    def run(
        load: Callable[[str], Shape], example: Example
    ) -> dict[str, dict[str, np.ndarray]] | ReadError:
        try:
            inputs = prepare(load(example.path), weights.select(methods), up)
        except ReadError as error:
            return error
        found = {method: networks[method](inputs.arrays[method]) for method in methods}
        return {m: {k: v[k] for k in ("embedding", "logits") if k in v} for m, v in found.items()}

    listed, asked = [*queries, *among], 0
    kept: list[Example] = []
    outputs: list[dict[str, dict[str, np.ndarray]]] = []
    progress.stage("Evaluating", len(listed))
    with Workers() as workers:
        results = parallel_map(partial(run, worker_loader(workers, progress)), listed, progress)
        for i, result in enumerate(results):
            if isinstance(result, ReadError):
                progress.say(f"Left out {listed[i].path}: {result}")
                continue
            kept.append(listed[i])
            outputs.append(result)
            asked += i < len(queries)
    embedder.report(progress)
    classes, labels = np.unique([example.label for example in kept], return_inverse=True)
    if len(classes) < 2 or not (np.bincount(labels)[labels[:asked]] > 1).any():
        raise TrainingError("Evaluation needs two classes or more, and two readable models in one.")
    embeddings = {m: np.array([one[m]["embedding"] for one in outputs]) for m in methods}
    evaluations = {}
    for method in (COMBINED, *methods):
        vectors, predicted = fuse(weights, embeddings, method), None
        voters = [m for m in methods if method in (m, COMBINED) and config.classes.get(m)]
        names = {config.classes[m] for m in voters}
        if len(names) == 1 and set(classes) <= set(known := names.pop()):
            logits = vote(
                weights,
                {m: np.array([one[m]["logits"] for one in outputs[:asked]]) for m in voters},
            )
            predicted = [known[best] for best in np.argmax(logits, 1)]
        evaluations[method] = Evaluation(
            method, kept, vectors, retrieval(vectors, labels, asked), predicted
        )
    return evaluations
