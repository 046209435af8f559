"""Search with a painted region, and the switch to "contains"."""

import pytest
import trimesh
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from shapesearch_gui.gui.viewer.opengl import has_opengl

LEFT = Qt.MouseButton.LeftButton


def test_a_painted_region_finds_its_model(user, indexed, tmp_path):
    if not has_opengl():
        pytest.skip("needs OpenGL")
    # On a copy from outside the library, so that the search is not told where the region lies.
    ring = trimesh.load_mesh(indexed[1] / "rings/ring1.obj").apply_translation((50, 3, -9))
    ring.export(tmp_path / "moved.stl")
    user.drop(tmp_path / "moved.stl")
    user.press("Ctrl+B")
    view = user.window.viewports.query.plotter
    user.window.tools.paint.radius.setValue(45)
    left = view.rect().center() - QPoint(view.height() // 4, 0)
    QTest.mousePress(view, LEFT, pos=left - QPoint(0, 30))
    QTest.mouseRelease(view, LEFT, pos=left + QPoint(0, 30))
    user.settle()
    painted = user.window.tools.paint.region.area / ring.area
    assert 0.03 < painted < 0.4

    user.click("Find this region")  # The first use prepares the library, and then searches again.
    assert user.names()[0] == "ring1.obj" and user.window.grid.model.tile(0).note == "100% fits"
    assert user.window.action["contains"].isChecked() and user.remark() is None

    user.press("Ctrl+K")
    assert user.window.compare.comparison.missing == pytest.approx(1 - painted, abs=0.05)
    assert "missing from the piece" in user.window.compare.verdict.text()

    user.press("Ctrl+Shift+P")
    assert not user.window.action["contains"].isChecked() and len(user.names()) > 9
    user.press("Alt+Left")
    assert user.window.action["contains"].isChecked() and user.session.results.hits[0].fit
