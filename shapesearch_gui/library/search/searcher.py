"""Answering a query: candidates from the index, re-ranked, with verified copies first."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from shapesearch_gui.descriptors import registry
from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
from shapesearch_gui.descriptors.inference import availability
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.errors import LibraryError, ReadError, WeightsError
from shapesearch_gui.library import file_tasks, paths
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.records import (
    EVERYTHING,
    Entry,
    Example,
    Filter,
    Hit,
    PartOf,
    Query,
    Results,
    SharedParts,
)
from shapesearch_gui.library.search import by_shape, holders, index_files, queries, sharing
from shapesearch_gui.library.search.by_shape import Options
from shapesearch_gui.library.search.compound import CompoundSearch
from shapesearch_gui.library.search.copies import Verdicts, Verifier
from shapesearch_gui.library.search.examples import SortedQuery, sorted_query
from shapesearch_gui.library.search.neighbours import NeighbourIndex
from shapesearch_gui.library.search.queries import EmbeddedQuery, Target
from shapesearch_gui.library.search.terms import EmbeddedTerms, embed_terms
from shapesearch_gui.library.search.true_size import weighed_by_size
from shapesearch_gui.library.store import contents, filters, listing, setups, visible
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.store.setups import Setup, Setups
from shapesearch_gui.progress import MissingDescriptor, Progress

_KEPT_ENTRIES = 20_000


class Searcher:
    def __init__(self, database: Database, engine: Engine) -> None:
        self._database, self._engine = database, engine
        self._lock = threading.Lock()  # over the index and the entries; not held while embedding
        self._indexes: dict[str, NeighbourIndex] = {}  # by the setup's key
        self._cannot_build = False
        self._entries: dict[int, list[Entry]] = {}
        self._entries_key: object = None
        self._verifier = Verifier(database, engine.workers)

    def search(
        self,
        asked: Example | Query | SharedParts,
        k: int,
        method: str,
        rerank: bool,
        where: Filter,
        up: str | None,
        progress: Progress,
        true_size: bool = False,
    ) -> Results:
        if method not in (methods := registry.methods()):
            raise LibraryError(f"The method must be one of {', '.join(methods)}, not {method!r}.")
        if k < 1:
            raise LibraryError("The number of hits must be at least 1.")
        if isinstance(asked, SharedParts):
            target = queries.as_target(asked.model)
            return sharing.sharing(self._database, self._engine, target, k, where, progress)
        with self._database.read() as db:
            stored = setups.stored(db)
            k = min(k, filters.last_id(db))
        how = Options(k, method, rerank, true_size, where, up)
        with sorted_query(asked) as query:
            if not k or not stored.current.fingerprints:
                results = Results(None, None, (), method)
            elif model := query.single_model:
                results = self._by_model(model, stored, how, progress)
            else:
                results = self._by_terms(query, stored, how, progress)
        part, path = results.part, query.path
        title = f"{part.name} in {paths.shown(path.name)}" if part and path else query.title
        return replace(results, query=path, title=title)

    def _by_terms(
        self, query: SortedQuery, stored: Setups, how: Options, progress: Progress
    ) -> Results:
        """Search by words, pictures or several models, in each setup that can embed them all."""
        k, where = how.k, how.where
        scores: dict[int, float] = {}
        searched: list[Setup] = []
        failures, own, resembles = [], set[int](), False
        for setup in (stored.current, *stored.earlier):
            try:
                terms = embed_terms(self._database, self._engine, query, setup, how.up, progress)
                with self.indexed(setup, progress) as (db, index):
                    used = _usable(how.method, index, terms.methods)
                    search = CompoundSearch(db, index, used[0], terms.like, terms.unlike)
                    rank = partial(_best_by_terms, db, search, terms, how)
                    more, alike = holders.rank_enough(db, rank, k + len(terms.entries), where)
                    new = contents.without_embeddings(db, more, searched) if searched else more
            except (ReadError, WeightsError, LibraryError) as error:
                failures.append(error)
                continue
            if not searched:
                method_used, missing = used
            searched.append(setup)
            scores |= {content: score for content, score in more.items() if content in new}
            own, resembles = own | terms.entries, resembles or alike
        if not searched:
            raise failures[0]
        with self._lock, self._database.read() as db:
            scores = dict(sorted(scores.items(), key=lambda item: -item[1]))
            entries = self._entries_of(db, list(scores), where)
            hits = holders.listed(db, scores, entries, where, k, own)[:k]
            unsearched = listing.count_offline_without(db, where, searched) if failures else 0
        if query.needs_siglip:
            hits = [holders.whole_if_as_good(hit, scores) for hit in hits]
        return Results(
            None,
            None,
            tuple(hits),
            method_used,
            missing,
            resembles=resembles,
            unsearched=unsearched,
        )

    def _by_model(
        self, target: Target, stored: Setups, how: Options, progress: Progress
    ) -> Results:
        path = target if isinstance(target, Path) else target.path
        k, method, where, up = how.k, how.method, how.where, how.up
        query, (setup, *earlier) = self._resolve(target, stored, up, progress)
        progress.check()
        with self.indexed(setup, progress) as (db, index):
            used, missing = _usable(method, index, query.embeddings)
            scores, same_moments = by_shape.rank(db, index, query, replace(how, method=used))
        for number, other in enumerate(earlier):
            with suppress(ReadError, WeightsError, LibraryError):  # The other hits still count.
                asked = self._query_for(other, target, query, list(scores), up, progress)
                with self.indexed(other, progress) as (db, old):
                    usable = _usable(method, old, asked.embeddings)[0]
                    more, alike = by_shape.rank(db, old, asked, replace(how, method=usable))
                    only_here = contents.without_embeddings(db, more, (setup, *earlier[:number]))
                scores |= {content: more[content] for content in more if content in only_here}
                scores = dict(sorted(scores.items(), key=lambda item: -item[1]))
                same_moments |= alike & only_here
        ranked = {query.content: 1.0} | scores if query.content else scores
        with self._lock, self._database.read() as db:
            entries = self._entries_of(db, list(ranked), where)
            own = [query.entry.id] if query.entry else []
            hits = holders.listed(db, ranked, entries, where, k, own)
            files = [content for content in scores if entries[content]]
        if not query.part:  # Alignment reads files, so it holds neither the lock nor a transaction.
            verdicts = self._verifier.verify(query, path, files, same_moments, k, progress)
            hits = _verified(hits, verdicts)
        predicted = index.space.predicted_classes(query.embeddings)[0]
        found = tuple(hits[:k]), used, missing, predicted
        return Results(path, query.entry, *found, query.up, query.hash, part=query.part)

    def _resolve(
        self, target: Target, stored: Setups, up: str | None, progress: Progress
    ) -> tuple[EmbeddedQuery, list[Setup]]:
        """The query, and the setups to search with it: first the one that it is embedded with."""
        searched = [stored.current, *stored.earlier]
        failures = []
        for setup in searched:
            try:
                query = queries.resolve(self._database, self._engine, target, setup, up, progress)
            except ReadError as error:  # An absent model may have earlier embeddings.
                failures.append(error)
            else:
                return query, [setup, *(other for other in searched if other != setup)]
        raise failures[0]

    def _query_for(
        self,
        setup: Setup,
        target: Target,
        query: EmbeddedQuery,
        ranked: list[int],
        up: str | None,
        progress: Progress,
    ) -> EmbeddedQuery:
        """The query as another setup embeds it. Failing that, its best hit stands in for it."""
        try:
            return queries.resolve(self._database, self._engine, target, setup, up, progress)
        except (ReadError, WeightsError):  # The file is absent, or the weights were overwritten.
            with self._database.read() as db:
                hits = contents.embeddings(db, np.array(ranked), setup.spaces)[1]
            weights = setups.open_weights(setup, exact=False)
            if not hits or any(weights.sizes.get(m) != rows.shape[1] for m, rows in hits.items()):
                raise
            return replace(query, embeddings={m: rows[:1] for m, rows in hits.items()})

    def explain_score(
        self, results: Results, model: Path, progress: Progress
    ) -> ScoreBreakdown | None:
        if not (results.query and results.hash):
            return None
        path = model.absolute()
        hit = next((hit for hit in results.hits if hit.entry.path == path), None)
        asked = results.entry or results.query
        pair = (
            PartOf(asked, results.part.number) if results.part else asked,
            path if not hit else PartOf(hit.entry, hit.part.number) if hit.part else hit.entry,
        )
        found = self._breakdown(*pair, results.method, results.up, progress)
        return replace(found, score=hit.score, copy=hit.copy) if hit else found

    def _breakdown(
        self, query: Target, hit: Target, method: str, up: str | None, progress: Progress
    ) -> ScoreBreakdown:
        with self._database.read() as db:
            stored = setups.stored(db)
        asked, (setup, *_) = self._resolve(query, stored, up, progress)
        found = queries.resolve(self._database, self._engine, hit, setup, None, progress)
        both = {
            name: np.vstack([rows, found.embeddings[name]])
            for name, rows in asked.embeddings.items()
            if name in found.embeddings
        }
        with self.indexed(setup, progress) as (_db, index):
            used = _usable(method, index, both)[0]
            plain, centred = (index.projection(used, plain)(both) for plain in (True, False))
        fused = [name for name in both if used in (name, COMBINED)]
        return ScoreBreakdown.of(index.weights, fused, plain, centred)

    def neighbours(self, content: int, k: int) -> list[tuple[int, float]]:
        with self.indexed(None, Progress()) as (db, index):
            spaces = index.setup.spaces
            query = contents.embeddings(db, np.array([content]), spaces)[1] if spaces else {}
            if not query:
                return []
            method = index_files.methods_of(index.setup)[-1]
            count = k + 1
            while True:
                found, vectors = index.nearest(db, query, method, count, EVERYTHING)
                files = np.isin(found, filters.passing(db, found[found != content], EVERYTHING))
                if files.sum() >= k or len(found) < count:
                    break
                count *= 4  # Parts have taken the files' places.
        similar = vectors @ index.space.project(query, method)[0] if len(found) else found
        return [(int(found[i]), float(similar[i])) for i in np.argsort(-similar) if files[i]][:k]

    def likely_copies(self, content: int) -> list[int]:
        with self._database.read() as db:
            if (signature := contents.signature_of(db, content)) is None:
                return []
            found = contents.with_signature(db, signature)
            return filters.passing(db, found[found != content], EVERYTHING).tolist()

    def warm_up(self, progress: Progress) -> None:
        with self._database.read() as db:
            setup = setups.stored(db).current
            first = filter(None, [visible.first_entry(db)])
            some = listing.by_id(db, first)
        for entry in some:
            self.search(entry, 1, COMBINED, True, EVERYTHING, None, progress)
        if some and SIGLIP in setup.fingerprints:
            from PIL import Image

            for query in (Query(words="a model"), Query((Image.new("RGB", (1, 1)),))):
                with suppress(WeightsError):  # A search by words or a picture names the cause.
                    self.search(query, 1, COMBINED, True, EVERYTHING, None, progress)
        sample = queries.identify(self._engine, file_tasks.sample(), progress)
        queries.describe(self._engine, sample, setup, "auto", progress)
        self._verifier.warm_up(progress)

    def close(self) -> None:
        with self._lock:
            self._indexes = {}

    @contextmanager
    def indexed(
        self, setup: Setup | None, progress: Progress
    ) -> Iterator[tuple[Connection, NeighbourIndex]]:
        database = self._database
        # On products this small, threads of BLAS only wait for each other while indexing runs.
        with self._lock, _thread_pools().limit(limits=1, user_api="blas"):
            with database.read() as db:
                setup = setup or setups.stored(db).current
                build = index_files.published(database, db, setup)
                due = not build and index_files.is_due(database, db, setup)
            if due and not self._cannot_build:
                self._rebuild(setup, progress)
            with database.read() as db:
                build = index_files.published(database, db, setup) if due else build
                index = self._indexes.get(setup.key)
                if not index or (index.setup, index.build) != (setup, build) or index.outgrown(db):
                    weights = setups.open_weights(setup, exact=False)
                    try:
                        index = NeighbourIndex(database, db, setup, weights, build)
                    except OSError:  # another process has replaced the build this very moment
                        index = NeighbourIndex(database, db, setup, weights, None)
                    in_use = {other.key for other in setups.stored(db).earlier}
                    in_use.add(setups.stored(db).current.key)
                    kept = {key: old for key, old in self._indexes.items() if key in in_use}
                    self._indexes = kept | {setup.key: index}
                yield db, index

    def _rebuild(self, setup: Setup, progress: Progress) -> None:
        """If indexing is under way it will do so itself, and until then search is exact."""
        if self._database.read_only:
            return
        lock = self._database.indexing_lock()
        try:
            with self._database.explained():
                if not index_files.try_lock(lock):
                    return
            progress.stage("Building the search index")
            index_files.make(self._database, self._engine.workers, setup, progress)
        except LibraryError:  # a full disk
            self._cannot_build = True
        finally:
            lock.release()

    def _entries_of(
        self, db: Connection, wanted: list[int], where: Filter
    ) -> dict[int, list[Entry]]:
        key = (visible.revision(db), where)
        if key != self._entries_key or len(self._entries) > _KEPT_ENTRIES:
            self._entries, self._entries_key = {}, key
        if missing := [content for content in wanted if content not in self._entries]:
            fetched = defaultdict(list)
            for entry in listing.by_content(db, missing, where):
                fetched[entry.content].append(entry)
            self._entries.update((content, fetched[content]) for content in missing)
        return self._entries


def _best_by_terms(
    db: Connection, search: CompoundSearch, terms: EmbeddedTerms, how: Options, count: int
) -> tuple[holders.Scores, bool]:
    scores, resembles = search.rank(count, how.where, how.rerank, terms.unwanted_contents)
    if how.true_size:
        scores = weighed_by_size(db, search, terms, count, how.where, how.rerank)
    return scores, resembles


def _verified(hits: list[Hit], verdicts: Verdicts) -> list[Hit]:
    """The hits with their relations to the query: its bytes first, then its other copies."""
    found = []
    for hit in hits:
        match = verdicts.match(hit.entry)
        if match and match.is_copy:
            found.append(Hit(hit.entry, 1.0, True, match))
        else:
            found.append(replace(hit, match=match) if match and not hit.part else hit)
    return sorted(found, key=lambda hit: not hit.copy)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _usable(
    method: str, index: NeighbourIndex, embedded: Collection[str]
) -> tuple[str, tuple[MissingDescriptor, ...]]:
    """The method to use, and the descriptors for shape that a combined search does without."""
    weights, stored = index.weights, list(index.setup.fingerprints)
    have = [name for name in stored if name in embedded]
    if method in have:
        return method, ()
    if method != COMBINED:
        if method not in weights.methods:
            title = registry.named(method).title
            raise LibraryError(f"The weights {index.setup.weights} have no {title}.")
        raise LibraryError(availability.not_downloaded(weights.descriptors[method]))
    used = have if have == stored else have[:1]
    lacking = [d for d in weights.descriptors.values() if d.name not in have and not d.second_pass]
    missing = tuple(availability.missing(one, weights.select(used)) for one in lacking)
    return COMBINED if len(used) > 1 else used[0], missing
