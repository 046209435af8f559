"""Keeps Qt from aborting where the X server offers OpenGL, but this machine has no driver."""

import ctypes
import os
import sys
from contextlib import suppress

_GLX_VENDOR = 1


def do_without_missing_driver() -> None:
    """Call this before the `QApplication`. The window then opens with no 3D view, and says so."""
    if sys.platform != "linux" or os.environ.get("WAYLAND_DISPLAY"):
        return
    with suppress(OSError):  # Qt names a library that is missing.
        x11, glx = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libGLX.so.0")
        x11.XOpenDisplay.restype, glx.glXGetClientString.restype = ctypes.c_void_p, ctypes.c_char_p
        if display := ctypes.c_void_p(x11.XOpenDisplay(None)):
            if not glx.glXGetClientString(display, _GLX_VENDOR):
                os.environ.setdefault("QT_XCB_GL_INTEGRATION", "none")
            x11.XCloseDisplay(display)
