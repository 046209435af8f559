"""The sidebar's lines."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from shapesearch_gui.geometry.readers.formats import ARCHIVE_SUFFIXES, SUFFIXES
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.overview import Overview
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Filter, Folder

T = TypeVar("T")
PAGE = 300  # sibling folders or tags listed at a time
_ABSENT = "\nIts drive or share is absent. Its models can still be searched."
_GLYPHS = dict.fromkeys(ARCHIVE_SUFFIXES, "archive") | dict.fromkeys(SUFFIXES, "cube")


@dataclass(frozen=True)
class SidebarLine:
    """One line of the sidebar: a page, a folder, a tag or a heading."""

    text: str
    location: Location | None = None
    glyph: str = ""  # none for a heading
    count: int = 0
    alert: bool = False
    tip: str = ""
    branches: bool = False
    children: "list[SidebarLine]" = field(default_factory=list)  # only while it is expanded
    more: Path | str = ""  # it stands for the rest of a folder's subfolders, or of a section


def lines(
    overview: Overview, duplicates: int, expanded: Collection[Path], pages: Counter[Path | str]
) -> list[SidebarLine]:
    """Make the sidebar's lines. `pages` counts the clicks on each `SidebarLine.more`."""

    def paged(
        key: Path | str, things: list[T], line: Callable[[T], SidebarLine]
    ) -> list[SidebarLine]:
        most = PAGE * (1 + pages[key])
        made = [line(thing) for thing in things[:most]]
        if len(things) > most:
            made.append(SidebarLine("More…", None, "dots-three", len(things) - most, more=key))
        return made

    def tag(name: str) -> SidebarLine:
        return SidebarLine(name, Location(where=Filter(tag=name)), "tag", overview.tags[name])

    def folder(found: Folder) -> SidebarLine:
        inside = overview.inside.get(found.path)
        return SidebarLine(
            name_of(found.path),
            Location(where=Filter(folder=found.path)),
            "link-break" if found.offline else _GLYPHS.get(found.path.suffix.lower(), "folder"),
            found.models,
            found.offline,
            shown(found.path) + _ABSENT * found.offline,
            inside != [],
            paged(found.path, inside, folder) if inside and found.path in expanded else [],
        )

    status = overview.status
    unread = status.problems + status.unreadable
    made = [
        SidebarLine("All models", Location(), "squares-four", status.models),
        SidebarLine(
            "Favourites", Location(where=Filter(favourite=True)), "star", overview.favourites
        ),
        SidebarLine("Duplicates", Location("duplicates"), "copy", duplicates),
        SidebarLine("Problems", Location("problems"), "warning", unread, status.problems > 0),
    ]
    if overview.removed:
        made.append(
            SidebarLine("Removed", Location(where=Filter(removed=True)), "trash", overview.removed)
        )
    if overview.folders:
        made += [SidebarLine("FOLDERS"), *paged("folders", overview.folders, folder)]
    if overview.tags:
        made += [SidebarLine("TAGS"), *paged("tags", list(overview.tags), tag)]
    return made
