"""Saving what the window shows to a file of the user's choice."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.dialogs.questions import ask_for_target
from shapesearch_gui.gui.file_actions import reveal
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.wording import counted, name_of
from shapesearch_gui.library.parts import SAVED_SUFFIXES

_KINDS = {
    ".json": "JSON (*.json)",
    ".csv": "CSV (*.csv)",
    ".npz": "NumPy (*.npz)",
    ".png": "PNG (*.png)",
    ".stl": f"3D models ({' '.join(f'*{suffix}' for suffix in SAVED_SUFFIXES)})",
}


def export(
    parent: QWidget, session: Session, title: str, name: str, write: Callable[[Path], str]
) -> None:
    """Ask where to save, then run `write` in a job. It returns a phrase for what it saved."""

    def done(file: Path, what: str) -> None:
        step = ("Show in folder", partial(reveal, session, file))
        session.tell(f"Saved {what} in {name_of(file)}.", step)

    def start(file: Path) -> None:
        saved = partial(done, file)
        session.jobs.start("export", lambda _: write(file), saved, name="Saving", keep=True)

    ask_for_target(parent, title, name, _KINDS[Path(name).suffix], start)


def export_hits(parent: QWidget, session: Session) -> None:
    """Save the hits on show as CSV."""
    results = session.results
    assert results is not None

    def write(file: Path) -> str:
        session.library.export_hits([results], file)
        return counted(len(results.hits), "hit")

    like = name_of(Path(results.query.stem)) if results.query else results.title
    like = " ".join(re.findall(r"[\w-]+", like))[:60]  # Typed words may not suit a file's name.
    export(parent, session, "Export hits", f"Like {like}.csv", write)


def export_embeddings(parent: QWidget, session: Session) -> None:
    """Save the embeddings of the part of the library that is shown, with its filters."""
    where = session.location.where

    def write(file: Path) -> str:
        return counted(session.library.export_embeddings(file, where), "embedding")

    export(parent, session, "Export embeddings", "embeddings.npz", write)


def export_marks(parent: QWidget, session: Session) -> None:
    """Save the tags, favourites, up directions and removals of the whole library."""

    def write(file: Path) -> str:
        return f"the marks of {counted(session.library.export_marks(file), 'model')}"

    export(parent, session, "Export tags and marks", "ShapeSearch marks.json", write)
