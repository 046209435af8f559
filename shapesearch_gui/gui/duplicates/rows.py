"""The groups as one list: an original, then its copies set in beneath it."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from shapesearch_gui.gui.controllers.caches import Thumbnails
from shapesearch_gui.gui.grid.delegate import draw_picture
from shapesearch_gui.gui.grid.view import Index
from shapesearch_gui.gui.localised import file_size
from shapesearch_gui.gui.theme import ink, scaled_font
from shapesearch_gui.gui.widgets import tooltip
from shapesearch_gui.gui.wording import counted
from shapesearch_gui.library.duplicates import Findings, Group, GroupMember
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Entry

_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_Align = Qt.AlignmentFlag
_INDENT = 28
_FILTERED_OUT = 0.5  # the opacity of a file that is shown only for its group's sake


@dataclass(frozen=True, slots=True)
class DuplicateRow:
    """One file of a group of copies."""

    group: Group
    member: GroupMember

    @property
    def is_original(self) -> bool:
        return self.member is self.group.members[0]

    @property
    def counterpart(self) -> Entry | None:
        """The file to show it beside: its keeper, or else the original."""
        return self.member.keeper or (None if self.is_original else self.group.original)

    @property
    def fate(self) -> str:
        """Whether it is spare or a keeper, or else why it stays."""
        if self.member.spare:
            return "Spare"
        if self.member.entry.id in self.group.keepers:
            return "Keeper"
        reason = self.member.reason.removeprefix("is ")
        return reason[:1].upper() + reason[1:]


@dataclass(frozen=True, eq=False)
class DuplicateList:
    """The groups flattened into rows, with a summary. It is made in a job."""

    findings: Findings
    rows: list[DuplicateRow]
    positions: dict[int, int]  # each entry's row, by its id
    summary: str
    passing: list[int]  # the rows that pass the filter
    spare: list[int]  # those of them that are spare

    @classmethod
    def of(cls, findings: Findings, before: "DuplicateList | None") -> "DuplicateList":
        """Make the list. If the groups have not changed, it shares the `rows` of `before`."""
        if before and (before.findings.groups, before.findings.passing) == (
            findings.groups,
            findings.passing,
        ):
            return replace(before, findings=findings)
        rows = [
            DuplicateRow(group, member) for group in findings.groups for member in group.members
        ]
        positions = {row.member.entry.id: position for position, row in enumerate(rows)}
        copies = counted(findings.copies, "spare copy", "spare copies")
        summary = f"{copies}, taking {file_size(findings.spare)}"
        if findings.variants and findings.passing is None:
            summary += f"; {counted(findings.variants, 'variant')}"
        passing = [position for position, row in enumerate(rows) if findings.passes(row.member)]
        spare = [position for position in passing if rows[position].member.spare]
        return cls(findings, rows, positions, summary, passing, spare)

    def position_after(self, before: DuplicateRow) -> int | None:
        """The row to select in place of one from an earlier listing.

        If its file has gone, a spare copy from the same group takes over. Never an original or
        another group, since the user's next Delete would hit it.
        """
        if before.member.entry.id in self.positions:
            return self.positions[before.member.entry.id]
        members = before.group.members
        at = members.index(before.member)
        nearest = (self.positions.get(m.entry.id) for m in (*members[at:], *members[:at][::-1]))
        return next((p for p in nearest if p is not None and self.rows[p].member.spare), None)


class RowModel(QAbstractListModel):
    """The Qt model of the list of duplicates."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[DuplicateRow] = []
        self.findings = Findings((), 0, 0)

    def set_rows(self, listing: DuplicateList) -> None:
        self.beginResetModel()
        self.rows, self.findings = listing.rows, listing.findings
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> str | None:
        member, fate = self.rows[index.row()].member, self.rows[index.row()].fate
        if role == _Role.DisplayRole:
            return f"{member.entry.name}: {member.match.description}. {fate}"
        if role == _Role.ToolTipRole:
            fate += f": {shown(member.keeper.path)} replaces it" if member.keeper else ""
            return tooltip(
                f"{shown(member.entry.path)}\n{member.match.description}\n{fate}".strip()
            )
        return None


class RowDelegate(QStyledItemDelegate):
    """Paints a row of the list of duplicates."""

    def __init__(self, model: RowModel, thumbnails: Thumbnails, parent: QObject) -> None:
        super().__init__(parent)
        self._model, self._thumbnails = model, thumbnails

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._model.rows[index.row()]
        entry, cell = row.member.entry, option.rect
        painter.save()
        if row.is_original and index.row():
            painter.fillRect(QRect(cell.x(), cell.y(), cell.width(), 1), ink("line"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        card = cell.adjusted(0, 3, 0, -2)
        if QStyle.StateFlag.State_Selected in option.state:
            painter.setBrush(ink("tint"))
            painter.drawRoundedRect(card, 8, 8)
        if not self._model.findings.passes(row.member):
            painter.setOpacity(_FILTERED_OUT)
        body = card.adjusted(4 if row.is_original else _INDENT, 3, -10, -3)
        square = QRect(body.topLeft(), QSize(body.height(), body.height()))
        painter.setBrush(ink("tile"))
        painter.drawRoundedRect(square, 6, 6)
        if picture := self._thumbnails.get(entry):
            draw_picture(painter, square.adjusted(3, 3, -3, -3), picture)

        upper = QRect(square.right() + 12, 0, 0, option.fontMetrics.height() + 4)
        upper.setRight(body.right())
        upper.moveBottom(body.center().y())
        lower = upper.translated(0, upper.height())
        small, strong = scaled_font(option.font, 0.88), scaled_font(option.font, 1, row.is_original)
        amount = counted(entry.faces or entry.vertices, "face" if entry.faces else "point")
        facts = f"{'Drive absent' if entry.offline else amount} · {file_size(entry.size)}"
        pill = self._pill(painter, upper, small, row)
        write(painter, upper.adjusted(0, 0, -pill - 10, 0), strong, "text", entry.name)
        write(painter, lower, small, "muted", facts, _Align.AlignRight)
        lower.setRight(lower.right() - QFontMetrics(small).horizontalAdvance(facts) - 14)
        if fate := row.fate:
            colour = {"Spare": "warning", "Keeper": "accent"}.get(fate, "text")
            write(painter, lower, small, colour, fate, _Align.AlignRight)
            lower.setRight(lower.right() - QFontMetrics(small).horizontalAdvance(fate) - 14)
        # A folder's last names tell copies apart, so its start gives way.
        folder = shown(entry.path.parent)
        write(painter, lower, small, "muted", folder, elide=Qt.TextElideMode.ElideLeft)
        painter.restore()

    @staticmethod
    def _pill(painter: QPainter, line: QRect, font: QFont, row: DuplicateRow) -> int:
        """Draw the relation at the line's end, and give its width."""
        match, metrics = row.member.match, QFontMetrics(font)
        roomy = metrics.horizontalAdvance(match.description) < 0.5 * line.width()
        text = match.description if roomy else match.badge
        pill = QRect(line)
        pill.setLeft(line.right() - metrics.horizontalAdvance(text) - 14)
        spare = row.member.spare
        painter.setBrush(ink("warning_tint" if spare else "tile"))
        painter.drawRoundedRect(pill, 5, 5)
        write(painter, pill, font, "warning" if spare else "muted", text, _Align.AlignHCenter)
        return pill.width()


def write(
    painter: QPainter,
    box: QRect,
    font: QFont,
    colour: str,
    text: str,
    align: Qt.AlignmentFlag = _Align.AlignLeft,
    elide: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
) -> None:
    """Draw one line of text, shortened to fit its box."""
    painter.setFont(font)
    painter.setPen(ink(colour))
    fitted = QFontMetrics(font).elidedText(text, elide, box.width())
    painter.drawText(box, align | _Align.AlignVCenter | Qt.TextFlag.TextSingleLine, fitted)
