"""Compares new weights with those in use, by the searches that a library would make."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from shapesearch_gui.descriptors.fusion import Embeddings
from shapesearch_gui.descriptors.inference.availability import bytes_to_download
from shapesearch_gui.descriptors.ranking import Space, rankings
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.data.vetting import draw_thumbnail
from shapesearch_gui.training.metrics import check_scorable, from_rankings
from shapesearch_gui.training.other_models import OtherModels, measure_others
from shapesearch_gui.training.request import TrainingRequest
from shapesearch_gui.training.workspace import read_report

HITS = 6  # of an example search
MOST_MODELS = 400  # to search with, and as many to search among
_LEAST_PER_CLASS = 5  # even if that exceeds MOST_MODELS
_LEAST_GAIN = 1.0  # points of mAP; nobody would notice less
_FLIPS = 4000
_SIGNIFICANCE = 0.05
Verdict = Literal["better", "unsure", "mixed", "same", "worse"]


@dataclass(frozen=True)
class LibraryInUse:
    """What the comparison needs to know of the library."""

    weights: Path
    up: str
    declined: list[str]  # the descriptors that the user chose to do without
    others: list[Example]  # see `sample_others`


@dataclass(frozen=True, eq=False)
class SearchScores:
    """How well one set of weights searches. The scores are in percent."""

    name: str
    map: float
    nearest: float  # how often the first hit is of the query's class
    precision: np.ndarray  # at each of `metrics.RECALLS`
    per_class: dict[str, float]
    per_query: np.ndarray  # average precision
    confusion: np.ndarray  # counts, by the query's class and by its first hit's; last, of no class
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
    others: OtherModels | None  # None if the library has no other models

    @property
    def verdict(self) -> Verdict:
        """A gain for the classes is "mixed" if it costs the library's other models."""
        verdict = verdict_from_gains(self.new.per_query - self.old.per_query)
        harmed = self.others and self.others.harmed
        return "mixed" if harmed and verdict in ("better", "unsure") else verdict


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
    request: TrainingRequest, new: Path, library: LibraryInUse, progress: Progress
) -> WeightsComparison:
    """Run the same re-ranked searches with both sets of weights."""
    report, in_use, trained = read_report(new), open_weights(library.weights), open_weights(new)
    queries, among, validated = split_queries(request, report.held_out)
    listed = [*queries, *among, *library.others]
    kept, old_rows, new_rows = _embed(listed, in_use, trained, library, request, progress)
    examples = [listed[i] for i in kept]
    labels = np.array([example.label for example in examples])
    is_query, is_other = kept < len(queries), kept >= len(queries) + len(among)
    check_scorable(labels[~is_other], is_query.sum())
    classes = sorted({str(label) for label in labels[~is_other]})

    findable = (labels[is_query, None] == labels).sum(1) > 1
    own, others = np.flatnonzero(is_query)[findable], np.flatnonzero(is_other)
    progress.stage("Searching", 2 * (len(own) + len(others)))
    before, after = (
        _search(weights, rows, np.r_[own, others], progress)
        for weights, rows in ((in_use, old_rows), (trained, new_rows))
    )
    scores = (
        _scores(in_use.name, before[: len(own)], examples, own, classes),
        _scores("new", after[: len(own)], examples, own, classes),
    )
    effect = None
    if len(others):
        guesses = Space.fit(trained, new_rows).predicted_classes(new_rows)
        claimed = sum(guesses[other] is not None for other in others)
        effect = measure_others(labels, others, before[len(own) :], after[len(own) :], claimed)

    asked = [examples[query] for query in own]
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
        models=len(examples),
        classes=classes,
        on_validation=validated,
        old_trained_on_classes=same_classes,
        finished=report.finished,
        shown=shown,
        pictures=pictures,
        others=effect,
    )


def _embed(
    examples: list[Example],
    old: Weights,
    new: Weights,
    library: LibraryInUse,
    request: TrainingRequest,
    progress: Progress,
) -> tuple[np.ndarray, Embeddings, Embeddings]:
    """The indices of the readable examples, and their embeddings by the old and the new weights.

    A descriptor that both sets have alike runs once. Of the library's other models, any that has
    the embedding of an earlier example is a copy of it, and is left out.
    """
    from shapesearch_gui.training.embedding import embed_examples, stack_embeddings

    def embed(weights: Weights, skipped: Sequence[str]) -> dict:
        absent = [
            d.name for d in weights.descriptors.values() if d.second_pass and bytes_to_download(d)
        ]
        methods = [m for m in weights.methods if m not in (*skipped, *absent, *library.declined)]
        device = request.options.device
        return embed_examples(examples, weights, methods, library.up, device, progress)

    alike = [m for m in new.methods if old.fingerprints.get(m) == new.fingerprint(m)]
    before, after = embed(old, []), embed(new, alike)
    if not before or before.keys() != after.keys():
        raise TrainingError("Some of the models changed during the comparison. Try again.")
    old_rows = stack_embeddings(list(before.values()))
    new_rows = {m: old_rows[m] for m in alike if m in old_rows}
    new_rows |= stack_embeddings(list(after.values()))
    read = np.array(list(before))
    kept = read < len(examples) - len(library.others)
    kept[np.unique(np.hstack(list(old_rows.values())), axis=0, return_index=True)[1]] = True
    old_rows, new_rows = (
        {m: rows[kept] for m, rows in one.items()} for one in (old_rows, new_rows)
    )
    return read[kept], old_rows, new_rows


def _search(
    weights: Weights, embeddings: Embeddings, queries: np.ndarray, progress: Progress
) -> np.ndarray:
    """(queries, n - 1) rankings."""
    found = []
    with threadpool_limits(1, "blas"):  # On products this small, threads only wait for each other.
        for order in rankings(weights, embeddings, queries):
            found.append(order)
            progress.advance()
    return np.array(found)


def _scores(
    name: str, ranked: np.ndarray, examples: list[Example], queries: np.ndarray, classes: list[str]
) -> SearchScores:
    numbers = {label: number for number, label in enumerate(classes)}
    labels = np.array([numbers.get(example.label, len(classes)) for example in examples])
    found = from_rankings(ranked, labels, queries)
    confusion = np.zeros((len(classes) + 1,) * 2, int)
    np.add.at(confusion, (labels[queries], labels[ranked[:, 0]]), 1)
    return SearchScores(
        name,
        found.mean_average_precision,
        found.summary()["NN"],
        100 * found.precision.mean(0),
        found.per_class([example.label for example in examples]),
        100 * found.average_precision,
        confusion,
        [[examples[hit] for hit in row[:HITS]] for row in ranked],
    )
