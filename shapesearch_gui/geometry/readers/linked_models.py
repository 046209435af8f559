"""The model files that an assembly, a scene or a script names, found without building it."""

import html
import re
from contextlib import suppress
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.geometry.readers.archives.packages import Package
from shapesearch_gui.geometry.readers.archives.zip import unwrapped
from shapesearch_gui.geometry.readers.encoding import decoded, narrow
from shapesearch_gui.geometry.readers.formats import SUFFIXES

_STEP, _FREECAD = frozenset({".step", ".stp", ".stpz"}), frozenset({".fcstd"})
_USD, _RHINO = frozenset({".usd", ".usda", ".usdc"}), ".3dm"
# Scenes, robots, scripts and boards. ShapeSearch reads few of them, but they break all the same.
_TEXTS = ".dae .wrl .wrz .vrml .x3d .scad .urdf .xacro .sdf .world .xml .mjcf .mlp .ma .tscn .tres"
_TEXTS += " .kicad_mod .kicad_pcb"
# For each suffix, the suffixes that such a file can name.
NAMEABLE = {
    **dict.fromkeys((*_TEXTS.split(), *_USD, _RHINO), SUFFIXES),
    **dict.fromkeys(_STEP, _STEP),
    **dict.fromkeys(_FREECAD, _FREECAD),
}
_ENDING = rb"\.(?i:%s)" % "|".join(suffix[1:] for suffix in sorted(SUFFIXES)).encode()
_QUOTED = re.compile(
    rb""""([^"\n]{1,999}?%s)(?=["#])|'([^'\n]{1,999}?%s)(?=['#])|>([^<>\n]{1,999}?%s)(?=\s*<)"""
    % ((_ENDING,) * 3)
)
_STEP_DOCUMENT = re.compile(rb"(?:DOCUMENT_FILE|EXTERNAL_SOURCE)\s*\([^;]*")
_FREECAD_LINK = re.compile(rb"<XLink\w* [^>]*")


def linked_models(path: Path) -> list[str]:
    """The paths or URIs of models, as the file spells them. Its suffix is one of `NAMEABLE`."""
    data, suffix = sources.read_bytes(path), path.suffix.lower()
    if suffix in _USD:
        return _layers(data, path.name)
    if suffix == _RHINO:
        import rhino3dm

        document = rhino3dm.File3dm.FromByteArray(data)
        blocks = document.InstanceDefinitions if document else ()
        return [block.SourceArchive for block in blocks if block.SourceArchive]
    if suffix in _FREECAD:
        package = Package(data)
        text = package.read(name) if (name := package.find("Document.xml")) else b""
        text = b"\n".join(_FREECAD_LINK.findall(text))
    elif suffix in _STEP:  # Its header names files too, but does not need them.
        text = narrow(unwrapped(data)).translate(None, b"\r\n")
        text = b"\n".join(_STEP_DOCUMENT.findall(text))
    else:
        text = narrow(unwrapped(data))
    names = decoded(list({b"".join(groups) for groups in _QUOTED.findall(text)}))
    return [html.unescape(name).strip() for name in names]


def _layers(data: bytes, name: str) -> list[str]:
    from shapesearch_gui.geometry.readers.usd.layers import Layers

    found = []

    def note(reference: str) -> bytes:
        found.append(reference)
        raise ReadError("Only its name is needed.")

    with suppress(ReadError):
        Layers(data, name, note)
    return found
