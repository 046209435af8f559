"""What the grid says about a search with a piece."""

from functools import partial

from PySide6.QtGui import QAction

from shapesearch_gui.gui.empty_state import Message, Step
from shapesearch_gui.gui.pieces.controller import prepare
from shapesearch_gui.gui.session import PIECES, Session
from shapesearch_gui.gui.wording import counted
from shapesearch_gui.library.pieces import wording
from shapesearch_gui.library.records import Results

_LEFT_OUT = "not yet prepared or out of reach"


def remark(session: Session, results: Results) -> tuple[str, Step | None]:
    """A line to stand above the hits, with its next step."""
    if results.plain or not results.unsearched:
        return wording.doubt(results), None
    models = counted(results.unsearched, "model")
    if session.jobs.busy(PIECES):
        return f"This leaves out {models} not yet prepared.", ("Search again", session.refresh)
    text = f"This leaves out {models}, {_LEFT_OUT}."
    return text, ("Prepare", partial(prepare, session))


def why_empty(session: Session, results: Results, actions: dict[str, QAction]) -> Message:
    """Why no model is listed, and the next step."""
    similar: Step = "Find similar models", actions["contains"].trigger
    if results.plain:
        return Message("square", "Too plain to tell", wording.PLAIN, [similar])
    if results.unsearched and session.jobs.busy(PIECES):
        text = "ShapeSearch looks at each model once.\nThe hits will then appear here."
        steps: list[Step] = [("Search those that are ready", session.refresh)]
        return Message("hourglass", wording.PREPARING, text, steps)
    if results.unsearched:
        text = f"It leaves out {counted(results.unsearched, 'model')}, {_LEFT_OUT}."
        steps = [("Prepare", partial(prepare, session)), similar]
        return Message("pause", "The search is not complete", text, steps)
    text = (
        "It was tried at its true size and in the usual other units. "
        "A very small region of a large model may need more of its surroundings."
    )
    return Message("puzzle-piece", "No model contains this piece", text, [similar])
