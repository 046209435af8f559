"""shapesearch export"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli import options
from shapesearch_gui.cli.output import say


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE.npz", help="The file to write.")],
    name: options.NameOption = "",
    text: options.TextOption = "",
    folder: options.FolderOption = None,
    tag: options.TagOption = None,
    favourites: options.FavouritesOption = False,
    about: options.AboutOption = None,
    library: options.LibraryOption = None,
) -> None:
    """Save the embeddings as NumPy arrays."""
    from shapesearch_gui.library.library import Library

    with Library(library) as opened:
        rows = opened.export_embeddings(
            file, options.make_filter(name, folder, tag, favourites, about, text)
        )
    say(f"Models written to {file}: {rows:,}.")
