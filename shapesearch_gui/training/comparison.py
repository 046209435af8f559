"""Compares new weights with those in use, on models that the new ones were not trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.data.vetting import draw_thumbnail
from shapesearch_gui.training.request import TrainingRequest
from shapesearch_gui.training.workspace import read_report

if TYPE_CHECKING:
    from shapesearch_gui.training.evaluation import Evaluation

HITS = 6  # of an example search
MOST_MODELS = 400  # to search with, and as many to search among
_LEAST_PER_CLASS = 5  # even if that exceeds MOST_MODELS
_LEAST_GAIN = 1.0  # points of mAP; nobody would notice less
_FLIPS = 4000
_SIGNIFICANCE = 0.05
Verdict = Literal["better", "unsure", "same", "worse"]


@dataclass(frozen=True, eq=False)
class SearchScores:
    """How well one set of weights searches. The scores are in percent."""

    name: str
    map: float
    nearest: float  # how often the first hit is of the query's class
    precision: np.ndarray  # at each of `metrics.RECALLS`
    per_class: dict[str, float]
    per_query: np.ndarray  # average precision
    confusion: np.ndarray  # counts, by the query's class and by its first hit's
    hits: list[list[Example]]  # the first few of each query


@dataclass(frozen=True, eq=False)
class WeightsComparison:
    """The scores of the old and the new weights on the same searches."""

    old: SearchScores
    new: SearchScores
    queries: list[Example]  # the held-out models
    models: int  # how many were searched among, the queries included
    classes: list[str]
    on_validation: bool  # the queries also chose the best epochs, which favours the new weights
    old_trained_on_classes: bool  # and so perhaps on the queries
    finished: bool  # false after a stop
    shown: list[int]  # the queries that gained most, in between, and least
    pictures: dict[str, bytes]  # of those and of their hits, by path

    @property
    def verdict(self) -> Verdict:
        return verdict_from_gains(self.new.per_query - self.old.per_query)


def verdict_from_gains(gains: np.ndarray) -> Verdict:
    """Say whether the new weights are better, by a sign-flip test of each query's gain."""
    gain = gains.mean()
    if gain < _LEAST_GAIN:
        return "worse" if gain <= -_LEAST_GAIN else "same"
    signs = np.random.default_rng(0).choice((-1.0, 1.0), (_FLIPS, len(gains)))
    p_value = np.mean(signs @ gains / len(gains) >= gain - 1e-9)
    return "better" if p_value < _SIGNIFICANCE else "unsure"


def limit_per_class(examples: Sequence[Example]) -> list[Example]:
    """Keep at most about `MOST_MODELS`, with the same limit for each class."""
    if len(examples) <= MOST_MODELS:
        return list(examples)
    most = max(MOST_MODELS // len({example.label for example in examples}), _LEAST_PER_CLASS)
    seen: Counter[str] = Counter()
    kept = []
    for index in np.random.default_rng(0).permutation(len(examples)):
        seen[examples[index].label] += 1
        if seen[examples[index].label] <= most:
            kept.append(index)
    return [examples[index] for index in sorted(kept)]


def split_queries(
    request: TrainingRequest, validation: Sequence[Example]
) -> tuple[list[Example], list[Example], bool]:
    """Choose the queries and the other models to search among.

    The third result says whether the queries include the validation models. They do unless a test
    part covers every class. Copies are left out, since any weights find those.
    """
    repeats, held = set(request.repeats), {example.path for example in validation}
    distinct = [example for example in request.examples if example.path not in repeats]
    queries = [example for example in distinct if example.part == "test"]
    validated = {e.label for e in queries} != {e.label for e in distinct}
    if validated:
        queries += [example for example in distinct if example.path in held]
    asked = {example.path for example in queries}
    among = [example for example in distinct if example.path not in asked]
    return (
        [replace(e, part="test") for e in limit_per_class(queries)],
        limit_per_class(among),
        validated,
    )


def compare(
    request: TrainingRequest, new: Path, old: Path, progress: Progress
) -> WeightsComparison:
    """Run the same searches with both sets of weights, using all their trained networks."""
    from shapesearch_gui.training.evaluation import score

    report = read_report(new)
    queries, among, validated = split_queries(request, report.held_out)
    device = request.options.device
    before, after = (
        score(queries, among, open_weights(weights), "auto", device, progress)[COMBINED]
        for weights in (old, new)
    )
    if before.examples != after.examples:
        raise TrainingError("Some of the models changed during the comparison. Try again.")
    classes = sorted({example.label for example in after.examples})
    in_use = open_weights(old)
    scores = _scores(in_use.name, before, classes), _scores("new", after, classes)
    asked = [after.examples[query] for query in after.retrieval.queries]
    ranked = np.argsort(scores[0].per_query - scores[1].per_query, kind="stable")
    shown = list(dict.fromkeys(ranked[[0, len(ranked) // 2, -1]].tolist()))
    drawn = {e.path for q in shown for e in (asked[q], *scores[0].hits[q], *scores[1].hits[q])}
    progress.stage("Drawing some searches", len(drawn))
    pictures = {}
    for path in drawn:
        pictures[path] = draw_thumbnail(load(path))
        progress.advance()
    same_classes = any(set(known) & set(classes) for known in in_use.config.classes.values())
    return WeightsComparison(
        *scores,
        queries=asked,
        models=len(after.examples),
        classes=classes,
        on_validation=validated,
        old_trained_on_classes=same_classes,
        finished=report.finished,
        shown=shown,
        pictures=pictures,
    )


def _scores(name: str, evaluation: "Evaluation", classes: list[str]) -> SearchScores:
    found, examples = evaluation.retrieval, evaluation.examples
    similarity = evaluation.vectors[found.queries] @ evaluation.vectors.T
    similarity[np.arange(len(found.queries)), found.queries] = -np.inf
    firsts = np.argsort(-similarity, kind="stable")[:, :-1][:, :HITS]
    labels = np.array([classes.index(example.label) for example in examples])
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (labels[found.queries], labels[firsts[:, 0]]), 1)
    return SearchScores(
        name,
        found.mean_average_precision,
        found.summary()["NN"],
        100 * found.precision.mean(0),
        evaluation.per_class(),
        100 * found.average_precision,
        confusion,
        [[examples[hit] for hit in row] for row in firsts],
    )
