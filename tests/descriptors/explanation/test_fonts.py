import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image

from shapesearch_gui.descriptors.explanation.fonts import fonts_for
from shapesearch_gui.rendering.diagram import Diagram, Rect, Text
from shapesearch_gui.rendering.figure import PngFigure


def block_font(file, letter):
    """It has one letter, which is a filled square."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, 800), (800, 800), (800, 0)):
        pen.lineTo(corner)
    pen.closePath()
    font = FontBuilder(1000, isTTF=True)
    font.setupGlyphOrder([".notdef", "block"])
    font.setupCharacterMap({ord(letter): "block"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "block": (1000, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "A Block Sans", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(file)
    return file


def test_a_letter_that_the_usual_font_lacks_comes_from_an_installed_one(tmp_path, monkeypatch):
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", list(manager.ttflist))
    new = [str(block_font(tmp_path / "block.ttf", "支"))]  # too new for matplotlib's own list
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: new)
    with fonts_for("a 支.stl"):
        figure = PngFigure(60, 60)
        figure.paint(Diagram([Text(Rect(5, 5, 50, 50), "支", size=40, bold=True)]))
        (tmp_path / "slide.png").write_bytes(figure.png())
    inked = np.asarray(Image.open(tmp_path / "slide.png").convert("L")) < 128
    square = inked[np.ix_(inked.any(1), inked.any(0))]
    assert len(square) > 50 and square.mean() > 0.98
