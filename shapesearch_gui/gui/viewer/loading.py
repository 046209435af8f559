"""Imports VTK in a job, without holding up the window's thread meanwhile."""

import ctypes
import gc
import os
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from shapesearch_gui.progress import Progress

_SCENE = "shapesearch_gui.gui.viewer.vtk_scene"
_HEAD_START = 0.4  # seconds
# Between them, these link nearly every shared library that a viewport needs.
_WIDEST = ("vtkViewsContext2D", "vtkRenderingContextOpenGL2", "vtkParallelCore")


def preload_libraries(progress: Progress) -> None:
    """Load VTK's shared libraries after a pause, which lets the first tiles appear."""
    if _SCENE not in sys.modules:
        gc.freeze()
        time.sleep(_HEAD_START)
        progress.check()
        _load_shared_libraries()


def load_vtk(_: Progress) -> None:
    """Import the module that draws with VTK."""
    if _SCENE in sys.modules:
        import_module(_SCENE)  # which waits, if another job is still importing it
        return
    _load_shared_libraries()
    # A full collection would walk all these modules, and hold the GIL for a tenth of a second.
    gc.disable()
    try:
        import_module(_SCENE)
    finally:
        gc.freeze()
        gc.enable()


def _load_shared_libraries() -> None:
    """An import holds the GIL while the system reads and links a library, but ctypes does not."""
    package = find_spec("vtkmodules")
    if sys.platform == "linux" and package and package.origin:
        for name in _WIDEST:
            for file in Path(package.origin).parent.glob(f"{name}.*so"):
                ctypes.CDLL(None).dlopen(os.fsencode(file), sys.getdlopenflags())
