"""shapesearch weights"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.options import JsonOption
from shapesearch_gui.cli.output import print_json, print_table


def command(
    save: Annotated[
        tuple[Path, str] | None,
        typer.Option(metavar="SOURCE NAME", help="Save a trained folder or an exported file."),
    ] = None,
    rename: Annotated[
        tuple[str, str] | None, typer.Option(metavar="NAME NEW", help="Rename a saved set.")
    ] = None,
    export: Annotated[
        tuple[str, Path] | None,
        typer.Option(metavar="NAME FILE", help="Write a set as a ZIP file."),
    ] = None,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete a saved set.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the bundled and saved weights, after any change that the options ask for."""
    from shapesearch_gui.descriptors.weights import saved_sets
    from shapesearch_gui.descriptors.weights.sets import list_weights, open_weights
    from shapesearch_gui.library import saved_weights

    if save:
        saved_sets.save_weights(*save)
    if rename:
        saved_weights.rename_weights(*rename)
    if export:
        saved_sets.export_weights(open_weights(export[0]), export[1])
    if delete:
        saved_weights.delete_weights(delete)
    rows = [
        {
            "name": w.name,
            "methods": w.methods,
            "bundled": w.bundled,
            "description": w.config.description,
            "folder": w.folder,
        }
        for w in list_weights()
    ]
    if as_json:
        for row in rows:
            print_json(row)
    else:
        print_table(
            ("Name", "Description", "Folder"),
            [(r["name"], r["description"], r["folder"]) for r in rows],
        )
