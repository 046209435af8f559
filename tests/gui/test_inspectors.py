"""What the inspectors put on screen, against what a search fed to the networks and got back."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import pyvista
import trimesh
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.weights.sets import write_config
from shapesearch_gui.gui.viewer.viewport import has_opengl
from shapesearch_gui.library.library import Library
from shapesearch_gui.rendering.cameras import ring
from shapesearch_gui.rendering.diagram import Bitmap, Box, Text
from shapesearch_gui.rendering.palettes import as_hex, group_colour, rgb
from tests.conftest import TINY

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def inference(user, tmp_path, monkeypatch):
    """Searches with a new file and selects a hit. Gives each network's inputs and outputs."""
    if not has_opengl():
        pytest.skip("needs OpenGL")
    seen, run = {}, Embedder.run

    def spy(self, method, shapes, hurry=False):
        outputs = run(self, method, shapes, hurry)
        seen[method] = shapes[0], outputs[0]
        return outputs

    mallet = trimesh.creation.box((12, 5, 4)) + trimesh.creation.cone(1.5, 20)
    mallet.apply_transform(trimesh.transformations.euler_matrix(0.3, 1, 2)).export(
        tmp_path / "mallet.stl"
    )
    with monkeypatch.context() as patch:
        patch.setattr(Embedder, "run", spy)
        user.drop(tmp_path / "mallet.stl")
    user.tile("cone1.obj")
    return seen


def open_tab(user, title):
    bar = user.window.tabs.tabBar()
    index = [bar.tabText(i) for i in range(bar.count())].index(title)
    QTest.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
    user.settle()
    return user.window.tabs.currentWidget()


def drawn(tab, model, name):
    """The data of a visible actor in a model's viewport, or None."""
    viewport = tab.viewports[model]
    actor = tab.overlays[viewport].actors.get(name)
    if actor and actor.GetVisibility() and viewport.plotter.renderer.HasViewProp(actor):
        return pyvista.wrap(actor.GetMapper().GetInput())
    return None


def balls(mesh):
    """Centres and radii, measured from the drawn vertices."""
    points = mesh.points.reshape(-1, 642, 3)
    return points.mean(1), np.linalg.norm(points[:, 0] - points.mean(1), axis=1)


def on_screen(plotter, point):
    """By VTK's own projection."""
    plotter.grab()
    plotter.renderer.SetWorldPoint(plotter.model_actor.GetMatrix().MultiplyPoint((*point, 1)))
    plotter.renderer.WorldToDisplay()
    x, y, _ = np.divide(plotter.renderer.GetDisplayPoint(), plotter.devicePixelRatioF())
    return QPoint(round(x), plotter.height() - round(y))


def marks(tab, kind):
    return [mark for mark in tab.diagram_view.diagram.marks if isinstance(mark, kind)]


def words(tab):
    return [mark.text for mark in marks(tab, Text)]


def click_diagram(user, tab, target):
    hotspot = next(
        hotspot for hotspot in tab.diagram_view.diagram.hotspots if hotspot.target == target
    )
    QTest.mouseClick(
        tab.diagram_view.viewport(),
        LEFT,
        pos=tab.diagram_view.place_of(hotspot.rect).center().toPoint(),
    )
    user.settle()


def stored(user, tmp_path, method, name):
    user.session.library.export_embeddings(tmp_path / "stored.npz")
    found = np.load(tmp_path / "stored.npz")
    return next(v for p, v in zip(found["paths"], found[method], strict=True) if p.endswith(name))


def test_spheres_on_screen_are_those_that_dlan_read(user, inference, tmp_path):
    (grids, context), outputs = inference["dlan"]
    order = np.argsort(context[:, 9])  # by radius
    tab, query = open_tab(user, "Spheres"), user.window.viewports.query
    first = np.argsort(-tab.study.match.contributions[0])[:8].min()
    assert balls(drawn(tab, 0, "spheres"))[1] == pytest.approx([context[order[first], 9]], abs=1e-4)
    user.click("Outlines")
    for model, viewport in enumerate(tab.viewports):
        best = np.argsort(-tab.study.match.contributions[model])[:8]
        bubbles = drawn(tab, model, "spheres")
        np.testing.assert_allclose(
            balls(bubbles)[1], tab.study.models[model].spheres.radii[best], atol=1e-4
        )
        placed = bubbles.transform(viewport.plotter.model_actor.GetMatrix(), inplace=False)
        reach = np.linalg.norm(placed.points, axis=1).max() / viewport.plotter.camera.distance
        assert 0.9 < reach / np.sin(np.radians(15)) <= 1, "they fill the view, and none is clipped"
    assert drawn(tab, 0, "points").n_points == TINY.dlan.points
    model = pyvista.wrap(query.plotter.model_actor.GetMapper().GetInput())
    apart = drawn(tab, 0, "points").compute_implicit_distance(model)["implicit_distance"]
    assert np.abs(apart).max() < 1e-3

    tab.shown.setFocus()
    user.press("End")
    centres, radii = balls(drawn(tab, 0, "spheres"))
    centres, radii = centres[radii.argsort()], np.sort(radii)
    assert tab.shown_label.text() == "Top 24"
    np.testing.assert_allclose(radii, context[order, 9], atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(centres, axis=1), context[order, 11], atol=1e-4)

    QTest.mouseClick(query.plotter, LEFT, pos=on_screen(query.plotter, centres[1]))
    assert tab.sphere.text() == "Sphere 2"
    user.press("PgDown")
    assert "Sphere 3" in words(tab)
    source = order[2]
    assert drawn(tab, 0, "inside").n_points == round(context[source, 10] * TINY.dlan.points)
    axes = np.diff(drawn(tab, 0, "axes").points.reshape(3, 2, 3), axis=1)[:, 0] / radii[2]
    np.testing.assert_allclose(axes @ centres[2], context[source, 6:9], atol=1e-4)

    user.pick(tab.channel, "Normals along axis 3")
    full = grids[source, ..., 0] > 0
    expected = tab.study.scale.colours(grids[source, ..., 6][full])
    np.testing.assert_array_equal(drawn(tab, 0, "cells")["colour"][::24], expected)
    filled = [box.fill for box in marks(tab, Box) if box.fill and box.fill.startswith("#")]
    assert filled[: full.sum()] == [as_hex(colour) for colour in expected]

    hit = tab.study.models[1]
    np.testing.assert_allclose(hit.shape, stored(user, tmp_path, "dlan", "cone1.obj"), atol=1e-3)
    closest = (hit.local @ outputs["local"][source] / np.linalg.norm(hit.local, axis=1)).argmax()
    centre, _ = balls(drawn(tab, 1, "chosen"))
    np.testing.assert_allclose(centre[0], hit.spheres.centres[closest], atol=1e-4)
    similarity = f"{outputs['shape'] @ hit.shape:.2f}".replace("-", "\N{MINUS SIGN}")
    assert f"What each sphere adds to DLAN's cosine, {similarity}" in words(tab)
    for method, titles in (("combined", ["GVCNN", "DLAN"]), ("dlan", ["DLAN"])):
        user.session.arrange(method=method)
        user.settle()
        user.tile("cone1.obj")
        [tile] = [h for h in user.session.results.hits if h.entry.name == "cone1.obj"]
        assert [part.title for part in tab.score.parts] == titles
        assert words(tab)[words(tab).index("Score, after re-ranking") + 1] == f"{tile.score:.3f}"


def test_match_colours_follow_the_hit_and_leave_with_the_tab(user, inference, tmp_path):
    stage = user.window.viewports
    bare = stage.query.plotter.renderer.GetViewProps().GetNumberOfItems()
    tab = open_tab(user, "Spheres")
    click_diagram(user, tab, (0, 20))
    user.click("Match")
    heat = drawn(tab, 0, "heat")
    np.testing.assert_array_equal(heat["colour"], tab.study.surface_colours(0, heat.points))
    assert not stage.query.plotter.model_actor.GetVisibility()

    user.tile("ring0.stl")
    assert tab.sphere.text() == "Sphere 21"
    assert (drawn(tab, 0, "heat")["colour"] != heat["colour"]).any()
    QTest.mousePress(stage.query.plotter, LEFT, pos=QPoint(3, 3))
    QTest.mouseRelease(stage.query.plotter, LEFT, pos=QPoint(60, 3))
    assert tab.sphere.text() == "Sphere 21", "a drag only turns the model"

    user.press("Ctrl+S")
    user.choose(tmp_path / "slide")
    assert Image.open(tmp_path / "slide.png").width == 2560
    assert "Saved the figure in slide.png." in user.notices()
    tab.diagram_view.setFocus()
    user.press("Esc")
    assert (tab.sphere.text(), user.session.location.query.like[0].name) == (
        "No sphere",
        "mallet.stl",
    )

    open_tab(user, "Details")
    assert stage.query.plotter.renderer.GetViewProps().GetNumberOfItems() == bare
    assert stage.query.plotter.model_actor.GetVisibility()
    assert stage.query.plotter.model_actor.GetMatrix().IsIdentity()


def test_groups_on_screen_are_those_that_gvcnn_made(user, inference, tmp_path):
    (views,), outputs = inference["gvcnn"]
    tab, plotter = open_tab(user, "View groups"), user.window.viewports.query.plotter
    tall = user.window.viewer.height()
    user.press("F11")
    assert tab.height() > 0.9 * tall and not user.window.grid.isVisible()

    levels, hotspots = (
        outputs["groups"],
        {s.target: s.rect for s in reversed(tab.diagram_view.diagram.hotspots)},
    )
    assert len(set(levels)) > 1
    assert max(hotspots[0, v].y for v in range(4)) < min(hotspots[1, v].y for v in range(4))
    painted = tab.diagram_view.viewport().grab().toImage()
    for view, camera in enumerate(TINY.gvcnn.cameras):
        hotspot, colour = hotspots[0, view], group_colour(levels[view])
        [picture] = [p for p in marks(tab, Bitmap) if hotspot.holds(*p.rect[:2])]
        np.testing.assert_array_equal(picture.pixels, views[view])
        labelled = hotspot._replace(height=hotspot.height + 9)
        under = [t.text for t in marks(tab, Text) if labelled.holds(*t.rect[:2])]
        assert under == [str(view + 1), f"{outputs['scores'][view]:.2f}"]
        [box] = [
            b.rect for b in marks(tab, Box) if b.stroke == colour and b.rect.holds(*hotspot[:2])
        ]
        weight = next(t.text for t in marks(tab, Text) if box.grown(1).holds(*t.rect[:2]))
        assert float(weight.split()[-1]) == outputs["weights"][view]
        share = f"{outputs['shares'][levels == levels[view]].sum():.0%}"
        assert any(text.endswith(share) for text in words(tab))
        band = tab.diagram_view.place_of(box)
        at = QPoint(int(band.center().x()), int(band.top()) + 1) * painted.devicePixelRatio()
        assert painted.pixelColor(at).name() == colour
        actor = tab.overlays[tab.viewports[0]].actors[f"camera {view}"]
        np.testing.assert_allclose(actor.GetProperty().GetColor(), rgb(colour) / 255)
        way = np.array(actor.GetMapper().GetInput().GetPoint(2))  # the pyramid's tip
        np.testing.assert_allclose(way / np.linalg.norm(way), camera.basis[2], atol=1e-5)
    hit = stored(user, tmp_path, "gvcnn", "cone1.obj")
    np.testing.assert_allclose(tab.models[1].shape, hit, atol=1e-3)

    def arrives_at(camera):
        user.until(
            lambda: tab.camera_layers.flight.state() == tab.camera_layers.flight.State.Stopped
        )
        np.testing.assert_allclose(plotter.camera.direction, -camera.basis[2], atol=1e-5)
        np.testing.assert_allclose(plotter.camera.up, camera.basis[1], atol=1e-5)

    click_diagram(user, tab, (0, 2))
    arrives_at(TINY.gvcnn.cameras[2])
    other, turned = tab.figure_content().picks[1], tab.viewports[1].plotter.model_actor.GetMatrix()
    way = np.array(turned.MultiplyPoint((*TINY.gvcnn.cameras[other].basis[2], 0))[:3])
    np.testing.assert_allclose(-way / np.linalg.norm(way), plotter.camera.direction, atol=1e-5)
    user.press("Right")
    arrives_at(TINY.gvcnn.cameras[3])

    for count in (8, 12):
        user.click(f"Ring of {count}")
        assert len(marks(tab, Bitmap)) == 4 * count  # in groups, and in pairs
    user.until(lambda: tab.camera_layers.flight.state() == tab.camera_layers.flight.State.Stopped)
    QTest.mouseClick(plotter, LEFT, pos=on_screen(plotter, tab.models[0].positions[5]))
    arrives_at(ring(12)[5])

    user.press("Ctrl+S")
    user.choose(tmp_path / "groups.png")
    assert Image.open(tmp_path / "groups.png").width == 2560
    open_tab(user, "Details")
    assert plotter.camera.view_angle == 30
    user.press("F11")
    assert user.window.grid.isVisible() and tab.height() <= tall


def test_empty_states_say_what_is_missing(visitor, models, tiny_weights, tmp_path, monkeypatch):
    weights = shutil.copytree(tiny_weights, tmp_path / "weights")
    write_config(replace(TINY, dlan=None), weights)
    with Library(tmp_path / "library") as library:
        library.index(models / "cones/cone0.stl", weights=weights)
    visitor.start(library.folder)
    spheres = open_tab(visitor, "Spheres")
    assert spheres.message.isVisible() and "Select a model" in spheres.message.text()
    visitor.tile("cone0.stl")
    assert spheres.message.isVisible() and "have no DLAN" in spheres.message.text()

    visitor.window.library_jobs.use_weights(str(tiny_weights))
    visitor.until(spheres.diagram_view.isVisible)
    visitor.settle()
    assert "DLAN reads 24 spheres of 600 oriented points." in " ".join(words(spheres))
    assert not spheres.match.isEnabled()

    with monkeypatch.context() as offline:
        for name in ("BACKBONES", "CACHE"):
            offline.setenv(f"SHAPESEARCH_{name}", str(tmp_path / name))
        visitor.session.library.engine.use_device("cpu")  # which forgets the loaded networks
        groups = open_tab(visitor, "View groups")
        assert groups.message.isVisible() and "backbone" in groups.message.text()
    visitor.click("Try again", groups)
    assert len(marks(groups, Bitmap)) == 4


def test_without_opengl_the_diagrams_still_work(visitor, indexed, tmp_path, monkeypatch):
    monkeypatch.setattr("PySide6.QtGui.QOpenGLContext.create", lambda _: False)
    has_opengl.cache_clear()
    try:
        visitor.start(shutil.copytree(indexed[0], tmp_path / "library"))
        visitor.tile("box0.stl", double=True)
        visitor.tile("box1.obj")
        for keys, tab, seen in (
            ("Ctrl+4", visitor.window.spheres, "Sphere 24"),
            ("Ctrl+5", visitor.window.groups, "box1.obj"),
        ):
            visitor.press(keys)
            visitor.press("PgUp")
            assert tab.chosen == (0, tab.count() - 1)
            assert seen in words(tab) and not tab.overlays
    finally:
        has_opengl.cache_clear()
