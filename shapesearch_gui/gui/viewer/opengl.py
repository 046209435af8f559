"""Whether there is OpenGL, and how it gets into a window."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QOpenGLContext, QSurfaceFormat
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget


@cache
def has_opengl() -> bool:
    """Ask for the OpenGL that VTK needs. Wayland wants this done before any window exists."""
    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setVersion(3, 2)
    context = QOpenGLContext()
    context.setFormat(wanted)
    if not context.create() or context.format().version() < (3, 2):
        return False
    QSurfaceFormat.setDefaultFormat(wanted)
    return True


def prepare_window(window: QWidget) -> None:
    """Call before it is shown. Qt would otherwise remake the window for its first viewport."""
    if has_opengl() and not _apart():
        QOpenGLWidget(window).hide()


def holder(parent: QWidget) -> QWidget:
    """A parent for an OpenGL widget."""
    widget = QWidget(parent)
    if _apart():
        QGuiApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
        widget.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
        widget.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
    return widget


def _apart() -> bool:
    """Whether viewports get native windows of their own.

    Without them Qt draws the whole window through OpenGL. On X11 that is often software, in a
    virtual machine or a remote desktop, where the smallest repaint then costs 25 times as much.
    """
    return QGuiApplication.platformName() == "xcb"
