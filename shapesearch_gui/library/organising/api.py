"""The methods of `Library` that organise it."""

from collections.abc import Iterable

from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.organising import searches, suggestions
from shapesearch_gui.library.organising.grouping import Grouper
from shapesearch_gui.library.organising.searches import AnyQuery, SavedSearch
from shapesearch_gui.library.records import EVERYTHING, Example, Filter, Hit, Query, Sort
from shapesearch_gui.library.search.searcher import Searcher
from shapesearch_gui.library.store import filters, listing, marks, placements, retagging
from shapesearch_gui.library.store import saved_searches as saved
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.retagging import TagChange
from shapesearch_gui.progress import Progress


class Organising:
    """Collections, trained classes, suggested tags, changes to tags, and saved searches."""

    def __init__(self, database: Database, engine: Engine, searcher: Searcher) -> None:
        self.database, self._searcher = database, searcher
        self.groups_on_demand = True  # False if the caller has `regroup` run in the background
        self._grouper = Grouper(database, engine)
        self._counts: dict[placements.Kind, tuple[int, dict[str, int]]] = {}  # with their edition

    # Collections

    def collections(self, update: bool = True, progress: Progress | None = None) -> dict[str, int]:
        """Groups of models that look alike: each one's name and size, the largest first.

        `Filter(collection=name)` selects one. Without `update` they come at once, as last found.
        """
        return self._count("collection", update, progress)

    def trained_classes(
        self, update: bool = True, progress: Progress | None = None
    ) -> dict[str, int]:
        """The same for the classes that the weights were trained on, and `trained_class`."""
        return self._count("trained_class", update, progress)

    def regroup(self, progress: Progress | None = None, *, afresh: bool = False) -> None:
        """Bring collections, trained classes and the order by similarity up to date.

        Collections keep their names, unless they are found `afresh`.
        """
        self._grouper.update(progress or Progress(), afresh)

    def needs_regrouping(self) -> bool:
        return self._grouper.is_due()

    def _count(
        self, kind: placements.Kind, update: bool, progress: Progress | None
    ) -> dict[str, int]:
        if update:
            self.regroup(progress)
        with self.database.read() as db:
            edition = marks.edition(db)
            if kind not in self._counts or self._counts[kind][0] != edition:
                self._counts[kind] = edition, placements.counts(db, kind)
        return dict(self._counts[kind][1])

    def _group_first(self, where: Filter, sort: Sort) -> None:
        """A listing that depends on the grouping waits for it, if there has never been one."""
        depends = sort == "similarity" or where.collection or where.trained_class
        if depends and self.groups_on_demand:
            with self.database.read() as db:
                never = not placements.state(db).basis
            if never:
                self.regroup()

    # Tags

    def suggestions(
        self, tag: str, where: Filter = EVERYTHING, progress: Progress | None = None
    ) -> list[Hit]:
        """Models that lack the tag and are much like some that have it, the likeliest first."""
        progress = progress or Progress()
        with self.database.read() as db:
            if not filters.count(db, Filter(tag=tag)):
                return []
        with self._searcher.indexed(None, progress) as (db, index):
            scores = suggestions.suggest(db, index, tag, where, progress)
            return [Hit(entry, scores[entry.id], False) for entry in listing.by_id(db, scores)]

    def reject(self, ids: Iterable[int], tag: str, rejected: bool = True) -> None:
        """Never suggest the tag for these models or their identical copies. False undoes that."""
        with self.database.write() as db:
            marks.reject(db, ids, tag, rejected)

    def rejected(self, tag: str) -> list[int]:
        """The ids of the entries that were rejected for the tag."""
        with self.database.read() as db:
            wanted = marks.rejected_contents(db, tag)
            return [entry.id for entry in listing.by_content(db, wanted, EVERYTHING)]

    def rename_tag(self, tag: str, new_name: str) -> TagChange:
        """Rename it, also on models whose files are absent. If `new_name` is in use, they merge."""
        with self.database.write() as db:
            return retagging.retag(db, tag, new_name)

    def delete_tag(self, tag: str) -> TagChange:
        """Take it off all models, also those whose files are absent."""
        with self.database.write() as db:
            return retagging.retag(db, tag, None)

    def undo_tag_change(self, change: TagChange) -> None:
        with self.database.write() as db:
            retagging.undo(db, change)

    # Saved searches

    def saved_searches(self) -> list[str]:
        with self.database.read() as db:
            return saved.names(db)

    def saved_search(self, name: str) -> SavedSearch:
        """Its models are where their files are now, if they have moved within the library."""
        with self.database.read() as db:
            return searches.restore(db, saved.get(db, name))

    def save_search(
        self,
        name: str,
        query: Example | AnyQuery | None = None,
        where: Filter = EVERYTHING,
        **options: object,
    ) -> SavedSearch | None:
        """Keep a query with its filters, or filters alone. Returns any search that it replaces.

        `options` are further arguments of `search`, such as `up`.
        """
        asked = query if query is None or isinstance(query, AnyQuery) else Query((query,))
        with self.database.write() as db:
            replaced = saved.find(db, name)
            saved.put(db, name, searches.define(db, SavedSearch(asked, where, options)))
            marks.note_marking(db)
            return searches.restore(db, replaced) if replaced else None

    def rename_search(self, name: str, new_name: str) -> None:
        with self.database.write() as db:
            saved.rename(db, name, new_name)
            marks.note_marking(db)

    def delete_search(self, name: str) -> SavedSearch:
        """Returns it, so that it can be saved again."""
        with self.database.write() as db:
            deleted = saved.delete(db, name)
            marks.note_marking(db)
            return searches.restore(db, deleted)
