"""The library at a glance: what the sidebar lists."""

from dataclasses import dataclass, field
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
    saved_searches: list[str]


@dataclass(frozen=True)
class Groups:
    """What takes longer to count in a large library, so that the overview does not wait for it."""

    collections: dict[str, int] = field(default_factory=dict)
    trained_classes: dict[str, int] = field(default_factory=dict)
    untagged: int = 0
    outdated: bool = False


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
    tags, searches = library.tags(), library.saved_searches()
    return Overview(
        revision, library.status(), folders, inside, tags, favourites, removed, searches
    )


def read_groups(library: Library) -> Groups:
    """Read the groups as they were last found."""
    return Groups(
        library.collections(update=False),
        library.trained_classes(update=False),
        library.count(Filter(untagged=True)) if library.tags() else 0,
        library.needs_regrouping(),
    )
