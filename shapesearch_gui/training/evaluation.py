"""Scores a set of weights on labelled models, with plain embeddings, as the papers do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.fusion import fuse, vote
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example, read_dataset
from shapesearch_gui.training.data.unseen import unseen_examples
from shapesearch_gui.training.embedding import embed_examples, stack_embeddings
from shapesearch_gui.training.metrics import Retrieval, check_scorable, retrieval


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
        return self.retrieval.per_class([example.label for example in self.examples])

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
    listed, config = [*queries, *among], weights.config
    found = embed_examples(listed, weights, config.methods, up, device, progress)
    kept, outputs = [listed[i] for i in found], list(found.values())
    asked = sum(i < len(queries) for i in found)
    classes, labels = np.unique([example.label for example in kept], return_inverse=True)
    check_scorable(labels, asked)
    embeddings = stack_embeddings(outputs)
    methods = list(embeddings)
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
