"""Turn the window's location into a saved search, and back."""

from pathlib import Path
from typing import Any

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.query_terms import QueryTerms, Term, term_name
from shapesearch_gui.library.organising.searches import AnyQuery, SavedSearch
from shapesearch_gui.library.pieces.query import Containing
from shapesearch_gui.library.records import Entry, PartOf, Query, SharedParts


def search_at(location: Location, method: str, true_size: bool) -> SavedSearch:
    """The method and the switch for true size are kept if they bear on the query."""
    terms, options = location.query, dict[str, Any]()
    if terms and terms.models:
        options |= {"method": method, "up": location.up}
    if terms and terms.has_size:
        options["true_size"] = true_size
    return SavedSearch(_query(terms) if terms else None, location.where, options)


def location_of(search: SavedSearch) -> Location:
    terms = _terms(search.query) if search.query else None
    return Location(where=search.where, query=terms, up=search.options.get("up"))


def proposed_name(location: Location) -> str:
    terms = location.query or QueryTerms()
    like = [f"like {Path(term_name(term)).stem}" for term in terms.like[:1]]
    return " ".join(filter(None, [terms.words, *like, location.where.text]))


def _query(terms: QueryTerms) -> AnyQuery:
    if terms.piece:
        return Containing(terms.piece)
    if terms.shared:
        return SharedParts(terms.models[0])
    first = [
        PartOf(term, terms.part) if terms.part and isinstance(term, Path) else term
        for term in terms.like[:1]
    ]
    return Query((*first, *terms.like[1:]), terms.unlike, terms.words)


def _terms(query: AnyQuery) -> QueryTerms:
    if isinstance(query, Containing):
        return QueryTerms((_term(query.piece),), contains=True)
    if isinstance(query, SharedParts):
        return QueryTerms((_term(query.model),), shared=True)
    like, part = query.like, None
    if like and isinstance(first := like[0], PartOf):
        like, part = (first.model, *like[1:]), first.number
    return QueryTerms(tuple(map(_term, like)), tuple(map(_term, query.unlike)), query.words, part)


def _term(example: Any) -> Term:
    """The window knows a model by its path."""
    if isinstance(example, PartOf):
        raise LibraryError("The window can search with a part only as a query's first model.")
    return example.path if isinstance(example, Entry) else example
