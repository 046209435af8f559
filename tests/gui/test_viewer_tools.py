"""The 3D view's colours and tools, worked as a user would."""

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageQt
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from shapesearch_gui.gui.viewer.opengl import has_opengl
from shapesearch_gui.gui.viewer.tools.measuring import HINT
from shapesearch_gui.gui.viewer.tools.tool import sight_of

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


def pixel_of(viewport, point):
    """Where a point of the model's file is on the screen."""
    return QPoint(*sight_of(viewport).project(np.array([point]))[0][0].round().astype(int).tolist())


def picture(viewport):
    return np.array(ImageQt.fromqimage(viewport.plotter.grabFramebuffer()).convert("RGB"), int)


def colour_at(viewport, point):
    place = pixel_of(viewport, point) * viewport.plotter.devicePixelRatioF()
    return picture(viewport)[place.y(), place.x()]


def covered(viewport):
    pixels = picture(viewport)
    return (pixels != pixels[0, 0]).any(axis=2).sum()


@pytest.fixture
def ring(user, tmp_path):
    """The query is a textured ring of 8 x 20 x 6, red where x < 0 and green elsewhere."""
    if not has_opengl():
        pytest.skip("needs OpenGL")
    mesh = trimesh.creation.annulus(4, 10, 6, sections=24).apply_translation((0, 0, 3))
    image = Image.fromarray(np.array([[[220, 0, 0], [0, 200, 0]]], np.uint8))
    mesh.visual = trimesh.visual.TextureVisuals(uv=mesh.vertices[:, :2] / 21 + 0.5, image=image)
    mesh.visual.material.diffuse = (255, 255, 255, 255)
    mesh.export(tmp_path / "ring.obj")
    user.drop(tmp_path / "ring.obj")
    user.pick(user.window.details.query.up, "+Z")
    user.tile("box0.stl")
    return user.window.viewports.query


def test_colours_scale_section_measuring_and_painting(user, ring):
    tools, selected = user.window.tools, user.window.viewports.selected
    assert colour_at(ring, (-7, 0, 6)).argmax() == 0 and colour_at(ring, (7, 0, 6)).argmax() == 1
    own = picture(ring)
    user.press("Ctrl+Shift+C")
    assert np.abs(colour_at(ring, (-7, 0, 6)) - colour_at(ring, (7, 0, 6))).max() < 12
    user.press("Ctrl+Shift+C")
    assert (picture(ring) == own).all()

    small, large = sorted((ring, selected), key=lambda viewport: viewport.subject.pose.radius)
    before = covered(small), covered(large)
    user.press("Ctrl+Shift+T")
    shrunk = (small.subject.pose.radius / large.subject.pose.radius) ** 2
    assert shrunk < 0.8
    assert (
        covered(small) / before[0] == pytest.approx(shrunk, rel=0.1) and covered(large) == before[1]
    )

    def click(*point):
        QTest.mouseClick(ring.plotter, LEFT, pos=pixel_of(ring, point))
        user.settle()
        return tools.measure.reading.text()

    eye = sight_of(ring).eye * (1, 1, 0)
    near = eye / np.linalg.norm(eye)
    user.press("Ctrl+Shift+M")
    assert click(*-4 * near[:2], 4.5) == "Bore Ø 8, 6 long."
    assert click(*10 * near[:2], 3).endswith("Shaft Ø 20, 6 long.")
    assert click(0, 0, 16) == HINT  # beside the model
    user.press("Ctrl+Shift+X")
    user.click("Top")
    cut = tools.section.cuts[ring].section
    assert cut.area == pytest.approx(12 * np.sin(np.pi / 12) * (100 - 16))
    red, green, blue = colour_at(ring, (*7 * near[:2], 3))
    assert red > green > 40 and blue > 40  # the cap, which is neither of the ring's colours
    side = np.array([near[1], -near[0]])
    click(*7 * side, 3)
    assert float(click(*-7 * side, 3).split()[0]) == pytest.approx(14, abs=0.5)

    chosen = []
    tools.region_chosen.disconnect()
    tools.region_chosen.connect(lambda *found: chosen.append(found))
    user.press("Ctrl+B")
    assert not tools.section.on and not tools.measure.on and ring.plotter.cut is None
    tools.paint.radius.setValue(6)
    home, spot = ring.plotter.camera.position, (*7 * near[:2], 6)
    click(*spot)
    assert colour_at(ring, spot).argmax() == 2 and ring.plotter.camera.position == home
    user.click("Find this region")
    ((path, region),) = chosen
    assert path.name == "ring.obj" and np.allclose(region.vertices[:, 2], 6)
    assert region.vertices.mean(axis=0) == pytest.approx(spot, abs=0.5)

    # The same by keyboard, with a box, on the other model.
    selected.plotter.setFocus()
    user.press("Ctrl+B")
    tools.paint.box.trigger()
    for keys in ("Space", "Shift+Right", "Shift+Down", "Space"):
        user.press(keys)
    assert 0 < tools.paint.region.area < selected.subject.shape.area / 100
    user.press("Esc")
    assert tools.paint.region is None and user.session.location.query is not None

    QTest.mouseClick(selected.plotter, RIGHT, pos=QPoint(9, 9))
    assert user.window.action["measure"] in QApplication.activePopupWidget().actions()
    user.press("Esc")
    user.press("Ctrl+Shift+X")
    user.window.tabs.setCurrentWidget(user.window.compare)
    assert not tools.section.on and ring.plotter.model_actor.GetMatrix().IsIdentity()
    assert not any(actor.GetVisibility() for actor in ring.plotter.skin_actors)
