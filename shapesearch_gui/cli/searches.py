"""shapesearch searches"""

from typing import Annotated

import typer

from shapesearch_gui.cli.options import DeviceOption, JsonOption, LibraryOption
from shapesearch_gui.cli.output import print_json, print_line, progress_bar


def command(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Run this one.")] = None,
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many hits.")] = 20,
    rename: Annotated[
        tuple[str, str] | None, typer.Option(metavar="NAME NEW", help="Rename one.")
    ] = None,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete one.")] = None,
    device: DeviceOption = "auto",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List, run, rename or delete saved searches. `search` and `models` save one with --save."""
    from shapesearch_gui.cli.search import print_results
    from shapesearch_gui.library.library import Library

    with Library(library, device) as opened, progress_bar() as progress:
        if rename:
            opened.rename_search(*rename)
        if delete is not None:
            opened.delete_search(delete)
        if name is None:
            key, found = "name", opened.saved_searches()
        elif (saved := opened.saved_search(name)).query:
            results = opened.search(
                saved.query, k, where=saved.where, progress=progress, **saved.options
            )
            print_results(name, results, as_json)
            return
        elif tag := saved.where.candidates_for:
            hits = opened.suggestions(tag, saved.where, progress)
            key, found = "path", [str(hit.entry.path) for hit in hits]
        else:
            key, found = "path", opened.paths_by_id(opened.ids(saved.where))
    for one in found:
        print_json({key: one}) if as_json else print_line(one)
