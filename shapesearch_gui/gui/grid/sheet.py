"""The grid's view, as tiles or as a table under its header."""

from PySide6.QtCore import QModelIndex, QRect
from PySide6.QtWidgets import QWidget

from shapesearch_gui.gui.grid.delegate import TileDelegate
from shapesearch_gui.gui.grid.model import GridModel
from shapesearch_gui.gui.grid.table import LineDelegate, TableHeader
from shapesearch_gui.gui.grid.view import GridView
from shapesearch_gui.gui.widgets import column


class Sheet(QWidget):
    """Holds the one view, and changes how it lays out and paints its rows."""

    def __init__(self, model: GridModel) -> None:
        super().__init__()
        self.view, self.header = GridView(), TableHeader()
        self.view.setModel(model)
        self.view.setAccessibleName("Models")
        self._tiles, self._lines = TileDelegate(model, self), LineDelegate(model, self.header, self)
        self.setLayout(column(self.header, self.view, spacing=0))
        self.view.handle = self._handle
        self.view.resized.connect(self._fit)
        self.view.horizontalScrollBar().valueChanged.connect(self.header.setOffset)
        self.show_table(False)

    def show_table(self, table: bool) -> None:
        self._table = table
        self.header.setVisible(table)
        self.view.setItemDelegate(self._lines if table else self._tiles)
        self.view.set_line(self.header.fit(self.view.viewport().width()) if table else None)

    def show_order(self, sort: str, descending: bool, scores: bool) -> None:
        """Mark the column that the rows are sorted by, and show or hide the scores."""
        self.header.show_order(sort, descending, scores)
        self._fit()

    def _fit(self) -> None:
        if self._table:
            self.view.set_line(self.header.fit(self.view.viewport().width()))

    def _handle(self, index: QModelIndex) -> QRect:
        if not index.isValid():
            return QRect()
        delegate = self._lines if self._table else self._tiles
        return delegate.handle(self.view.visualRect(index), self.view.font(), index.row())
