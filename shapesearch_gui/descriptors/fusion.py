"""Joins the descriptors' embeddings into the one vector that a search compares."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from shapesearch_gui.descriptors import novelty
from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.registry import COMBINED, descriptors_of
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.descriptors.weights.sets import Weights

Embeddings = Mapping[str, np.ndarray]  # by descriptor, (n, size)
_Parts = dict[str, tuple[np.ndarray, np.ndarray]]  # by descriptor, the result of `parts`

_MOST_NOVEL = 0.03  # the share of the classes' own members that may fail the networks' gates
_AMONG_STRANGERS = 0.15  # a factor on class evidence, which then reorders only similar models
_LEAST_EVIDENCE = 0.25  # to name a class, of the most that a class can have
_LEAST_MEMBERSHIP, _LEAST_AMONG_STRANGERS = 0.02, 0.5  # also to name a class


def fuse(
    weights: Weights,
    embeddings: Embeddings,
    method: str,
    centres: Embeddings | None = None,
    strangers: bool = False,
) -> np.ndarray:
    """(n, d) unit rows, whose dot products are similarities.

    A row holds each descriptor's shape part, and then any class evidence. "combined" uses
    whichever descriptors `embeddings` holds. `centres` are taken off the shape parts. Among
    `strangers`, evidence counts less, and the shape parts and shares are those before training.
    """
    config = weights.config
    kinds = descriptors_of(replace(config, classes={})) if strangers else weights.descriptors
    used = [one for m, one in kinds.items() if m in embeddings and method in (m, COMBINED)]
    total = sum(one.share for one in used)
    split, columns = {one.name: parts(config, one.name, embeddings[one.name]) for one in used}, []
    for one in used:
        shape = split[one.name][0]
        if strangers:
            shape = starting_part(config, one.name, embeddings[one.name])
        shape = shape - (centres or {}).get(one.name, 0)
        shape = one.in_combination(shape) if method == COMBINED else shape
        columns.append(unit(shape) * (one.share / total) ** 0.5)
    for opinion in _opinions(weights, split, strangers):
        length = opinion.length
        if strangers:
            length = config.evidence * _AMONG_STRANGERS * opinion.membership
        columns.append(opinion.votes * length)
    return unit(np.hstack(columns))


def unfuse(
    weights: Weights, rows: np.ndarray, methods: Iterable[str]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Split rows of `fuse` into each descriptor's unit shape part, and the class evidence.

    `methods` are the descriptors that were fused. The evidence is at most 1 long.
    """
    config, names = weights.config, [one.name for one in weights.select(methods)]
    ends = np.cumsum([weights.shape_size(m) for m in names])
    *shapes, votes = np.split(rows, ends, axis=1)
    scale = lengths(rows[:, : ends[-1]]) * (config.evidence or 1)
    return dict(zip(names, map(unit, shapes), strict=True)), votes / scale


def apart_from_evidence(
    weights: Weights, rows: np.ndarray, methods: Iterable[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Split rows that were fused among strangers into unit rows without evidence, and that.

    The evidence is as long as the model's `novelty.membership`.
    """
    shapes, votes = np.split(rows, [sum(map(weights.shape_size, methods))], axis=1)
    scale = lengths(shapes)
    return shapes / scale, votes / (scale * weights.config.evidence * _AMONG_STRANGERS)


def has_strangers(weights: Weights, embeddings: Embeddings) -> bool:
    """Whether more than a few of these models are of none of the trained classes."""
    opinions = _opinions_on(weights, embeddings, strangers=True)  # The probe changes no length.
    novel = [one.length < weights.config.evidence / 2 for one in opinions]
    return any(flags.sum() > _MOST_NOVEL * len(flags) for flags in novel)


def predicted_classes(
    weights: Weights, embeddings: Embeddings, strangers: bool = False
) -> list[str | None]:
    """Each model's class with most evidence, or None where that is in doubt."""
    found: list[str | None] = [None] * len(next(iter(embeddings.values())))
    least = _LEAST_AMONG_STRANGERS if strangers else _LEAST_MEMBERSHIP
    for one in reversed(_opinions_on(weights, embeddings, strangers)):
        strong = one.votes * one.length > _LEAST_EVIDENCE * weights.config.evidence
        for row in np.flatnonzero((strong & (one.membership > least)).any(1)):
            found[row] = one.classes[one.votes[row].argmax()]
    return found


class _Opinion:
    """The joint class evidence of the descriptors that know the same classes."""

    def __init__(self, weights: Weights, split: _Parts, looks: np.ndarray | None) -> None:
        """`looks` are SigLIP's unit embeddings, if its probe may vote."""
        self._weights, self._first = weights, next(iter(split))
        self._shapes, self.classes = split[self._first][0], weights.config.classes[self._first]
        logits = {m: np.log(unit(rows) + 1e-9) for m, (_, rows) in split.items()}
        if weights.probe and looks is not None and weights.config.probe == self.classes:
            logits[SIGLIP] = weights.probe.logits(looks)
        joint = vote(weights, logits)
        self.votes = unit(np.exp(joint - joint.max(1, keepdims=True)))
        self.length = np.min([lengths(rows) for _, rows in split.values()], 0)  # the weakest's

    @property
    def membership(self) -> np.ndarray:
        return novelty.membership(self._weights, self._first, self._shapes, self.votes)


def _opinions(weights: Weights, split: _Parts, strangers: bool) -> list[_Opinion]:
    """The probe cannot tell a stranger from a member, so among strangers it has no vote."""
    config, groups = weights.config, defaultdict[tuple[str, ...], _Parts](dict)
    for one in weights.select(split):
        if config.evidence_size(one.name):
            groups[config.classes[one.name]][one.name] = split[one.name]
    looks = split[SIGLIP][0] if SIGLIP in split and not strangers else None
    return [_Opinion(weights, group, looks) for group in groups.values()]


def _opinions_on(weights: Weights, embeddings: Embeddings, strangers: bool) -> list[_Opinion]:
    config = weights.config
    voters = [m for m in embeddings if config.evidence_size(m) or (m == SIGLIP and weights.probe)]
    return _opinions(weights, {m: parts(config, m, embeddings[m]) for m in voters}, strangers)


def vote(weights: Weights, logits: Embeddings) -> np.ndarray:
    """The descriptors' joint opinion on the class, as logits."""
    shares = np.array([weights.descriptors[m].vote_share for m in logits], np.float32)
    return np.average(list(logits.values()), 0, shares)


def parts(config: Config, method: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Embeddings as their shape part, at unit length, and their class evidence, to that scale."""
    rows = np.asarray(rows, np.float32)
    size = config.shape_size(method, rows.shape[1])
    rows = rows / lengths(rows[:, :size])
    return rows[:, :size], rows[:, size : size + config.evidence_size(method)]


def starting_part(config: Config, method: str, rows: np.ndarray) -> np.ndarray:
    """The unit shape parts as they were before training, or as they are if none were kept."""
    if not config.keeps_start(method):
        return parts(config, method, rows)[0]
    return unit(np.asarray(rows[:, -config.shape_size(method, rows.shape[1]) :], np.float32))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", rows, rows) + 1e-12)[..., None]
