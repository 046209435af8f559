"""Find the model files under a folder, passing over litter and surviving links and errors."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.files.prefetch import Prefetcher
from shapesearch_gui.geometry.readers import SUFFIXES, sources, unreadable
from shapesearch_gui.geometry.readers.formats import ARCHIVE_SUFFIXES
from shapesearch_gui.progress import Progress

_JUNCTION = 0xA0000003  # the reparse tag of a Windows junction, a link that is not a symlink
_ENDINGS = (*SUFFIXES, *ARCHIVE_SUFFIXES)
# Before macOS 14, .gear.stl.icloud stands in for gear.stl.
_ICLOUD_STUB = re.compile(rf"(?i)\.(.+(?:{'|'.join(map(re.escape, _ENDINGS))}))\.icloud")
_IN_THE_CLOUD = f"It cannot be read: {sources.PLACEHOLDER}."
Found = Iterator[tuple[str, os.stat_result]]


def outermost(candidates: Sequence[Path]) -> list[Path]:
    """The paths that lie in none of the others."""
    unique = dict.fromkeys(candidates)
    return [path for path in unique if not any(parent in unique for parent in path.parents)]


def models_in(folder: Path, progress: Progress) -> list[Path]:
    """The readable models below a folder and in its archives, each folder's own files first."""
    found = []
    for name, _ in Walk(Bounds({folder: ()}), {}, progress).files(folder):
        path = Path(name)
        try:
            inside = sources.members(path) if sources.is_archive(name) else None
        except ReadError:
            inside = None  # Reading it as a model names the cause.
        found.append((path, [path] if inside is None else [member.path for member in inside]))
    found.sort(key=lambda item: (item[0].parent.parts, item[0].name))
    return [model for _, models in found for model in models if not unreadable.kind_of(model.name)]


class Bounds:
    """What belongs to the library. `folders` are its own, each with its exclude patterns."""

    def __init__(self, folders: dict[Path, tuple[str, ...]]) -> None:
        self.tops = set(map(str, outermost(list(folders))))
        self._patterns = [(_prefix(str(f)), rules) for f, rules in folders.items() if rules]

    def skips(self, path: Path) -> bool:
        """Whether a walk from the library's folder would not have come here."""
        for step in (path, *path.parents):
            if str(step) in self.tops:
                break
            if self.passes_over(str(step), step.name):
                return True
        return False

    def passes_over(self, path: str, name: str) -> bool:
        if name == "Trash" and all(Path(path, inner).is_dir() for inner in ("files", "info")):
            return True  # that of a Linux desktop
        return sources.is_litter(name) or (bool(self._patterns) and self._excluded(path, name))

    def _excluded(self, path: str, name: str) -> bool:
        return any(
            _matches(name, pattern) or _matches(path[len(prefix) :], pattern.removeprefix(prefix))
            for prefix, patterns in self._patterns
            if path.startswith(prefix)
            for pattern in patterns
        )


class Walk:
    """One pass over a tree. Besides its files, it learns what could not be reached.

    `mounts` are the identities that the last pass found at the top and wherever it crossed to
    another drive.
    """

    def __init__(self, bounds: Bounds, mounts: dict[str, str], progress: Progress) -> None:
        self._bounds, self._progress = bounds, progress
        self.unreachable: dict[str, str | None] = {}  # with the reason, if it is a problem
        self.mounts: dict[str, str] = {}
        self._known_mounts = mounts
        self._followed: set[str] = set()  # the real folders behind links
        self._links: deque[str] = deque()

    def files(self, start: Path) -> Found:
        """Each 3D file, readable or not, and each archive, with its status.

        A cloud service's placeholder for a model or an archive is unreachable.
        """
        for path, status in self._all(start):
            if sources.is_placeholder(status) and path.lower().endswith(_ENDINGS):
                self.unreachable[path] = _IN_THE_CLOUD
            else:
                yield path, status

    def _all(self, start: Path) -> Found:
        if not self._bounds.skips(start):
            yield from self._begin(start)
        # Links come last, so that a file that can be reached without one is listed that way.
        while self._links:
            yield from self._follow(self._links.popleft())
        for mount in self._known_mounts:
            if not os.path.lexists(mount):
                self.unreachable.setdefault(mount, None)

    def _begin(self, start: Path) -> Found:
        try:
            status = start.stat()
            if start.is_dir():
                device = None if str(start) in self._bounds.tops else start.parent.stat().st_dev
                yield from self._tree(str(start), os.path.realpath(start), device)
            else:
                yield str(start), status
        except OSError as error:
            # A single file was deleted if its neighbours are still there.
            if not (_is_model(start.name) and _has_files(start.parent)):
                self._failed(str(start), error)

    def _tree(self, top: str, real_top: str, top_device: int | None) -> Found:
        folders = Prefetcher[tuple[str, int | None]](_is_model, self._progress)
        folders.add(top, (real_top, top_device))
        for folder, (real, device), fetch in folders:
            inner: list[os.DirEntry[str]] = []
            try:
                listing = fetch()
                with listing.rest:
                    yield from self._children(chain(listing.first, listing.rest), inner)
            except OSError as error:
                self._failed(folder, error)
                continue
            status = listing.status
            identity = f"{status.st_dev} {status.st_ino}"
            if not listing.first and self._known_mounts.get(folder, identity) != identity:
                self.unreachable[folder] = None  # the empty folder that a drive is mounted on
                continue
            if status.st_dev != device:
                self.mounts[folder] = identity
            for child in sorted(inner, key=lambda child: child.name):
                if _is_link(child):
                    self._links.append(child.path)
                elif not self._covered(place := _prefix(real) + child.name):
                    folders.add(child.path, (place, status.st_dev))

    def _children(
        self, children: Iterable[os.DirEntry[str]], inner: list[os.DirEntry[str]]
    ) -> Found:
        """The models among them. Folders and links are put in `inner`."""
        for child in children:
            if self._bounds.passes_over(child.path, child.name):
                continue
            try:
                if _is_link(child) or child.is_dir():
                    inner.append(child)
                elif _is_model(child.name):
                    yield child.path, child.stat()
                elif stub := _ICLOUD_STUB.fullmatch(child.name):
                    real = Path(child.path).with_name(stub[1])
                    if not self._bounds.skips(real):
                        self.unreachable[str(real)] = _IN_THE_CLOUD
            except FileNotFoundError:
                continue
            except OSError as error:
                self._failed(child.path, error)

    def _follow(self, link: str) -> Found:
        is_model = _is_model(link)
        try:
            status = Path(link).stat()
        except OSError:  # its target may be on a drive that is unplugged
            self.unreachable[link] = "It is a link to a missing file." if is_model else None
            return
        target = Path(os.path.realpath(link))
        covered = any(self._covered(str(step)) for step in (target, *target.parents))
        if target.is_dir():
            homes = (Path(link), Path(os.path.realpath(Path(link).parent)))
            loops = any(home.is_relative_to(target) for home in homes)
            if not covered and not loops:
                self._followed.add(str(target))
                yield from self._tree(link, str(target), status.st_dev)
        # The link may be the only way to its file: git-annex keeps them under .git.
        elif is_model and not (
            covered and _is_model(target.name) and not self._bounds.skips(target)
        ):
            yield link, status

    def _covered(self, real: str) -> bool:
        """Whether some other route leads there."""
        return real in self._bounds.tops or real in self._followed

    def _failed(self, path: str, error: OSError) -> None:
        absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        self.unreachable[path] = None if absent else f"It cannot be read: {error.strerror}."


def _matches(text: str, pattern: str) -> bool:
    """A pattern also matches as plain text, since names such as "old [v1]" are common."""
    pattern = os.path.normpath(pattern)
    at_any_depth = pattern.removeprefix("*").removeprefix("*" + os.sep).removeprefix(os.sep)
    if pattern.startswith(("*" + os.sep, "**" + os.sep)) and fnmatch(text, at_any_depth):
        return True
    return text == pattern or fnmatch(text, pattern)


def _is_model(name: str) -> bool:
    return name.lower().endswith(_ENDINGS) or bool(unreadable.kind_of(name))


def _prefix(folder: str) -> str:
    return folder.removesuffix(os.sep) + os.sep


def _is_link(child: os.DirEntry[str]) -> bool:
    if (link := child.is_symlink()) or os.name != "nt":
        return link
    return getattr(child.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION


def _has_files(folder: Path) -> bool:
    try:
        return any(folder.iterdir())
    except OSError:
        return False
