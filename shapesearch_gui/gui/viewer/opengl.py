"""Whether there is OpenGL, and how it gets into a window."""

from functools import cache

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QOpenGLContext, QSurfaceFormat
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget

_VERSION = (3, 2)


def ask_for_opengl() -> None:
    """Request the OpenGL version that VTK needs. macOS wants this before the `QApplication`."""
    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setVersion(*_VERSION)
    QSurfaceFormat.setDefaultFormat(wanted)


@cache
def has_opengl() -> bool:
    """Whether that version is available. Wayland wants this asked before any window exists."""
    ask_for_opengl()
    context = QOpenGLContext()
    return context.create() and context.format().version() >= _VERSION


class _Repainter(QObject):
    """Beside a native OpenGL child, Qt does not redraw what a menu or dialog had covered."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Expose:
            self._window.update()
        return False


def prepare_window(window: QWidget) -> None:
    """Make a window ready to hold viewports. Call it before the window is shown."""
    if not has_opengl():
        return
    if _use_native_windows():
        window.winId()  # which makes its handle
        window.windowHandle().installEventFilter(_Repainter(window))
    else:  # Else Qt destroys and remakes the window for its first viewport.
        QOpenGLWidget(window).hide()


def opengl_parent(parent: QWidget) -> QWidget:
    """Make a widget that can hold an OpenGL widget."""
    widget = QWidget(parent)
    if _use_native_windows():
        QGuiApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
        widget.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
        widget.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
    return widget


def _use_native_windows() -> bool:
    """Whether viewports get native windows of their own.

    Without them Qt draws the whole window through OpenGL. On X11 that is often software, in a
    virtual machine or a remote desktop, where the smallest repaint then costs 25 times as much.
    """
    return QGuiApplication.platformName() == "xcb"
