import configparser
import plistlib
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from shapesearch_gui.gui import menu_entry
from shapesearch_gui.gui.dialogs.preferences import Preferences

posix = pytest.mark.skipif(sys.platform == "win32", reason="Python's stand-in is a shell script.")


@pytest.fixture
def python(tmp_path):
    """A stand-in with an awkward path, which prints how it was started."""
    file = tmp_path / 'my $HOME "env" `x` \\ it\'s' / "python"
    file.parent.mkdir()
    file.write_text('#!/bin/sh\nprintf "%s|" "$PWD" "$@"\n')
    file.chmod(0o755)
    return file


@pytest.mark.skipif(sys.platform != "linux", reason="Only there can a test move the menu.")
def test_a_tick_adds_the_entry_and_takes_it_away(newcomer, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    file = tmp_path / "share/applications/shapesearch.desktop"
    newcomer.press("Ctrl+,")
    tick = newcomer.window.findChild(Preferences).in_menu
    tick.click()
    newcomer.settle()
    entry = configparser.RawConfigParser()
    entry.read(file)
    assert entry["Desktop Entry"]["Exec"] == f'"{sys.executable}" -m shapesearch_gui %F'
    tick.click()
    newcomer.settle()
    assert not file.exists()


@pytest.mark.skipif(not shutil.which("gio"), reason="needs GLib's launcher")
def test_the_desktops_launcher_reads_an_awkward_path_rightly(python, tmp_path):
    menu_entry.write_desktop_file(file := tmp_path / "x.desktop", python, python.parent)
    run = subprocess.run(["gio", "launch", file, python], capture_output=True, text=True)
    assert run.stdout == f"{python.parent}|-m|shapesearch_gui|{python}|"


@posix
def test_a_bundle_names_a_script_that_runs_and_an_icon(qapp, python, tmp_path):
    menu_entry.write_bundle(tmp_path / "X.app", python, python.parent)
    contents = tmp_path / "X.app/Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    printed = subprocess.check_output([contents / "MacOS" / about["CFBundleExecutable"]], text=True)
    assert printed == f"{python.parent}|-m|shapesearch_gui|"
    with Image.open(contents / "Resources" / f"{about['CFBundleIconFile']}.icns") as icon:
        assert icon.size == (512, 512)
