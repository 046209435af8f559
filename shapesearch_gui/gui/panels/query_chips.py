"""The query's words, models and pictures as chips in the toolbar, each of which can be removed."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QImage, QPixmap
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from shapesearch_gui.gui.images import box_in
from shapesearch_gui.gui.session import Session
from shapesearch_gui.gui.state.query_terms import QueryTerms, Term, term_name
from shapesearch_gui.gui.theme import icon
from shapesearch_gui.gui.widgets import (
    ElidedLabel,
    button,
    label,
    menu_text,
    row,
    styled,
    tool,
    tooltip,
)
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Picture, Results

HEIGHT, SIDE = 32, 24  # pixels, of a chip and of its image
MOST_NAMED = 2  # With more chips than this, models and pictures show only their images.
MOST_CHIPS = 4  # The rest are in a menu.


class QueryChip(QFrame):
    """One term of the query: its image, its name and a button that removes it."""

    def __init__(self, term: Term | str, wanted: bool, named: bool, prefix: str = "") -> None:
        super().__init__()
        self.term = term
        words = isinstance(term, str)
        name = f"“{term}”" if isinstance(term, str) else prefix + term_name(term)
        self.description = f"{'Looks like' if words else 'Like' if wanted else 'Not like'} {name}"
        glyph = "text-aa" if words else "image" if isinstance(term, Picture) else "cube"
        self.preview = QAction(icon(glyph, "accent"), self.description, self)
        self.remove = QAction(icon("x"), f"Take {menu_text(name)} out of the query", self)
        folder = f"\n{shown(term.parent)}" if isinstance(term, Path) else ""
        self.setToolTip(tooltip(self.description + folder))
        self.preview.setToolTip(self.toolTip())
        self.remove.setToolTip("Take this out of the query")
        self.image, self.close_button = styled(tool(self.preview), "bare"), tool(self.remove)
        self.image.setIconSize(QSize(16, 16) if words else QSize(SIDE, SIDE))
        if words or not wanted:  # The viewer shows neither.
            self.image.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.close_button.setIconSize(QSize(12, 12))
        self.name = ElidedLabel(name)
        self.name.setMaximumWidth(170)
        if words:  # They have no image to be known by.
            self.name.setMinimumWidth(min(self.name.sizeHint().width(), 90))
        parts = row(self.image, self.name, self.close_button, spacing=3, margins=(5, 0, 2, 0))
        if not wanted:
            parts.insertWidget(0, label("not", "warning"))
        styled(self, "chip" if wanted else "unwanted").setLayout(parts)
        self.name.setVisible(named or words)

    def set_image(self, image: QImage) -> None:
        """Show a model's thumbnail, or the part of a picture that is searched with."""
        if isinstance(self.term, Picture):
            image = image.copy(box_in(QRectF(image.rect()), self.term.box).toAlignedRect())
        side = round(SIDE * self.devicePixelRatioF())
        how = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        self.preview.setIcon(QIcon(QPixmap.fromImage(image.scaled(side, side, *how))))


class QueryChips(QWidget):
    """The row of chips, which follows the query."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._query: QueryTerms | None = None
        self._prefix = ""
        self.chips: list[QueryChip] = []
        self._hidden: list[tuple[Term | str, bool]] = []
        self.more = button("", self._drop_down, "link")
        self.more.setToolTip("The rest of the query")
        self._row = row(self.more, spacing=4)
        self.setLayout(self._row)
        self.setFixedHeight(HEIGHT)
        self.hide()
        session.location_changed.connect(self._rebuild)
        session.results_changed.connect(self._rebuild)
        session.previews.loaded.connect(self._show_images)

    def set_image(self, model: Path, image: QImage) -> None:
        """Give a chip the thumbnail of a model from outside the library."""
        for chip in self.chips:
            if chip.term == model:
                chip.set_image(image)

    def _rebuild(self) -> None:
        query = self._session.location.query
        prefix = _prefix(query, self._session.results)
        if (query, prefix) == (self._query, self._prefix):
            return
        self._query, self._prefix = query, prefix
        for chip in self.chips:
            chip.hide()
            chip.deleteLater()
        terms: list[tuple[Term | str, bool]] = []
        if query:
            terms += [(query.words, True)] if query.words else []
            terms += [(term, True) for term in query.like] + [
                (term, False) for term in query.unlike
            ]
        first, named = query.like[:1] if query else (), len(terms) <= MOST_NAMED
        self.chips = [
            QueryChip(term, wanted, named, prefix if term in first else "")
            for term, wanted in terms[:MOST_CHIPS]
        ]
        self._hidden = terms[MOST_CHIPS:]
        for position, chip in enumerate(self.chips):
            self._row.insertWidget(position, chip)
            chip.remove.triggered.connect(partial(self._remove, chip.term))
            if query and not isinstance(chip.term, str) and chip.term in query.like:
                chip.preview.triggered.connect(partial(self._show_in_viewer, chip.term))
        self.more.setText(f"+{len(self._hidden)}")
        self.more.setVisible(bool(self._hidden))
        self.setVisible(bool(terms))
        self._show_images()

    def _show_images(self) -> None:
        for chip in self.chips:
            if not isinstance(chip.term, str) and (image := self._session.previews.get(chip.term)):
                chip.set_image(image)

    def _show_in_viewer(self, term: Term, _checked: bool = False) -> None:
        self._session.browsing.show_example(term)

    def _remove(self, term: Term | str, _checked: bool = False) -> None:
        if self._query:
            self._session.browsing.refine(self._query.without(term))

    def _drop_down(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for term, wanted in self._hidden:
            assert not isinstance(term, str)
            text = f"{'Like' if wanted else 'Not like'} {menu_text(term_name(term))}"
            menu.addAction(icon("x"), text, partial(self._remove, term))
        menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))


def _prefix(query: QueryTerms | None, results: Results | None) -> str:
    """What goes before the first model's name, when the query is not that whole model."""
    if query and query.part:
        return f"{results.part.name if results and results.part else f'Part {query.part}'} in "
    if query and query.piece:
        return "Contains "
    return "Parts of " if query and query.shared else ""
