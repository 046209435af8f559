"""shapesearch marks"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.options import DeviceOption, LibraryOption
from shapesearch_gui.cli.output import progress_bar, say


def command(
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write all marks to this JSON file.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Add the marks of such a file.")
    ] = None,
    device: DeviceOption = "auto",
    library: LibraryOption = None,
) -> None:
    """Export or import tags, favourites, up directions and removals."""
    from shapesearch_gui.library.library import Library

    if not export and not source:
        raise typer.BadParameter("give --export or --import.")
    with Library(library, device) as opened, progress_bar() as progress:
        if source:
            imported = opened.import_marks(source, progress)
            say(f"Models marked: {imported.applied:,}.")
            if imported.waiting:
                say(f"Models whose marks wait until their files are indexed: {imported.waiting:,}.")
        if export:
            say(f"Marked models written to {export}: {opened.export_marks(export):,}.")
