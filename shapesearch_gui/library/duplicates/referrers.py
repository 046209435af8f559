"""Finds the files that need a model to stay where it is: assemblies, scenes, scripts and links."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.geometry.readers.linked_models import NAMEABLE, linked_models
from shapesearch_gui.library import paths
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress


class Referrers:
    """Remembers what each file names, so that a second look reads only those that have changed."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._named: dict[Path, tuple[str, list[str]]] = {}  # with the file's stamp

    def find(
        self, models: Collection[Path], tops: Iterable[Path], progress: Progress
    ) -> dict[Path, Path]:
        """For each of `models` that some file below `tops` refers to, one such file.

        A reference that leads nowhere, as `package://arm/base.stl`, counts for all of that name.
        """
        by_name: dict[str, list[Path]] = {}
        for model in models:
            by_name.setdefault(paths.folded(model.name), []).append(model)
        suffixes = {model.suffix.lower() for model in models}
        found: dict[Path, Path] = {}
        progress.stage("Looking for files that refer to them")
        for child in _files(tops) if models else ():
            progress.advance()
            file = Path(child.path)
            named = _found_at(file, by_name) if child.is_symlink() else []
            if not suffixes.isdisjoint(NAMEABLE.get(file.suffix.lower(), ())):
                for reference in self._references(file, progress):
                    named += _meant(file, reference, by_name)
            found.update({model: file for model in named if model != file})
        return found

    def _references(self, file: Path, progress: Progress) -> list[str]:
        stamp = paths.stamp_now(file)
        if self._named.get(file, ("",))[0] != stamp:
            with suppress(ReadError):
                self._named[file] = (
                    stamp,
                    self._workers.call(linked_models, file, progress=progress),
                )
        return self._named.get(file, ("", []))[1]


def _meant(file: Path, reference: str, by_name: dict[str, list[Path]]) -> list[Path]:
    """The models that a reference in `file` may mean. `by_name` has them by their folded names."""
    spellings = {text.replace("\\", "/") for text in (reference, unquote(reference))}
    for spelling in spellings:
        if os.path.isfile(place := file.parent / spelling):  # noqa: PTH113 (never raises)
            return _found_at(place, by_name)
    names = (paths.folded(PurePosixPath(spelling).name) for spelling in spellings)
    return [model for name in names for model in by_name.get(name, ())]


def _found_at(place: Path, by_name: dict[str, list[Path]]) -> list[Path]:
    """The models that this path leads to, through any links and in any letter case."""
    real, found = Path(os.path.realpath(place)), []
    for model in by_name.get(paths.folded(real.name), ()):
        with suppress(OSError):
            found += [model] * real.samefile(model)
    return found


def _files(tops: Iterable[Path]) -> Iterator[os.DirEntry[str]]:
    """Files of every kind below these folders, or beside these files. Excluded ones count too."""
    pending = [(top, True) if top.is_dir() else (top.parent, False) for top in tops]
    seen = set()
    while pending:
        folder, deep = pending.pop()
        if (place := (real := Path(os.path.realpath(folder)), deep)) in seen:
            continue
        seen.add(place)
        children = []
        with suppress(OSError), os.scandir(folder) as listing:
            children = [child for child in listing if not sources.is_litter(child.name)]
        for child in children:
            if not os.path.isdir(child):  # noqa: PTH112 (never raises)
                yield child
            elif deep and not real.is_relative_to(os.path.realpath(child)):
                pending.append((Path(child.path), True))
