"""Fonts for the names in a figure, which may be in any script. This loads matplotlib."""

from contextlib import AbstractContextManager, suppress

import matplotlib
from matplotlib import font_manager

_USUAL = "DejaVu Sans"  # comes with matplotlib
_BOXES = "LastResort"  # in the names of fonts that claim every letter, and draw a box for it


def fonts_for(text: str) -> AbstractContextManager[None]:
    """A context in which matplotlib has an installed font for each letter of `text`."""
    families, lacking = [_USUAL], {ord(letter) for letter in text} - _letters(_USUAL)
    for name in sorted(
        _installed() if lacking else (), key=lambda name: ("Sans" not in name, name)
    ):
        if lacking and _BOXES not in name.replace(" ", "") and (held := lacking & _letters(name)):
            families.append(name)
            lacking -= held
    return matplotlib.rc_context({"font.family": families})


def _installed() -> set[str]:
    """The names of all installed fonts, including any that matplotlib's cache has missed."""
    manager = font_manager.fontManager
    for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(file)
    return {font.name for font in manager.ttflist}


def _letters(family: str) -> set[int]:
    try:
        file = font_manager.findfont(font_manager.FontProperties(family=[family], weight="bold"))
        return set(font_manager.get_font(file).get_charmap())
    except (OSError, RuntimeError):  # FreeType cannot read every font that it can list.
        return set()
