"""Keep the library's collections, trained classes and order by similarity up to date.

A sample is clustered and the other models join it, so the time grows in step with the library.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shapesearch_gui.descriptors.fusion import Embeddings
from shapesearch_gui.errors import Cancelled
from shapesearch_gui.library import paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.organising.clustering import (
    NONE,
    Clusters,
    find_clusters,
    known_clusters,
)
from shapesearch_gui.library.organising.features import Features
from shapesearch_gui.library.organising.naming import Models, Namer
from shapesearch_gui.library.records import EVERYTHING
from shapesearch_gui.library.store import contents, filters, placements, setups, visible
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.placements import Placement, State
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress

METHOD = 1  # raise it when clustering or naming changes, and collections are found anew
SAMPLE = 6000
_DRIFT = 0.05  # the share of a large library that may come or go before it is clustered anew
_PAGE = 1000


@dataclass(frozen=True, eq=False)
class _Page:
    """Placements as columns, which take far less memory than their rows."""

    ids: np.ndarray  # contents
    classes: list[str | None]
    labels: np.ndarray
    places: np.ndarray
    names: dict[int, str]  # by label

    def placements(self) -> Iterator[Placement]:
        collections = map(self.names.get, self.labels.tolist())
        return map(Placement, self.ids.tolist(), collections, self.classes, self.places.tolist())


class Grouper:
    def __init__(self, database: Database, engine: Engine) -> None:
        self._database, self._engine = database, engine
        self._lock = threading.Lock()

    def is_due(self) -> bool:
        with self._database.read() as db:
            stored, now = placements.state(db), _state(db)
        return stored._replace(drift=0) != now and bool(now.models) and not self._database.read_only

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
        pages: list[_Page] = []
        if anew and len(listed):
            pages = self._cluster(setup, listed, comparable, progress)
        elif not known.all():
            pages = self._extend(setup, listed[known][:SAMPLE], listed[~known], progress)
        progress.check()
        placed = (one for page in pages for one in page.placements())
        with self._database.write() as db:
            placements.store(db, placed, now._replace(drift=0 if anew else drift), anew)

    def _cluster(
        self, setup: Setup, listed: np.ndarray, keep_names: bool, progress: Progress
    ) -> list[_Page]:
        with self._database.read() as db:
            sample = _Sample.read(db, setup, listed[:SAMPLE])
            files, sides = placements.paths_of(db, sample.ids), visible.sides(db, sample.ids).T
            before = placements.of(db, sample.ids) if keep_names else {}
        # scipy holds the GIL while it links, which would stop a window.
        clusters = self._engine.index_workers.call(find_clusters, sample.vectors, progress=progress)
        ids = sample.ids.tolist()
        listed_files = [paths.decode(files.get(one, b"")) for one in ids]
        models = Models(listed_files, sides, sample.features.naming_scores(sample.embeddings))
        namesakes = Namer(models, _members(clusters.labels)).namesakes()
        labels = np.array([namesakes.get(label, NONE) for label in clusters.labels.tolist()])
        old_names = [before[one].collection if one in before else None for one in ids]
        names = Namer(models, _members(labels)).names(inherited_names(labels.tolist(), old_names))
        clusters = replace(clusters, labels=labels)
        classes = sample.features.space.predicted_classes(sample.embeddings)
        return [
            _Page(sample.ids, classes, labels, clusters.places, names),
            *self._join(setup, sample.features, clusters, names, listed[SAMPLE:], progress),
        ]

    def _extend(
        self, setup: Setup, known: np.ndarray, new: np.ndarray, progress: Progress
    ) -> list[_Page]:
        with self._database.read() as db:
            stored = placements.of(db, known)
            sample = _Sample.read(db, setup, np.array(list(stored), np.int64))
        before = [stored[content] for content in sample.ids.tolist()]
        names = dict(enumerate({one.collection for one in before if one.collection}))
        labels = {name: label for label, name in names.items()}
        clusters = known_clusters(
            sample.vectors,
            np.array([labels.get(one.collection or "", NONE) for one in before]),
            np.array([one.place for one in before]),
        )
        return list(self._join(setup, sample.features, clusters, names, new, progress))

    def _join(
        self,
        setup: Setup,
        features: Features,
        clusters: Clusters,
        names: dict[int, str],
        others: np.ndarray,
        progress: Progress,
    ) -> Iterator[_Page]:
        progress.stage("Sorting models into collections", len(others))
        others = np.sort(others)  # as they lie on the disk
        for start in range(0, len(others), _PAGE):
            page = others[start : start + _PAGE]
            with self._database.read() as db:
                ids, embeddings = contents.embeddings(db, page, setup.spaces)
            if len(ids):
                classes = features.space.predicted_classes(embeddings)
                yield _Page(ids, classes, *clusters.join(features.vectors(embeddings)), names)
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


@dataclass(frozen=True, eq=False)
class _Sample:
    ids: np.ndarray  # contents
    embeddings: Embeddings
    features: Features
    vectors: np.ndarray

    @classmethod
    def read(cls, db: Connection, setup: Setup, wanted: np.ndarray) -> "_Sample":
        ids, embeddings = contents.embeddings(db, wanted, setup.spaces)
        if not len(ids):
            raise Cancelled("The library has changed meanwhile.")
        features = Features(setups.open_weights(setup, exact=False), embeddings)
        return cls(ids, embeddings, features, features.vectors(embeddings))


def _members(labels: np.ndarray) -> dict[int, np.ndarray]:
    return {int(label): np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])}


def _state(db: Connection) -> State:
    basis = f"{METHOD} {setups.stored(db).current.key}"
    return State(basis, filters.count(db, EVERYTHING), placements.last_touched(db))
