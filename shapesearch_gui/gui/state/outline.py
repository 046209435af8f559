"""The sidebar's lines."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.gui.state.history import Place
from shapesearch_gui.gui.state.overview import Overview
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Filter, Folder

PAGE = 300  # sibling folders listed at a time
_ABSENT = "\nIts drive or share is absent. Its models can still be searched."
_GLYPHS = {".zip": "archive"} | dict.fromkeys(SUFFIXES, "cube")


@dataclass(frozen=True)
class Line:
    text: str
    place: Place | None = None
    glyph: str = ""  # none for a heading
    count: int = 0
    alert: bool = False
    tip: str = ""
    branches: bool = False
    children: "list[Line]" = field(default_factory=list)  # only while it is expanded
    more: Path | None = None  # it stands for the rest of this folder's subfolders


def lines(
    overview: Overview, duplicates: int, expanded: Collection[Path], pages: Counter[Path]
) -> list[Line]:
    """`pages` counts how often the user has asked for more subfolders of a folder."""

    def listed(parent: Path, siblings: list[Folder]) -> list[Line]:
        most = PAGE * (1 + pages[parent])
        made = [folder(found) for found in siblings[:most]]
        if len(siblings) > most:
            made.append(Line("More…", None, "dots-three", len(siblings) - most, more=parent))
        return made

    def folder(found: Folder) -> Line:
        inside = overview.inside.get(found.path)
        return Line(
            name_of(found.path),
            Place(where=Filter(folder=found.path)),
            "link-break" if found.offline else _GLYPHS.get(found.path.suffix.lower(), "folder"),
            found.models,
            found.offline,
            shown(found.path) + _ABSENT * found.offline,
            inside != [],
            listed(found.path, inside) if inside and found.path in expanded else [],
        )

    status = overview.status
    made = [
        Line("All models", Place(), "squares-four", status.models),
        Line("Favourites", Place(where=Filter(favourite=True)), "star", overview.favourites),
        Line("Duplicates", Place("duplicates"), "copy", duplicates),
        Line("Problems", Place("problems"), "warning", status.problems, status.problems > 0),
    ]
    if overview.removed:
        made.append(Line("Removed", Place(where=Filter(removed=True)), "trash", overview.removed))
    if overview.folders:
        made += [Line("FOLDERS"), *listed(Path(), overview.folders)]
    if overview.tags:
        made.append(Line("TAGS"))
        made += [Line(t, Place(where=Filter(tag=t)), "tag", n) for t, n in overview.tags.items()]
    return made
