"""ShapeSearch's entry in the user's own applications menu. It starts this very installation."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QSize, QStandardPaths
from PySide6.QtGui import QImageReader

import shapesearch_gui
from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.gui.theme import emblem_file
from shapesearch_gui.locations import data_folder

_PURPOSE = "Search your 3D models by shape"
_ARGUMENTS = f"-m {shapesearch_gui.__name__}"
# The values come through the environment, so that no path is ever read as code.
_SHORTCUT = (
    "$ErrorActionPreference = 'Stop';"
    "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK_FILE);"
    "$link.TargetPath = $env:LINK_TARGET; $link.Arguments = $env:LINK_ARGUMENTS;"
    "$link.WorkingDirectory = $env:LINK_FOLDER; $link.IconLocation = $env:LINK_ICON;"
    "$link.Description = $env:LINK_PURPOSE; $link.Save()"
)


def entry_path() -> Path:
    """The path of the menu entry, whether or not it exists."""
    if sys.platform == "darwin":
        return Path.home() / "Applications" / "ShapeSearch.app"
    menu = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation)
    return Path(menu, "ShapeSearch.lnk" if sys.platform == "win32" else "shapesearch.desktop")


def add() -> None:
    """Add ShapeSearch to the applications menu."""
    write = {"darwin": write_bundle, "win32": write_shortcut}.get(sys.platform, write_desktop_file)
    entry_path().parent.mkdir(parents=True, exist_ok=True)
    # Python finds the package in its working folder, even in a checkout that is not installed.
    write(entry_path(), Path(sys.executable), Path(shapesearch_gui.__file__).parents[1])


def remove() -> None:
    """Take ShapeSearch out of the applications menu."""
    if entry_path().is_dir():
        shutil.rmtree(entry_path())
    else:
        entry_path().unlink(missing_ok=True)


def write_desktop_file(file: Path, python: Path, folder: Path) -> None:
    """Write the menu entry for Linux.

    It claims no file types: that could take the double click from the user's 3D viewer.
    """
    quoted = re.sub(r'(["`$\\])', r"\\\1", str(python)).replace("%", "%%")
    keys = {
        "Type": "Application",
        "Name": "ShapeSearch",
        "Comment": _PURPOSE,
        "Exec": f'"{quoted}" {_ARGUMENTS} %F',
        "TryExec": str(python),  # The entry hides itself once the installation has gone.
        "Path": str(folder),
        "Icon": str(emblem_file()),
        "Categories": "Graphics;3DGraphics;",
        "Keywords": "3D;model;mesh;STL;CAD;similar;",
        "StartupWMClass": "ShapeSearch",
    }
    escapes = str.maketrans({"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"})
    lines = (f"{key}={value.translate(escapes)}\n" for key, value in keys.items())
    file.write_bytes(os.fsencode(f"[Desktop Entry]\n{''.join(lines)}"))


def write_bundle(bundle: Path, python: Path, folder: Path) -> None:
    """Write the application bundle for macOS."""
    script = bundle / "Contents" / "MacOS" / "ShapeSearch"
    script.parent.mkdir(parents=True, exist_ok=True)
    start = f"cd {shlex.quote(str(folder))} && exec {shlex.quote(str(python))} {_ARGUMENTS}"
    script.write_bytes(os.fsencode(f"#!/bin/sh\n{start}\n"))
    script.chmod(0o755)
    _write_icon(bundle / "Contents" / "Resources" / "ShapeSearch.icns", 512)
    about = {
        "CFBundleName": "ShapeSearch",
        "CFBundleIdentifier": "local.shapesearch",
        "CFBundleExecutable": script.name,
        "CFBundleIconFile": "ShapeSearch",
        "CFBundlePackageType": "APPL",
        "LSArchitecturePriority": ["arm64", "x86_64"],  # Else a script may start under Rosetta.
        "NSHighResolutionCapable": True,
    }
    (bundle / "Contents" / "Info.plist").write_bytes(plistlib.dumps(about))


def write_shortcut(file: Path, python: Path, folder: Path) -> None:
    """Write the Start menu shortcut for Windows.

    Qt's own `QFile.link` can give a shortcut neither arguments nor an icon.
    """
    _write_icon(picture := data_folder() / "shapesearch.ico", 256)
    quiet = python.with_name("pythonw.exe")  # which opens no console
    values = {
        "LINK_FILE": file,
        "LINK_TARGET": quiet if quiet.exists() else python,
        "LINK_ARGUMENTS": _ARGUMENTS,
        "LINK_FOLDER": folder,
        "LINK_ICON": f"{picture},0",
        "LINK_PURPOSE": _PURPOSE,
    }
    run = subprocess.run(
        ["powershell", "-NoProfile", "-NonInteractive", "-Command", _SHORTCUT],
        env=os.environ | {name: str(value) for name, value in values.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if run.returncode:
        raise ShapeSearchError(f"PowerShell could not write the shortcut {file}.")


def _write_icon(file: Path, side: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    reader = QImageReader(str(emblem_file()))
    reader.setScaledSize(QSize(side, side))
    if not reader.read().save(str(file)):
        raise ShapeSearchError(f"Cannot write the icon {file}.")
