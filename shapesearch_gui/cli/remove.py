"""shapesearch remove"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.options import LibraryOption
from shapesearch_gui.cli.output import progress_bar, say


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Models or folders.")],
    library: LibraryOption = None,
) -> None:
    """Take models or folders out of the library. Files stay."""
    from shapesearch_gui.library.library import Library

    with Library(library) as opened, progress_bar() as progress:
        removed = 0
        for path in paths:
            if entry := opened.entry_at(path):
                removed += opened.remove([entry.id])
            else:
                removed += opened.remove_folder(path, progress)
        say(f"Models removed: {removed:,}. To undo, index the same paths.")
