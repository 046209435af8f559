"""Keep the library's collections, trained classes and order by similarity up to date.

A sample is clustered and the other models join it, so the time grows in step with the library.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shapesearch_gui.descriptors.fusion import Embeddings, unit
from shapesearch_gui.descriptors.ranking import Space
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.errors import Cancelled
from shapesearch_gui.library import paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.organising.clustering import (
    NONE,
    Clusters,
    find_clusters,
    known_clusters,
)
from shapesearch_gui.library.organising.naming import Models, Namer
from shapesearch_gui.library.organising.vocabulary import vectors_for
from shapesearch_gui.library.records import EVERYTHING
from shapesearch_gui.library.store import contents, filters, placements, setups, visible
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.placements import Placement, State
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress

METHOD = 1  # raise it when clustering or naming changes, and collections are found anew
SAMPLE = 6000
_DRIFT = 0.05  # the share of a large library that may come or go before it is clustered anew
_MEANING = 0.12  # the share of similarity that comes from which things a model looks like
_SOFTNESS = 0.015  # A thing whose cosine is this much below the best counts 1/e.
_CENTRING = 0.7  # how much of the library's mean view is taken off before views meet words
_PAGE = 4000


class Grouper:
    def __init__(self, database: Database, engine: Engine) -> None:
        self._database, self._engine = database, engine
        self._lock = threading.Lock()

    def is_due(self) -> bool:
        with self._database.read() as db:
            stored, now = placements.state(db), _state(db)
        return stored[:3] != now[:3] and bool(now.models) and not self._database.read_only

    def update(self, progress: Progress, afresh: bool = False) -> None:
        """With `afresh`, nothing is kept of the earlier collections, not even their names."""
        while not self._lock.acquire(timeout=0.1):
            progress.check()
        try:
            if afresh or self.is_due():
                self._update(progress, afresh)
        finally:
            self._lock.release()

    def _update(self, progress: Progress, afresh: bool) -> None:
        progress.stage("Finding collections")
        with self._database.read() as db:
            old, now, setup = placements.state(db), _state(db), setups.stored(db).current
            listed = placements.listed_contents(db, setup)
            comparable = old.basis == now.basis and not afresh
            settled = placements.settled(db, old.revision) if comparable else listed[:0]
        known = np.isin(listed, settled)
        drift = old.drift + len(listed) - int(known.sum()) + max(old.models - now.models, 0)
        anew = len(listed) <= SAMPLE or drift > _DRIFT * len(listed) or not known.any()
        placed: list[Placement] = []
        if anew and len(listed):
            placed = self._cluster(setup, listed, comparable, progress)
        elif not known.all():
            placed = self._extend(setup, listed[known][:SAMPLE], listed[~known], progress)
        progress.check()
        with self._database.write() as db:
            placements.store(db, placed, now._replace(drift=0 if anew else drift), anew)

    def _cluster(
        self, setup: Setup, listed: np.ndarray, keep_names: bool, progress: Progress
    ) -> list[Placement]:
        with self._database.read() as db:
            sample = _Sample.read(db, setup, listed[:SAMPLE])
            files, sides = placements.paths_of(db, sample.ids), visible.sides(db, sample.ids).T
            before = placements.of(db, sample.ids) if keep_names else {}
        # scipy holds the GIL while it links, which would stop a window.
        clusters = self._engine.index_workers.call(find_clusters, sample.vectors, progress=progress)
        ids = sample.ids.tolist()
        listed_files = [paths.decode(files.get(one, b"")) for one in ids]
        models = Models(listed_files, sides, sample.lens.naming_scores(sample.embeddings))
        namesakes = Namer(models, _members(clusters.labels)).namesakes()
        labels = np.array([namesakes.get(label, NONE) for label in clusters.labels.tolist()])
        old_names = [before[one].collection if one in before else None for one in ids]
        names = Namer(models, _members(labels)).names(inherited_names(labels.tolist(), old_names))
        clusters, lens = replace(clusters, labels=labels), sample.lens
        return [
            *lens.placed(sample.ids, sample.embeddings, labels, clusters.places, names),
            *self._join(setup, lens, clusters, names, listed[SAMPLE:], progress),
        ]

    def _extend(
        self, setup: Setup, known: np.ndarray, new: np.ndarray, progress: Progress
    ) -> list[Placement]:
        with self._database.read() as db:
            sample = _Sample.read(db, setup, known)
            before = list(map(placements.of(db, sample.ids).__getitem__, sample.ids.tolist()))
        names = dict(enumerate({one.collection for one in before if one.collection}))
        labels = {name: label for label, name in names.items()}
        clusters = known_clusters(
            sample.vectors,
            np.array([labels.get(one.collection or "", NONE) for one in before]),
            np.array([one.place for one in before]),
        )
        return list(self._join(setup, sample.lens, clusters, names, new, progress))

    def _join(
        self,
        setup: Setup,
        lens: "_Lens",
        clusters: Clusters,
        names: dict[int, str],
        others: np.ndarray,
        progress: Progress,
    ) -> Iterator[Placement]:
        progress.stage("Sorting models into collections", len(others))
        others = np.sort(others)  # as they lie on the disk
        for start in range(0, len(others), _PAGE):
            page = others[start : start + _PAGE]
            with self._database.read() as db:
                ids, embeddings = contents.embeddings(db, page, setup.spaces)
            if len(ids):
                yield from lens.placed(ids, embeddings, *clusters.join(lens(embeddings)), names)
            progress.advance(len(page))


def inherited_names(labels: list[int], old_names: list[str | None]) -> dict[int, str]:
    """A name passes to the cluster that has most of its members, if they are half of that one."""
    sizes = Counter(labels)
    heirs: dict[int, str] = {}
    seen = set()
    for (label, name), shared in Counter(zip(labels, old_names, strict=True)).most_common():
        if label != NONE and name and name not in seen and label not in heirs:
            seen.add(name)
            if 2 * shared >= sizes[label]:
                heirs[label] = name
    return heirs


class _Lens:
    """Turns embeddings into the vectors that are clustered. It is fitted on a sample."""

    def __init__(self, setup: Setup, sample: Embeddings) -> None:
        weights = setups.open_weights(setup, exact=False)
        self._space, self._things = Space.fit(weights, sample), None
        if SIGLIP in sample:
            self._things = vectors_for(weights.descriptors[SIGLIP].settings.network)
            self._mean_view = _CENTRING * self._space.centres[SIGLIP]
        looks = self.looks(sample)
        self._mean_meaning = 0 if looks is None else _meaning(looks).mean(0)

    def looks(self, embeddings: Embeddings) -> np.ndarray | None:
        """(n, things): about the cosine of each model's view with each thing's name."""
        if self._things is None:
            return None
        return (unit(embeddings[SIGLIP]) - self._mean_view) @ self._things.T

    def naming_scores(self, sample: Embeddings) -> np.ndarray | None:
        """`looks`, with the things toned down that vary most, and so win by chance."""
        if (looks := self.looks(sample)) is None:
            return None
        spreads = looks.std(0) + 1e-6
        return looks * np.sqrt(spreads.mean() / spreads)

    def __call__(self, embeddings: Embeddings) -> np.ndarray:
        fused = self._space.project(embeddings, COMBINED)
        if (looks := self.looks(embeddings)) is None:
            return fused
        meaning = unit(_meaning(looks) - self._mean_meaning)
        return np.hstack([fused * (1 - _MEANING) ** 0.5, meaning * _MEANING**0.5])

    def placed(
        self,
        ids: np.ndarray,
        embeddings: Embeddings,
        labels: np.ndarray,
        places: np.ndarray,
        names: dict[int, str],
    ) -> Iterator[Placement]:
        classes = self._space.predicted_classes(embeddings)
        return map(
            Placement, ids.tolist(), map(names.get, labels.tolist()), classes, places.tolist()
        )


@dataclass(frozen=True, eq=False)
class _Sample:
    ids: np.ndarray  # contents
    embeddings: Embeddings
    lens: _Lens
    vectors: np.ndarray

    @classmethod
    def read(cls, db: Connection, setup: Setup, wanted: np.ndarray) -> "_Sample":
        ids, embeddings = contents.embeddings(db, wanted, setup.spaces)
        if not len(ids):
            raise Cancelled("The library has changed meanwhile.")
        lens = _Lens(setup, embeddings)
        return cls(ids, embeddings, lens, lens(embeddings))


def _members(labels: np.ndarray) -> dict[int, np.ndarray]:
    return {int(label): np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])}


def _meaning(looks: np.ndarray) -> np.ndarray:
    return unit(np.exp((looks - looks.max(1, keepdims=True)) / _SOFTNESS))


def _state(db: Connection) -> State:
    basis = f"{METHOD} {setups.stored(db).current.key}"
    return State(basis, filters.count(db, EVERYTHING), placements.last_touched(db))
