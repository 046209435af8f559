"""Turn the window's location into a saved search, and back."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.query_terms import QueryTerms, term_name
from shapesearch_gui.library.organising.searches import SavedSearch
from shapesearch_gui.library.records import Entry, PartOf, Query

# The fields of a location that are arguments of `Library.search` too.
_OPTIONS = {one.name for one in fields(Location)} - {"page", "where", "query", "hits"}


def search_at(location: Location) -> SavedSearch:
    terms = location.query
    options = {key: value for key in _OPTIONS if (value := getattr(location, key))}
    query = terms and Query(terms.like, terms.unlike, terms.words)
    return SavedSearch(query, location.where, options)


def location_of(search: SavedSearch) -> Location:
    query = search.query
    terms = query and QueryTerms(
        tuple(map(_term, query.like)), tuple(map(_term, query.unlike)), query.words
    )
    options = {key: value for key, value in search.options.items() if key in _OPTIONS}
    return Location(where=search.where, query=terms, **options)


def proposed_name(location: Location) -> str:
    terms = location.query or QueryTerms()
    models = [Path(term_name(term)).stem for term in terms.like[:1]]
    return " ".join(
        filter(None, [terms.words, *(f"like {m}" for m in models), location.where.text])
    )


def _term(example: Any) -> Any:
    """The window knows a model by its path."""
    if isinstance(example, PartOf):
        return PartOf(_term(example.model), example.number)
    return example.path if isinstance(example, Entry) else example
