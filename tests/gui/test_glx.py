import os
import sys
from unittest.mock import Mock

import pytest

from shapesearch_gui.gui import glx


@pytest.mark.skipif(sys.platform != "linux", reason="only X11 has GLX")
@pytest.mark.parametrize(("vendor", "integration"), [(b"Mesa", None), (None, "none")])
def test_qt_does_without_opengl_only_where_no_driver_answers(monkeypatch, vendor, integration):
    library = Mock(**{"XOpenDisplay.return_value": 1, "glXGetClientString.return_value": vendor})
    monkeypatch.setattr(glx.ctypes, "CDLL", lambda _: library)
    monkeypatch.setattr(os, "environ", {})
    glx.do_without_missing_driver()
    assert os.environ.get("QT_XCB_GL_INTEGRATION") == integration
