"""Words for the grid: its title, and why it is empty."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtGui import QAction

from shapesearch_gui.gui.empty_state import Message, Step
from shapesearch_gui.gui.session import INDEXING, Session
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Filter


def scope(where: Filter) -> str:
    """Name the part of the library that a filter selects, or give "" for all of it."""
    if where.folder:
        return name_of(where.folder)
    return where.tag or ("Favourites" if where.favourite else "Removed" if where.removed else "")


def title(location: Location) -> str:
    """The heading above the grid."""
    part = scope(location.where)
    if location.query:
        return f"Similar models in {part}" if part else "Similar models"
    return part or "All models"


def why_empty(session: Session, actions: dict[str, QAction]) -> Message:
    """Explain why the grid has no rows, and offer the next step."""

    def step(key: str) -> Step:
        return actions[key].iconText(), actions[key].trigger

    location, overview, failure = session.location, session.overview, shown(session.rows.failure)
    where = location.where
    steps: Sequence[Step] = [("Try again", session.refresh)]
    if session.rows.bad_query:
        steps = [("Try another model", actions["open_model"].trigger), step("end_search")]
        return Message("warning", "Cannot search with this file", failure, steps)
    if failure and location.query:  # The weights and the device are the likely causes.
        return Message("warning", "Cannot search", failure, [*steps, step("preferences")])
    if failure:
        return Message("warning", "Cannot read the library", failure, steps)
    assert overview is not None
    if not overview.status.models and not where.removed:
        return _why_no_models(session, [step("add_folder"), step("try_samples")])
    if where.name or where.about:
        asked = [f"“{where.name}” in its name"] * bool(where.name)
        asked += ["about that size"] * bool(where.about)
        text = f"No model{' in ' + scope(where) if scope(where) else ''} has {' and '.join(asked)}."
        steps = [("Clear the filter", lambda: session.browsing.set_filter(name="", about=()))]
        if scope(where):
            wider = replace(
                location, where=Filter(where.name, about=where.about, tolerance=where.tolerance)
            )
            steps.append(("Look everywhere", lambda: session.browsing.go(wider)))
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
    if location.query:
        steps = everything if scope(where) else [step("add_folder")]
        return Message("magnifying-glass", "Nothing to compare", "No other model is here.", steps)
    if any(folder.offline and folder.path == where.folder for folder in overview.folders):
        text = "Its drive or network share is absent. Connect it, then look again."
        return Message("link-break", f"Cannot reach {scope(where)}", text, [step("rescan")])
    if where.folder and session.jobs.busy(INDEXING):
        return _FILLING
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
        text = "ShapeSearch reads STL, OBJ, PLY, glTF and more, in subfolders and ZIP files too."
        return Message("folder-open", "No models were found", text, steps, drop=True)
    if session.location.query:
        text = "Add the folder that holds your models, and its look-alikes will appear here."
        return Message("folder-plus", "Nothing to search yet", text, steps, drop=True)
    text = "Drop a folder of 3D models here.\nYour files stay where they are, and are only read."
    return Message("cube", "Search your models by shape", text, steps, drop=True)
