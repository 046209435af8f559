"""shapesearch models"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from shapesearch_gui.cli import options
from shapesearch_gui.cli.output import print_table, progress_bar

if TYPE_CHECKING:
    import numpy as np

    from shapesearch_gui.library.library import Library

_PAGE = 5000
_JSON_PAGE = 250_000  # about 150 MB of lines; the more at once, the less the reading jumps about
Beneath = dict[int, list[int]]  # by the id of a stack's top, those of the others


class Sort(StrEnum):
    name_ = "name"
    date = "date"
    size = "size"
    faces = "faces"
    longest = "longest"
    middle = "middle"
    shortest = "shortest"
    volume = "volume"
    area = "area"
    similarity = "similarity"


def command(
    sort: Annotated[Sort, typer.Option(help="The order. Size is the file's.")] = Sort.name_,
    descending: Annotated[bool, typer.Option("--descending", help="The last first.")] = False,
    fold: options.FoldOption = options.Fold.none,
    name: options.NameOption = "",
    text: options.TextOption = "",
    folder: options.FolderOption = None,
    tag: options.TagOption = None,
    favourites: options.FavouritesOption = False,
    about: options.AboutOption = None,
    untagged: Annotated[bool, typer.Option("--untagged", help="Only models with no tag.")] = False,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only models in this collection.")
    ] = None,
    removed: Annotated[bool, typer.Option("--removed", help="List removed models.")] = False,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep the filters as a saved search.")
    ] = None,
    library: options.LibraryOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the library's models."""
    import numpy as np

    from shapesearch_gui.library.library import Library

    where = options.make_filter(name, folder, tag, favourites, about, text)
    where = replace(where, removed=removed, untagged=untagged, collection=collection)
    with Library(library) as opened:
        if save is not None:
            opened.save_search(save, where=where)
        if collection or sort is Sort.similarity:
            with progress_bar() as progress:
                opened.regroup(progress)
        ids, beneath = opened.ids(where, sort.value, descending), Beneath()
        if fold is not options.Fold.none:
            with progress_bar() as progress:
                stacks = opened.stacks(ids, fold.chosen, progress)
            beneath = {top: rest for top, *rest in stacks}
            ids = np.fromiter(beneath, np.int64)
        if as_json:
            _print_json(opened, ids, beneath)
        else:
            headers = ("Faces", "Size", "Tags", *["Folded"] * bool(beneath), "Model")
            print_table(headers, _rows(opened, ids, beneath))


def _print_json(library: "Library", ids: "np.ndarray", beneath: Beneath) -> None:
    for start in range(0, len(ids), _JSON_PAGE):
        lines = library.json_by_id(ids[start : start + _JSON_PAGE])
        for at in range(0, len(lines), _PAGE):
            some = lines[at : at + _PAGE]
            if beneath:
                some = [_with_folded(library, line, beneath) for line in some]
            sys.stdout.write(b"".join(some).decode())
    sys.stdout.flush()


def _with_folded(library: "Library", line: bytes, beneath: Beneath) -> bytes:
    entry = json.loads(line)
    others = beneath[entry["id"]]
    entry["folded"] = library.paths_by_id(others) if others else []
    return f"{json.dumps(entry)}\n".encode()


def _rows(library: "Library", ids: "np.ndarray", beneath: Beneath) -> Iterator[tuple[object, ...]]:
    for start in range(0, len(ids), _PAGE):
        for entry in library.entries_by_id(ids[start : start + _PAGE]):
            yield (
                f"{entry.faces:,}",
                " x ".join(f"{side:.4g}" for side in entry.sides) + f" {entry.unit or ''}",
                ", ".join(("favourite",) * entry.favourite + entry.tags),
                *([len(beneath[entry.id]) or ""] if beneath else []),
                entry.path,
            )
