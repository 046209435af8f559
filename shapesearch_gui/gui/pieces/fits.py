"""How the query lies on a hit of a search with a piece."""

from pathlib import Path

from shapesearch_gui.library.records import PieceFit, Results


def fit_on(results: Results | None, model: Path) -> PieceFit | None:
    hits = results.hits if results else ()
    return next((hit.fit for hit in hits if hit.entry.path == model), None)
