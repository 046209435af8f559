import io
import sys
import types

import pytest

from shapesearch_gui import __main__, cli, gui
from shapesearch_gui.cli import output
from tests.library.kit import python


def test_help_imports_nothing_slow():
    code = """import sys
from shapesearch_gui.__main__ import main
main()
print("slow:", *{"numpy", "torch", "PySide6", "rich.console", "sqlite3"} & set(sys.modules))"""
    output = python(code, "--help").communicate()[0]
    assert output.endswith("slow:\n")
    assert all(f"\n  {name} " in output for name in ("index", "search", "info", "status"))


@pytest.mark.parametrize(
    ("arguments", "goes_to"),
    [
        ([], "window"),
        (["--library", "shelf"], "window"),
        ([__file__], "window"),
        (["status", "--library", "shelf"], "command"),
        (["--library", "shelf", "status"], "command"),
        (["serach"], "command"),
    ],
)
def test_the_window_opens_unless_a_command_is_given(monkeypatch, arguments, goes_to):
    app = types.SimpleNamespace(main=lambda given: ("window", given))
    monkeypatch.setattr(gui, "app", app, raising=False)
    monkeypatch.setattr(cli, "main", lambda given: ("command", given))
    monkeypatch.setattr(sys, "argv", ["shapesearch", *arguments])
    assert __main__.main() == (goes_to, arguments)


def test_on_windows_a_redirected_table_is_utf8(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="", write_through=True)
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    with monkeypatch.context() as patch:
        for name, value in {"platform": "win32", "stdout": pipe, "stderr": None}.items():
            patch.setattr(sys, name, value)
        output.keep_names_whole()
        output.print_line("Modèle 模型.stl")
    assert pipe.buffer.getvalue().decode() == "Modèle 模型.stl\n"
