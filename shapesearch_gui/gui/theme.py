"""Colours, icons and the style sheet, in light and dark.

Style a widget by giving it a `role` (see widgets.py and theme.qss). One that paints itself reads
`colours()` in its `paintEvent`, and one that caches colours listens to `theme().changed`.
"""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from shapesearch_gui.locations import bundled


@dataclass(frozen=True)
class ThemeColours:
    """The colours of one theme, each as "#rrggbb"."""

    dark: bool
    panel: str  # bars and side panes
    canvas: str  # behind the grid, lists and fields
    tile: str  # behind a model, as a thumbnail or in 3D
    hover: str
    line: str
    text: str
    muted: str
    faint: str  # disabled text
    accent: str
    on_accent: str
    tint: str  # behind what is selected
    warning: str
    warning_tint: str
    star: str
    model: str  # a surface in 3D
    query: str  # the query's surface


LIGHT = ThemeColours(
    dark=False,
    panel="#f8f9fb",
    canvas="#ffffff",
    tile="#eff2f6",
    hover="#e5e9f0",
    line="#dde1e8",
    text="#1c2330",
    muted="#5f6b7d",
    faint="#9aa4b3",
    accent="#2563eb",
    on_accent="#ffffff",
    tint="#e0eafe",
    warning="#a35a00",
    warning_tint="#fdf3dc",
    star="#f0a81c",
    model="#aec2e2",
    query="#f7bd78",
)
DARK = ThemeColours(
    dark=True,
    panel="#1c1f26",
    canvas="#14161b",
    tile="#23272f",
    hover="#2d323c",
    line="#323742",
    text="#e6e9ef",
    muted="#98a2b3",
    faint="#687181",
    accent="#6ea2ff",
    on_accent="#0d1526",
    tint="#22334f",
    warning="#f2b65a",
    warning_tint="#382d19",
    star="#f0a81c",
    model="#aec2e2",
    query="#f7bd78",
)

_Role = QPalette.ColorRole
_PALETTE = {
    _Role.Window: "panel",
    _Role.Base: "canvas",
    _Role.AlternateBase: "panel",
    _Role.Button: "tile",
    _Role.Mid: "line",
    _Role.WindowText: "text",
    _Role.Text: "text",
    _Role.ButtonText: "text",
    _Role.PlaceholderText: "muted",
    _Role.Highlight: "accent",
    _Role.Accent: "accent",
    _Role.Link: "accent",
    _Role.HighlightedText: "on_accent",
    _Role.ToolTipBase: "canvas",
    _Role.ToolTipText: "text",
}


class Theme(QObject):
    """Applies the light or dark theme, following the system's until the user chooses one."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self._choice = ""
        self._inks: dict[str, QColor] = {}
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, choice: str) -> None:
        """Apply a theme: "system", "light" or "dark"."""
        if choice == self._choice:
            return
        self._choice = choice
        schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
        # Title bars and native dialogs follow this hint.
        QApplication.styleHints().setColorScheme(schemes.get(choice, Qt.ColorScheme.Unknown))
        self._apply()

    def ink(self, name: str) -> QColor:
        """One of `ThemeColours`, as an object that changes in place with the theme."""
        if name not in self._inks:
            self._inks[name] = QColor(getattr(self.colours, name))
        return self._inks[name]

    def _apply(self) -> None:
        system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = {"light": False, "dark": True}.get(self._choice, system_dark)
        self.colours = DARK if dark else LIGHT
        for name, colour in self._inks.items():
            colour.setRgb(QColor(getattr(self.colours, name)).rgb())
        palette = QPalette(self.ink("tile"), self.ink("panel"))
        for role, name in _PALETTE.items():
            palette.setColor(role, self.ink(name))
        for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, self.ink("faint"))
        QApplication.setPalette(palette)
        sheet = Template(Path(__file__).with_suffix(".qss").read_text(encoding="utf-8"))
        points = QApplication.font().pointSizeF()
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.setStyleSheet(
            sheet.substitute(
                asdict(self.colours),
                icons=(bundled("resources") / "icons").as_posix(),
                small=f"{points * 0.88:.1f}pt",
                large=f"{points * 1.2:.1f}pt",
                huge=f"{points * 1.7:.1f}pt",
            )
        )
        self.changed.emit()


def emblem_file() -> Path:
    """The program's own icon."""
    return bundled("resources") / "icons" / "shapesearch.svg"


@cache
def theme() -> Theme:
    """The application's one `Theme`."""
    return Theme()


def colours() -> ThemeColours:
    """The colours of the theme in force."""
    return theme().colours


def ink(name: str) -> QColor:
    """A colour of the theme by name, as a `QColor` that changes with the theme."""
    return theme().ink(name)


def scaled_font(font: QFont, factor: float, bold: bool = False) -> QFont:
    """A copy of a font at another size."""
    scaled = QFont(font)
    scaled.setPointSizeF(font.pointSizeF() * factor)
    if bold:
        scaled.setWeight(QFont.Weight.DemiBold)
    return scaled


@cache
def icon(name: str, colour: str = "text") -> QIcon:
    """A Phosphor icon, such as "folder-plus", in one of `ThemeColours`. It follows the theme."""
    return qtawesome.icon(f"ph.{name}", color=ink(colour), color_disabled=ink("faint"))
