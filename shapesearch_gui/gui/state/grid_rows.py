"""Lists or searches the library for the grid's rows. This runs in a job."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.errors import DescriptorUnavailable, ReadError
from shapesearch_gui.geometry.readers.sources import container
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.naming_words import holds_whole, naming_words
from shapesearch_gui.gui.state.query_terms import Term
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.pieces.query import Containing
from shapesearch_gui.library.records import (
    Entry,
    Example,
    Fold,
    PartOf,
    Query,
    Results,
    SharedParts,
    Sort,
)
from shapesearch_gui.progress import Progress


def _no_ids() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class GridRows:
    """The ids that the grid shows for a location, or why there are none."""

    location: Location | None = None
    ids: np.ndarray = field(default_factory=_no_ids)
    partial: bool = False  # These are only the first rows, and the rest follow.
    results: Results | None = None
    failure: str = ""
    bad_query: bool = False  # The `failure` lies with the query's file.
    unavailable: bool = False  # The `failure` is that words and pictures cannot be embedded.
    named: int = 0  # how many of the first rows have the words in a name, a folder or a tag
    entries: dict[Path, Entry] = field(default_factory=dict)  # the query's models in the library
    tops: np.ndarray | None = None  # if folded, each row's `Library.stack_tops`


def browse(
    library: Library, location: Location, sort: Sort, descending: bool, limit: int | None
) -> GridRows:
    """List the entries of a location that has no query."""
    ids = library.ids(location.where, sort, descending, limit=limit)
    return GridRows(location, ids, partial=len(ids) == limit)


def suggest(library: Library, location: Location, progress: Progress) -> GridRows:
    """List the models that the tag in `candidates_for` suggests, the likeliest first."""
    hits = library.suggestions(location.where.candidates_for or "", location.where, progress)
    return GridRows(location, np.array([hit.entry.id for hit in hits], np.int64))


def folded(library: Library, rows: GridRows, fold: Fold, progress: Progress) -> GridRows:
    """The rows in stacks. Lists that are there to be decided on one by one are left as they are."""
    where = rows.location and rows.location.where
    if fold == "none" or not where or where.removed or where.candidates_for is not None:
        return rows
    if rows.location and rows.location.query and rows.location.query.piece:
        return rows
    return replace(rows, tops=library.stack_tops(rows.ids, fold, progress))


def search(
    library: Library, location: Location, method: str, true_size: bool, progress: Progress
) -> GridRows:
    """Rank the library for a location's query. Words alone list their matches by name first."""
    terms, where = location.query, location.where
    assert terms is not None
    entries = {path: entry for path in terms.models if (entry := library.entry_at(path))}
    like, unlike = (_examples(side, entries) for side in (terms.like, terms.unlike))
    if terms.part and isinstance(like[0], Path | Entry):
        like = (PartOf(like[0], terms.part), *like[1:])
    query = SharedParts(terms.models[0]) if terms.shared else Query(like, unlike, terms.words)
    rank = partial(
        library.search,
        # Preparing the library is a job of its own, which outlasts this search.
        Containing(terms.piece, prepare=False) if terms.piece else query,
        method=method if terms.models else COMBINED,
        true_size=true_size and terms.has_size,
        up=location.up,
        progress=progress,
    )
    by_name = replace(where, text=naming_words(terms.words))
    named = library.ids(by_name, limit=location.hits) if terms.only_words else _no_ids()
    try:
        first = rank(location.hits, where=by_name, rerank=False).hits if len(named) else ()
        first = tuple(hit for hit in first if holds_whole(hit.entry, by_name.text))
        results = rank(location.hits + len(first), where=where)
    except ReadError as error:
        return GridRows(location, failure=str(error), bad_query=True)
    except DescriptorUnavailable as error:
        if not (terms.words or terms.pictures):
            raise
        named = library.ids(by_name) if len(named) else named
        return GridRows(location, named, failure=str(error), unavailable=True, named=len(named))
    listed = {hit.entry.id for hit in first}
    others = [hit for hit in results.hits if hit.entry.id not in listed][: location.hits]
    results = replace(results, hits=(*first, *others))
    ids = np.array([hit.entry.id for hit in results.hits], np.int64)
    return GridRows(location, ids, results=results, named=len(first), entries=entries)


def _examples(terms: tuple[Term, ...], entries: dict[Path, Entry]) -> tuple[Example, ...]:
    """Each model's file as it is now or, if it is out of reach, as it was indexed."""

    def example(path: Path) -> Path | Entry:
        entry = entries.get(path)
        return entry if entry and (entry.offline or not container(entry.path).exists()) else path

    return tuple(example(term) if isinstance(term, Path) else term for term in terms)
