"""The sidebar's lines."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from shapesearch_gui.geometry.readers.formats import ARCHIVE_SUFFIXES, SUFFIXES
from shapesearch_gui.gui.state.browsing import Location
from shapesearch_gui.gui.state.overview import Groups, Overview
from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Filter, Folder

T = TypeVar("T")
PAGE = 300  # sibling folders or tags listed at a time
FIRST_COLLECTIONS = 12
_ABSENT = "\nIts drive or share is absent. Its models can still be searched."
_GLYPHS = dict.fromkeys(ARCHIVE_SUFFIXES, "archive") | dict.fromkeys(SUFFIXES, "cube")


@dataclass(frozen=True)
class SidebarLine:
    """One line of the sidebar: a page, a folder, a tag, a saved search or a heading."""

    text: str
    location: Location | None = None
    glyph: str = ""  # none for a heading
    count: int = 0
    alert: bool = False
    tip: str = ""
    branches: bool = False
    children: "list[SidebarLine]" = field(default_factory=list)  # only while it is expanded
    more: Path | str = ""  # it stands for the rest of a folder's subfolders, or of a section
    section: str = ""  # It only folds and unfolds the lines of this section.
    saved: str = ""  # the name of the saved search that it opens


def lines(
    overview: Overview,
    groups: Groups,
    duplicates: int,
    expanded: Collection[Path | str],
    pages: Counter[Path | str],
) -> list[SidebarLine]:
    """Make the sidebar's lines.

    `expanded` holds folders and sections. `pages` counts the clicks on each `SidebarLine.more`.
    """

    def paged(
        key: Path | str, things: list[T], line: Callable[[T], SidebarLine], first: int = PAGE
    ) -> list[SidebarLine]:
        most = first + PAGE * pages[key]
        made = [line(thing) for thing in things[:most]]
        if len(things) > most:
            made.append(SidebarLine("More…", None, "dots-three", len(things) - most, more=key))
        return made

    def tag(name: str) -> SidebarLine:
        return SidebarLine(name, Location(where=Filter(tag=name)), "tag", overview.tags[name])

    def saved(name: str) -> SidebarLine:
        return SidebarLine(name, None, "bookmark-simple", tip=name, saved=name)

    def section(
        key: str, title: str, glyph: str, counts: dict[str, int], where: Callable[[str], Filter]
    ) -> list[SidebarLine]:
        def group(name: str) -> SidebarLine:
            return SidebarLine(name, Location(where=where(name)), glyph, counts[name], tip=name)

        inside = paged(key, list(counts), group, FIRST_COLLECTIONS) if key in expanded else []
        line = SidebarLine(title, None, glyph, branches=True, children=inside, section=key)
        return [line] if counts else []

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
    made += section(
        "collections",
        "Collections",
        "circles-four",
        groups.collections,
        lambda n: Filter(collection=n),
    )
    made += section(
        "classes",
        "Trained classes",
        "graduation-cap",
        groups.trained_classes,
        lambda name: Filter(trained_class=name),
    )
    if overview.folders:
        made += [SidebarLine("FOLDERS"), *paged("folders", overview.folders, folder)]
    if overview.tags:
        made += [SidebarLine("TAGS"), *paged("tags", list(overview.tags), tag)]
        untagged = Location(where=Filter(untagged=True))
        made.append(SidebarLine("Untagged", untagged, "circle-dashed", groups.untagged))
    if overview.saved_searches:
        made += [SidebarLine("SAVED SEARCHES"), *paged("saved", overview.saved_searches, saved)]
    return made
