"""What the window and the command line say about a search with a piece."""

from typing import TYPE_CHECKING

from shapesearch_gui.geometry.alignment.relation import Match

if TYPE_CHECKING:
    from shapesearch_gui.library.records import PieceFit, Results

METHOD = "piece"  # in `Results`
PREPARING = "Preparing search with a piece"
PLAIN = (
    "This piece is too plain to tell: it is flat, or a bit of a ball or a tube. "
    "Take in an edge, a hole or a corner."
)
NO_GOOD_FIT = "No model fits this piece closely. These come nearest."


def fit_badge(fit: "PieceFit") -> str:
    """Two words for a tile, such as "96% fits"."""
    return f"{'' if fit.verified else '~'}{fit.share:.0%} fits"


def fit_words(fit: "PieceFit") -> str:
    """The badge, with all else that is known."""
    words = [f"{'' if fit.verified else 'about '}{fit.share:.0%} fits"]
    if fit.without_table:
        words.append("not counting a table or flat cut")
    if fit.scale != 1:
        scaled = Match("scaled", fit.scale)
        words.append(f"scaled {scaled.factor} ({scaled.units})")
    return ", ".join(words)


def doubt(results: "Results") -> str:
    """Why the hits of a search with a piece may mislead, or ""."""
    return PLAIN if results.plain else NO_GOOD_FIT if results.hits and not results.resembles else ""
