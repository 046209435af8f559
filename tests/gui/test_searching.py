import csv
import shutil

import numpy as np
import trimesh
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from shapesearch_gui.gui.viewer import viewport, viewport_pair


def test_a_double_click_shows_the_librarys_ranking_and_history_steps_through(user, tmp_path):
    everything = user.names()
    user.tile("ring1.obj", double=True)
    (query,) = user.session.location.query.like
    hits = user.session.library.search(query, 100).hits
    ranking = [hit.entry.name for hit in hits]
    assert user.names() == ranking
    assert len(ranking) == 11
    assert [user.window.grid.model.tile(row).score for row in range(11)] == [h.score for h in hits]
    assert user.window.toolbar.query.chips[0].name.text() == "ring1.obj"
    assert user.window.viewports.query.subject.path == query
    assert user.window.viewports.selected.subject.path == hits[0].entry.path

    user.press("Right")
    user.press("Return")
    assert user.session.location.query.like[0].name == ranking[1]
    user.press("Alt+Left")
    assert (user.names(), user.session.selected.name) == (ranking, ranking[1])
    user.press("Alt+Left")
    assert (user.names(), user.session.selected.name) == (everything, "ring1.obj")
    user.press("Alt+Right")

    user.press("Ctrl+E")
    user.choose(tmp_path / "hits")
    with (tmp_path / "hits.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["path"] for row in csv.DictReader(file)] == [str(h.entry.path) for h in hits]

    user.pick(user.window.toolbar.method, "Surface (DLAN)")
    assert user.session.results.method == "dlan"
    user.view.setFocus()
    user.type("cone")
    assert sorted(user.names()) == ["cone0.stl", "cone1.obj", "cone2.ply", "cone3.off"]
    user.type("x")
    assert user.message() == "Nothing matches"
    user.press("Esc")
    assert len(user.names()) == 11
    user.press("Esc")
    assert (user.names(), user.session.selected.name) == (everything, "ring1.obj")


def test_a_dropped_file_searches_and_the_newest_query_wins(user, indexed, tmp_path):
    box = shutil.copy(indexed[1] / "boxes/box0.stl", tmp_path / "<b>mine.stl")
    cone = shutil.copy(indexed[1] / "cones/cone2.ply", tmp_path / "other.ply")
    user.drop(cone, wait=False)
    assert user.drop(box) == Qt.DropAction.CopyAction
    assert user.names()[0] == "box0.stl"
    assert user.window.viewports.query.subject.path == box
    assert user.window.details.query.cells["Geometry"].text() == "12 faces"
    assert user.window.toolbar.query.chips[0].name.textFormat() == Qt.TextFormat.PlainText
    assert user.session.overview.status.models == 12

    user.pick(user.window.details.query.up, "+X")
    assert np.allclose(user.window.viewports.query.subject.pose.rotation[2], [1, 0, 0])

    (tmp_path / "empty.stl").touch()
    user.drop(tmp_path / "empty.stl")
    assert user.message() == "Cannot search with this file"
    assert user.window.grid.empty.text.text() == "empty.stl: The file is empty."
    user.click("Try another file")
    trimesh.PointCloud(np.random.default_rng(0).normal(size=(500, 3))).export(tmp_path / "scan.ply")
    user.choose(tmp_path / "scan.ply")
    assert len(user.names()) == 12
    assert user.window.details.query.cells["Geometry"].text() == "500 points"


def test_both_viewports_draw_and_turn_together(user):
    user.tile("cone1.obj", double=True)
    query, selected = user.window.viewports.query.plotter, user.window.viewports.selected.plotter
    before = selected.grabFramebuffer()
    assert before.pixelColor(before.rect().center()) != before.pixelColor(1, 1)
    home = selected.camera.position

    QTest.mousePress(query, Qt.MouseButton.LeftButton, pos=QPoint(60, 60))
    QTest.mouseMove(query, QPoint(100, 90))
    QTest.mouseRelease(query, Qt.MouseButton.LeftButton, pos=QPoint(100, 90))
    assert selected.camera.position == query.camera.position != home
    assert selected.grabFramebuffer() != before
    user.press("Ctrl+0")
    assert selected.camera.position == home
    selected.setFocus()
    user.press("Q")  # VTK's own key for closing
    user.press("Left")
    assert query.camera.position != home


def test_a_corrected_up_direction_is_stored_drawn_and_can_be_cleared(user, tmp_path):
    user.tile("cone0.stl")
    entry = user.session.selected
    before = user.session.thumbnails.get(entry).toImage()
    user.pick(user.window.details.selected.up, "+Y")
    assert user.session.library.entry_at(entry.path).up == "+y"
    assert np.allclose(user.window.viewports.selected.subject.pose.rotation[2], [0, 1, 0])
    assert user.session.thumbnails.get(user.session.selected).toImage() != before

    # A copy from outside is searched with that correction, so it is drawn and inspected with it.
    user.drop(shutil.copy(entry.path, tmp_path / "copy.stl"))
    query = user.window.viewports.query
    assert query.subject.up == "+y" and user.window.details.query.up.currentText() == "+Y"
    user.pick(user.window.details.query.up, "Automatic")
    assert query.subject.up == user.session.results.up == "auto"

    user.press("Esc")
    user.pick(user.window.details.selected.up, "Automatic")
    assert user.session.selected.up is None


def test_a_query_that_was_saved_anew_is_drawn_anew(user, tmp_path):
    for mesh in (trimesh.creation.box((1, 2, 3)), trimesh.creation.icosphere(1)):
        mesh.export(tmp_path / "draft.stl")
        user.drop(tmp_path / "draft.stl")
        assert len(user.window.viewports.query.subject.shape.faces) == len(mesh.faces)


def test_without_opengl_a_still_is_shown(visitor, indexed, tmp_path, monkeypatch):
    for module in (viewport_pair, viewport):
        monkeypatch.setattr(module, "has_opengl", lambda: False)
    visitor.start(shutil.copytree(indexed[0], tmp_path / "library"))
    visitor.tile("box0.stl", double=True)
    for port in (visitor.window.viewports.query, visitor.window.viewports.selected):
        assert port.plotter is None
        assert port.still.isVisible()
        assert not port.still.picture.isNull()
    assert visitor.window.viewports.note.isVisible()


def test_a_box_has_twelve_creases_however_it_is_wound_and_welded():
    from shapesearch_gui.gui.viewer.vtk_mesh import creases

    box = trimesh.creation.box((1, 2, 3))
    faces = np.arange(36).reshape(12, 3)
    faces[::3] = faces[::3, ::-1]
    ends = creases(box.triangles.reshape(-1, 3), faces)
    assert sorted(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)) == [1] * 4 + [2] * 4 + [3] * 4
