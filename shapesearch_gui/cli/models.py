"""shapesearch models"""

from dataclasses import fields, replace
from enum import StrEnum
from typing import Annotated

import typer

from shapesearch_gui.cli import options
from shapesearch_gui.cli.output import print_json, print_table

_PAGE = 5000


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
    sort: Annotated[Sort, typer.Option(help="The order.")] = Sort.name_,
    descending: Annotated[bool, typer.Option("--descending", help="The last first.")] = False,
    name: options.NameOption = "",
    text: options.TextOption = "",
    folder: options.FolderOption = None,
    tag: options.TagOption = None,
    favourites: options.FavouritesOption = False,
    about: options.AboutOption = None,
    untagged: Annotated[bool, typer.Option("--untagged", help="Only models with no tag.")] = False,
    removed: Annotated[bool, typer.Option("--removed", help="List removed models.")] = False,
    library: options.LibraryOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List the library's models."""
    from shapesearch_gui.library.library import Library

    where = options.make_filter(name, folder, tag, favourites, about, text)
    where = replace(where, removed=removed, untagged=untagged)
    with Library(library) as opened:
        ids = opened.ids(where, sort.value, descending)
        pages = (opened.entries_by_id(ids[at : at + _PAGE]) for at in range(0, len(ids), _PAGE))
        entries = (entry for page in pages for entry in page)
        if as_json:
            for entry in entries:
                print_json({field.name: getattr(entry, field.name) for field in fields(entry)})
            return
        rows = (
            (
                f"{entry.faces:,}",
                " x ".join(f"{side:.4g}" for side in entry.sides) + f" {entry.unit or ''}",
                ", ".join(("favourite",) * entry.favourite + entry.tags),
                entry.path,
            )
            for entry in entries
        )
        print_table(("Faces", "Size", "Tags", "Model"), rows)
