"""Ranks by words, by pictures, or by several examples, some of which may be unwanted.

Words and pictures meet only SigLIP's embeddings, of the models in their own colours. Their best
matches are then taken as examples, which finds the models of that kind whose one view happened to
be hard to recognise.
"""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from shapesearch_gui.descriptors.diffusion import NeighbourGraph
from shapesearch_gui.descriptors.fusion import Embeddings, lengths, unit
from shapesearch_gui.descriptors.ranking import SHORTLIST
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.library.records import Filter
from shapesearch_gui.library.search import coloured
from shapesearch_gui.library.search.looks import Look
from shapesearch_gui.library.search.neighbours import NeighbourIndex
from shapesearch_gui.library.store import contents
from shapesearch_gui.library.store.database import Connection

_MATCHES = 150  # of the shortlist, that words or a picture nominate; their neighbours fill it
_SEEDS = 30  # the best matches, whose neighbours those are
_MOST_EXAMPLES = 32  # that join the shortlist's graph; all count for drawing the shortlist
_SMOOTHING = 0.75  # how far a view's embedding is mixed with those of the model's neighbours
_OWN_VIEW = 2.0  # beside 1 for the smoothed one, which alone would bury a kind that has few models
_NAMED = 0.5  # the weight of what a picture shows, said in words, beside 1 for the picture
_SCREENSHOT = (0.8, 0.88)  # the best cosines between which that weight falls to nothing
_COLOUR = 1.25  # the weight of what a model's colours add, beside 1 for its relevance
_SOFTNESS = 0.05  # A match that is this much worse than the best counts 1/e as an example.
_SEED_SOFTNESS = 0.3  # the same among the seeds
_DIFFUSED = 0.7  # the share of similarity to an example that is taken after diffusion
_UNWANTED, _NEARER_TO_UNWANTED = 0.3, 2.0


@dataclass(frozen=True, eq=False)
class Terms:
    """The embedded examples of one side of a query: the wanted, or the unwanted."""

    models: Embeddings  # (n, size) each, or empty
    looks: list[Look]


@dataclass(frozen=True, eq=False)
class _Candidates:
    ids: np.ndarray  # contents
    fused: np.ndarray
    views: np.ndarray  # SigLIP's coloured embeddings; (n, 0) if the query has no use for them
    centred: np.ndarray  # and less the library's centre
    grey: np.ndarray  # like `views`, without the colours

    def take(self, rows: np.ndarray) -> "_Candidates":
        return _Candidates(*(column[rows] for column in vars(self).values()))


class CompoundSearch:
    """One query against one index. `method` names the descriptors that compare models."""

    def __init__(
        self, db: Connection, index: NeighbourIndex, method: str, like: Terms, unlike: Terms
    ) -> None:
        self._db, self._index, self._method = db, index, method
        self._looks, self._unwanted_looks = like.looks, unlike.looks
        self._examples, self._unwanted = (
            index.space.project(side.models, method) if side.models else None
            for side in (like, unlike)
        )

    def rank(
        self, k: int, where: Filter, rerank: bool, left_out: list[int]
    ) -> tuple[dict[int, float], bool]:
        """The `k` best contents with falling scores, and whether any resembles the looks."""
        shortlist, rest = self._nominate(k + len(left_out), where, rerank)
        found = self._load(np.setdiff1d(np.union1d(shortlist, rest), left_out))
        if not found:
            return {}, True
        scores = self._direct(found)
        listed = np.isin(found.ids, shortlist) & rerank
        if listed.any():
            relevance = self._relevance(found.take(listed))
            span = scores[listed].min(), scores[listed].max()
            scores[listed] = np.interp(relevance, (relevance.min(), relevance.max()), span)
        order = np.lexsort((-scores, ~listed))[:k]
        falling = np.minimum.accumulate(scores[order]).clip(0, 1)
        # Beside a model, words such as "with wheels" name no thing to look for.
        sought = self._looks if self._examples is None else []
        resembles = all(look.resembles_any(found.views) for look in sought)
        return dict(zip(found.ids[order].tolist(), falling.tolist(), strict=True)), resembles

    def _nominate(self, k: int, where: Filter, rerank: bool) -> tuple[np.ndarray, np.ndarray]:
        """The contents to re-rank, and enough others to make `k`."""
        db, index, method = self._db, self._index, self._method
        shortlist, rest, seeds = [], [], []
        for look in self._looks:
            count = max(k, _MATCHES)
            ids = index.ranked(db, look.vector, coloured.VIEW, count, where, scan=True)
            shortlist.append(ids[: max(_MATCHES // len(self._looks), _SEEDS)])
            rest.append(ids)
            if rerank and self._examples is None and (best := self._load(ids[:_SEEDS])):
                match = _relative(best.centred @ look.vector)
                seeds.append(_emphasis(match, _SEED_SOFTNESS) @ best.fused)
        if self._examples is not None:
            centre = unit(self._examples.mean(0))
            ids = index.ranked(db, centre, method, max(k, SHORTLIST), where)
            shortlist.append(ids[:SHORTLIST])
            rest.append(ids)
        elif seeds:
            ids = index.ranked(db, unit(np.sum(seeds, 0)), method, SHORTLIST, where)
            shortlist.append(ids[~np.isin(ids, np.concatenate(shortlist))][: SHORTLIST - _MATCHES])
        return np.concatenate(shortlist), np.concatenate(rest)

    def _load(self, wanted: np.ndarray) -> _Candidates | None:
        space, setup, pages = self._index.space, self._index.setup, []
        in_colour = coloured.spaces(setup) if self._looks or self._unwanted_looks else {}
        for ids, stored in contents.pages(self._db, wanted, setup.spaces | in_colour):
            views = centred = grey = np.empty((len(ids), 0), np.float32)
            if in_colour:
                centred = coloured.project(space, stored)
                views, grey = unit(stored.pop(coloured.VIEW)), unit(stored[SIGLIP])
            pages.append((ids, space.project(stored, self._method), views, centred, grey))
        return _Candidates(*map(np.concatenate, zip(*pages, strict=True))) if pages else None

    def _direct(self, found: _Candidates) -> np.ndarray:
        """Each candidate's mean similarity to the wanted terms, less some for the unwanted."""
        each = [found.views @ look.vector / look.perfect for look in self._looks]
        if self._examples is not None:
            each.append(found.fused @ self._examples.mean(0))
        return np.mean(each, 0) * (1 - _UNWANTED * self._unwanted_similarity(found))

    def _relevance(self, found: _Candidates) -> np.ndarray:
        if self._examples is None:
            relevance, wanted = self._by_looks(found)
        else:
            relevance, wanted = self._by_examples(found, self._examples)
        unwanted = self._unwanted_similarity(found)
        nearer = np.maximum(unwanted - np.maximum(wanted, 0), 0)
        return relevance - _UNWANTED * unwanted - _NEARER_TO_UNWANTED * nearer

    def _by_looks(self, found: _Candidates) -> tuple[np.ndarray, np.ndarray]:
        """The relevance, and the similarity to the best matches."""
        graph = NeighbourGraph(found.fused)
        expansion = fmean(look.expansion for look in self._looks)
        match = np.mean([_own_match(found.views, look) for look in self._looks], 0)
        if len(found.ids) >= _SEEDS:  # Among fewer, a model's neighbours are of other kinds.
            match = _OWN_VIEW * match + self._match(graph.smoothed(found.centred, _SMOOTHING))
        match = _relative(match)
        weights, similar = _emphasis(match, _SOFTNESS), graph.similarities()
        alike = similar @ weights / np.sqrt(max(weights @ similar @ weights, 1e-12))
        seed = weights @ found.fused
        relevance = (match + expansion * alike) / (1 + expansion) + self._by_colour(found)
        return relevance, found.fused @ seed / lengths(seed)

    def _by_colour(self, found: _Candidates) -> np.ndarray:
        """How far each model's colours give it the quality that words ask for.

        Its neighbours by shape wash that out. The words as a whole would not do: green makes a
        tree more of a pine than white makes it snowy. It counts for models of the kind asked for.
        """
        tints, gains = found.views - found.grey, np.zeros(len(found.ids))
        for look in self._looks:
            if look.quality is not None:
                gain = tints @ look.quality / _spread(found.views @ look.vector)
                of_kind = _relative(found.views @ (look.vector - look.quality)).clip(0)
                gains += _COLOUR * of_kind**2 * gain
        return gains

    def _by_examples(
        self, found: _Candidates, examples: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The relevance, and the similarity to the nearest example.

        Words here choose among similar models, so smoothing over neighbours would undo them.
        """
        some = examples[:: -(-len(examples) // _MOST_EXAMPLES)]
        graph = NeighbourGraph(np.vstack([some, found.fused]))
        diffused = graph.similarities()[len(some) :, : len(some)].mean(1)
        relevance = _DIFFUSED * diffused + (1 - _DIFFUSED) * found.fused @ examples.mean(0)
        if self._looks:
            relevance = relevance + self._match(found.views)
        return relevance, (found.fused @ examples.T).max(1)

    def _match(self, vectors: np.ndarray) -> np.ndarray:
        return np.mean([_relative(vectors @ look.vector) for look in self._looks], 0)

    def _unwanted_similarity(self, found: _Candidates) -> np.ndarray:
        """To the nearest unwanted example, in 0..1."""
        each = [np.zeros(len(found.ids)), *(found.centred @ u.vector for u in self._unwanted_looks)]
        if self._unwanted is not None:
            each.append((found.fused @ self._unwanted.T).max(1))
        return np.max(each, 0)


def _own_match(views: np.ndarray, look: Look) -> np.ndarray:
    """Names bridge the gap between a photo and a plain rendering of the same kind of thing.

    A screenshot of one of the models has no such gap, and they would only blur which it is.
    """
    cosines = views @ look.vector
    if look.named is None:
        return _relative(cosines)
    weight = np.interp(cosines.max(), _SCREENSHOT, (_NAMED, 0))
    return _relative(_relative(cosines) + weight * _relative(views @ look.named))


def _relative(similarities: np.ndarray) -> np.ndarray:
    """Scaled so that the best is 1 and no match 0, which makes words and pictures comparable."""
    return 1 + (similarities - similarities.max()) / _spread(similarities)


def _spread(similarities: np.ndarray) -> float:
    """From no match to the best."""
    best, worst = similarities.max(), similarities.min()
    return max(best - (worst if best < 0.05 else max(worst, 0)), 1e-6)


def _emphasis(match: np.ndarray, softness: float) -> np.ndarray:
    return np.exp((match - 1) / softness).astype(np.float32)
