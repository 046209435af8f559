"""Lists or searches the library for the grid's rows. This runs in a job."""

from dataclasses import dataclass, field

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers.sources import container
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Results, Sort
from shapesearch_gui.progress import Progress


@dataclass(frozen=True, eq=False)
class GridRows:
    """The ids that the grid shows for a location, or why there are none."""

    location: Location | None = None
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    partial: bool = False  # These are only the first rows, and the rest follow.
    results: Results | None = None
    failure: str = ""
    bad_query: bool = False  # The `failure` lies with the query's file.


def browse(
    library: Library, location: Location, sort: Sort, descending: bool, limit: int | None
) -> GridRows:
    """List the entries of a location that has no query."""
    ids = library.ids(location.where, sort, descending, limit=limit)
    return GridRows(location, ids, partial=len(ids) == limit)


def search(library: Library, location: Location, method: str, progress: Progress) -> GridRows:
    """Search with the query's file as it is now or, if it is out of reach, as it was indexed."""
    assert location.query is not None
    entry = library.entry_at(location.query)
    absent = entry and (entry.offline or not container(entry.path).exists())
    query = entry if entry and absent else location.query
    try:
        results = library.search(
            query,
            location.hits,
            method=method,
            where=location.where,
            up=location.up,
            progress=progress,
        )
    except ReadError as error:
        return GridRows(location, failure=str(error), bad_query=True)
    ids = np.array([hit.entry.id for hit in results.hits], np.int64)
    return GridRows(location, ids, results=results)
