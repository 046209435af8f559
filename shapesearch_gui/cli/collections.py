"""shapesearch collections"""

from typing import Annotated

import typer

from shapesearch_gui.cli.options import JsonOption, LibraryOption
from shapesearch_gui.cli.output import print_json, print_line, print_table, progress_bar, say
from shapesearch_gui.errors import LibraryError


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="List the models of these.")
    ] = None,
    classes: Annotated[
        bool, typer.Option("--classes", help="The trained classes, in place of collections.")
    ] = False,
    make_tag: Annotated[
        bool, typer.Option("--make-tag", help="Tag the models of each NAME with that name.")
    ] = False,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Find them anew, and keep none of their names.")
    ] = False,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the groups of models that look alike."""
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.library.records import Filter

    if make_tag and not names:
        raise typer.BadParameter("give the NAME of a collection.", param_hint="--make-tag")
    kind = "trained class" if classes else "collection"
    with Library(library) as opened:
        with progress_bar() as progress:
            opened.regroup(progress, afresh=afresh)
        sizes = (opened.trained_classes if classes else opened.collections)(update=False)
        if unknown := [name for name in names or () if name not in sizes]:
            raise LibraryError(f"There is no {kind} called “{unknown[0]}”.")
        if not sizes:
            say(f"The library has no {kind}.")
        elif not names and not as_json:
            print_table(("Models", "Name"), ((f"{size:,}", name) for name, size in sizes.items()))
        for name in names or (sizes if as_json else ()):
            ids = opened.ids(Filter(trained_class=name) if classes else Filter(collection=name))
            if make_tag:
                opened.add_tag(ids, name)
                say(f"Models tagged “{name}”: {len(ids):,}.")
            elif as_json:
                print_json({"name": name, "models": len(ids), "paths": opened.paths_by_id(ids)})
            else:
                for path in opened.paths_by_id(ids):
                    print_line(path)
