"""Words for the grid: its headings, the remark above it, and why it is empty."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtGui import QAction

from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.gui.controllers.second_pass import FEATURE, SecondPass
from shapesearch_gui.gui.empty_state import Message, Step
from shapesearch_gui.gui.pieces import messages as pieces
from shapesearch_gui.gui.session import INDEXING, Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.grid_rows import GridRows
from shapesearch_gui.gui.state.query_terms import QueryTerms, term_name
from shapesearch_gui.gui.wording import counted, name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import EVERYTHING, Filter


def scope(where: Filter) -> str:
    """Name the part of the library that a filter selects, or give "" for all of it."""
    if where.candidates_for:
        return f"Suggested for “{where.candidates_for}”"
    if name := where.collection or where.trained_class or ("Untagged" if where.untagged else ""):
        return name
    if where.folder:
        return name_of(where.folder)
    return where.tag or ("Favourites" if where.favourite else "Removed" if where.removed else "")


def title(location: Location) -> str:
    """The heading above the grid."""
    part, query = scope(location.where), location.query
    if query:
        kind = "Matches" if query.only_words else "Similar models"
        kind = "Models that contain it" if query.piece else kind
        kind = "Files that share its parts" if query.shared else kind
        return f"{kind} in {part}" if part else kind
    return part or "All models"


def section_headings(rows: GridRows) -> tuple[str, ...]:
    """The headings over the matches by name and those by looks, if there are both."""
    if not (rows.location and rows.location.query and 0 < rows.named < len(rows.ids)):
        return ()
    words = rows.location.query.words
    near = "Look like" if rows.results and rows.results.resembles else "Nearest in looks to"
    return (
        f"Have “{words}” in their name, folder or tags",
        f"{near} “{words}”",
    )


def count(rows: GridRows) -> str:
    """The number of rows, to stand beside the heading."""
    query, total = rows.location and rows.location.query, len(rows.ids)
    if query and query.only_words:
        kinds = {"name": rows.named, "looks": total - rows.named}
        return ", ".join(f"{number:,} by {kind}" for kind, number in kinds.items() if number)
    return "" if rows.partial else counted(total, "hit" if query else "model")


def remark(session: Session, second_pass: SecondPass) -> tuple[str, Step | None]:
    """A line to stand above the rows, with its next step. The text is "" if there is none."""
    rows, query, words = session.rows, session.location.query, session.location.where.text.strip()
    if rows.unavailable:
        if message := second_pass.explain():
            step = None if message.glyph == "hourglass" else message.steps[0]
            return f"{message.title}, so these match by name only.", step
        return f"These match by name only. {shown(rows.failure)}", None
    if query and query.piece and rows.results:
        return pieces.remark(session, rows.results)
    if query and rows.results and rows.results.unsearched:
        models = counted(rows.results.unsearched, "offline model")
        return f"This leaves out {models}. Plug in the drive to search those too.", None
    if query and rows.results and not rows.results.resembles:
        asked = [f"“{query.words}”"] * bool(query.words) + ["the picture"] * bool(query.pictures)
        among = "in the library" if session.location.where == EVERYTHING else "here"
        text = f"Nothing {among} looks much like {' and '.join(asked)}."
        return text if rows.named else f"{text} These are the nearest.", None
    if words and _has_looks(session, second_pass):
        return f"Press Enter for what looks like “{words}”.", None
    return "", None


def waiting(query: QueryTerms) -> str:
    """Say what a search that is taking a while is doing."""
    if len(query.like) == 1:
        return f"Reading {term_name(query.like[0])} and ranking the library."
    return "Ranking the library."


def _has_looks(session: Session, second_pass: SecondPass) -> bool:
    """Whether the library can be searched by words, now or later."""
    return SIGLIP in session.methods or second_pass.pending is not None


def why_empty(session: Session, actions: dict[str, QAction], second_pass: SecondPass) -> Message:
    """Explain why the grid has no rows, and offer the next step."""

    def step(key: str) -> Step:
        return actions[key].iconText(), actions[key].trigger

    location, overview, failure = session.location, session.overview, shown(session.rows.failure)
    where = location.where
    steps: Sequence[Step] = [("Try again", session.refresh)]
    if session.rows.bad_query:
        steps = [("Try another file", actions["open_model"].trigger), step("end_search")]
        return Message("warning", "Cannot search with this file", failure, steps)
    if session.rows.unavailable:
        steps = [step("preferences"), step("end_search")]
        return second_pass.explain() or Message(
            "image", f"{FEATURE} is not available", failure, steps
        )
    if failure and location.query:  # The weights and the device are the likely causes.
        return Message("warning", "Cannot search", failure, [*steps, step("preferences")])
    if failure:
        return Message("warning", "Cannot read the library", failure, steps)
    assert overview is not None
    if not overview.status.models and not where.removed:
        return _why_no_models(session, [step("add_folder"), step("try_samples")])
    if where.text or where.about:
        asked = [f"“{where.text}” in its name, folder or tags"] * bool(where.text)
        asked += ["about that size"] * bool(where.about)
        text = f"No model{' in ' + scope(where) if scope(where) else ''} has {' and '.join(asked)}."
        steps = [("Clear the filter", lambda: session.browsing.set_filter(text="", about=()))]
        if scope(where):
            wider = replace(
                location,
                where=Filter(text=where.text, about=where.about, tolerance=where.tolerance),
            )
            steps.append(("Look everywhere", lambda: session.browsing.go(wider)))
        if where.text.strip() and _has_looks(session, second_pass):
            steps = [("Search by looks", session.browsing.submit_text), *steps]
            return Message("magnifying-glass", "Press Enter to search by looks", text, steps)
        return Message("funnel", "Nothing matches", text, steps)
    everything = [
        ("Show all models", lambda: session.browsing.go(replace(location, where=Filter())))
    ]
    if where.favourite and not overview.favourites:
        text = "Select a model and press its star to keep it here."
        return Message("star", "No favourites yet", text, everything)
    if where.removed:
        text = "Models that you remove from the library wait here, in case you want them back."
        return Message("trash", "Nothing is removed", text, everything)
    if location.query and location.query.piece and session.results:
        return pieces.why_empty(session, session.results, actions)
    if location.query and location.query.shared:
        text = "No other file here holds any of its parts."
        return Message("puzzle-piece", "No parts in common", text, [step("end_search")])
    if location.query:
        steps = everything if scope(where) else [step("add_folder")]
        return Message("magnifying-glass", "Nothing to compare", "No other model is here.", steps)
    if any(folder.offline and folder.path == where.folder for folder in overview.folders):
        text = "Its drive or network share is absent. Connect it, then look again."
        return Message("link-break", f"Cannot reach {scope(where)}", text, [step("rescan")])
    if where.folder and session.jobs.busy(INDEXING):
        return _FILLING
    if where.candidates_for:
        text = "No other model is much like those that have the tag. Tag more by hand to widen it."
        return Message("tag", "Nothing more to suggest", text, everything)
    if where.untagged:
        return Message("tag", "Every model has a tag", steps=everything)
    if where.collection or where.trained_class:
        return Message("circles-four", f"Nothing is in {scope(where)} now", steps=everything)
    if where.tag:
        return Message("tag", f"Nothing is tagged “{where.tag}”", steps=everything)
    text = "It holds no file that ShapeSearch can read."
    return Message("folder-open", f"No models in {scope(where)}", text, everything)


_FILLING = Message(
    "hourglass",
    "Looking for models",
    "They appear here as they are indexed.\nThe very first time, it takes a minute to begin.",
)


def _why_no_models(session: Session, steps: list[Step]) -> Message:
    overview = session.overview
    assert overview is not None
    if overview.folders and session.jobs.busy(INDEXING):
        return _FILLING
    if overview.removed:
        removed = Location(where=Filter(removed=True))
        steps = [("Show the removed", lambda: session.browsing.go(removed)), steps[0]]
        text = "Their files are untouched, and you can bring them back."
        return Message("trash", "All models are removed", text, steps, drop=True)
    if overview.status.problems:
        steps = [("See why", lambda: session.browsing.go(Location("problems"))), steps[0]]
        text = "There are model files, but none of them could be read."
        return Message("warning", "No models yet", text, steps, drop=True)
    if overview.folders:
        text = "ShapeSearch reads STL, OBJ, PLY, glTF and more, in subfolders and archives too."
        return Message("folder-open", "No models were found", text, steps, drop=True)
    if session.location.query:
        text = "Add the folder that holds your models, and its look-alikes will appear here."
        return Message("folder-plus", "Nothing to search yet", text, steps, drop=True)
    text = "Drop a folder of 3D models here.\nYour files stay where they are, and are only read."
    return Message("cube", "Search your models by shape", text, steps, drop=True)
