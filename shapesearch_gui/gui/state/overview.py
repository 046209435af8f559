"""The library at a glance: what the sidebar lists."""

from dataclasses import dataclass
from pathlib import Path

from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Filter, Folder, Status

LOOK_AHEAD = 100  # among more sibling folders than this, each is assumed to have subfolders


@dataclass(frozen=True)
class Overview:
    """The library's status, folders, tags and counts at one revision."""

    revision: int
    status: Status
    folders: list[Folder]
    inside: dict[Path, list[Folder]]  # the subfolders of those that can be seen
    tags: dict[str, int]
    favourites: int
    removed: int


def read_overview(library: Library, expanded: frozenset[Path]) -> Overview:
    """Read the overview, with the subfolders of the `expanded` folders."""
    revision = library.revision()  # first, so that a change meanwhile is noticed next time
    folders = library.folders()
    inside: dict[Path, list[Folder]] = {}

    def look(siblings: list[Folder]) -> None:
        for folder in siblings:
            if folder.path in expanded or len(siblings) <= LOOK_AHEAD:
                inside[folder.path] = library.subfolders(folder.path)
            if folder.path in expanded:
                look(inside[folder.path])

    look(folders)
    favourites, removed = (library.count(f) for f in (Filter(favourite=True), Filter(removed=True)))
    return Overview(
        revision, library.status(), folders, inside, library.tags(), favourites, removed
    )
