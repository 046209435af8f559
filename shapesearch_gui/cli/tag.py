"""shapesearch tag"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.options import LibraryOption, ids_named
from shapesearch_gui.cli.output import progress_bar, say


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Models or folders.")],
    add: Annotated[list[str] | None, typer.Option(metavar="TAG", help="A tag to add.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="TAG", help="One to remove.")] = None,
    favourite: Annotated[bool | None, typer.Option(help="Set or clear the mark.")] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="A tag never to suggest for them.")
    ] = None,
    hits: Annotated[
        int, typer.Option(min=0, metavar="N", help="Also mark the N best hits of each model.")
    ] = 0,
    library: LibraryOption = None,
) -> None:
    """Tag models, or mark them as favourites."""
    from shapesearch_gui.library.library import Library

    if not add and not remove and not reject and favourite is None:
        raise typer.BadParameter("give --add, --remove, --reject, --favourite or --no-favourite.")
    with Library(library) as opened:
        ids = ids_named(opened, paths)
        if hits:
            with progress_bar() as progress:
                found = (
                    opened.search(e, hits, progress=progress) for e in opened.entries_by_id(ids)
                )
                ids = list({*ids, *(hit.entry.id for results in found for hit in results.hits)})
        for tag in add or ():
            opened.add_tag(ids, tag)
        for tag in remove or ():
            opened.remove_tag(ids, tag)
        for tag in reject or ():
            opened.reject(ids, tag)
        if favourite is not None:
            opened.set_favourite(ids, favourite)
    say(f"Models marked: {len(ids):,}.")
