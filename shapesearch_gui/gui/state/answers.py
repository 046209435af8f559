"""The grid's rows for a place. This runs in a job."""

from dataclasses import dataclass, field

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers.sources import container
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Results, Sort
from shapesearch_gui.progress import Progress


@dataclass(frozen=True, eq=False)
class Answer:
    place: Place | None = None
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    partial: bool = False  # These are only the first rows, and the rest follow.
    results: Results | None = None
    failure: str = ""
    bad_query: bool = False  # The `failure` lies with the query's file.


def browse(
    library: Library, place: Place, sort: Sort, descending: bool, limit: int | None
) -> Answer:
    ids = library.ids(place.where, sort, descending, limit=limit)
    return Answer(place, ids, partial=len(ids) == limit)


def search(library: Library, place: Place, method: str, progress: Progress) -> Answer:
    """With the query's file as it is now or, if it is out of reach, as it was indexed."""
    assert place.query is not None
    entry = library.entry_at(place.query)
    absent = entry and (entry.offline or not container(entry.path).exists())
    query = entry if entry and absent else place.query
    try:
        results = library.search(
            query, place.hits, method=method, where=place.where, up=place.up, progress=progress
        )
    except ReadError as error:
        return Answer(place, failure=str(error), bad_query=True)
    ids = np.array([hit.entry.id for hit in results.hits], np.int64)
    return Answer(place, ids, results=results)
