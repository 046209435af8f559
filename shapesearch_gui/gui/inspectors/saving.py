"""Save as PNG: the picture that `shapesearch inspect` draws, with the window's choices."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from shapesearch_gui.descriptors.explanation.saving import draw_slide
from shapesearch_gui.gui.files import Files, ask_for_path
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.export import replacing
from shapesearch_gui.progress import Progress


def save_slide(parent: QWidget, session: Session, name: str, slide: tuple[object, ...]) -> None:
    """Ask where, suggesting `name`. `slide` holds the arguments of `draw_slide`."""

    def write(file: Path, _: Progress) -> Path:
        with replacing(file) as draft:
            draft.write_bytes(session.library.engine.workers.call(draw_slide, *slide))
        return file

    def written(file: Path) -> None:
        step = ("Show in folder", lambda: Files(parent, session).reveal(file))
        session.tell(f"Saved {name_of(file)}.", step)

    def chosen(file: Path) -> None:
        session.settings.last_folder = str(file.parent)
        session.jobs.start("export", partial(write, file), written, name="Saving", keep=True)

    start = str(Path(session.settings.last_folder or Path.home()) / name)
    ask_for_path(parent, "Save as PNG", start, QFileDialog.FileMode.AnyFile, chosen, "PNG (*.png)")
