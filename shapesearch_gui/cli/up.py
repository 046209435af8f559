"""shapesearch up"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.options import DeviceOption, LibraryOption, ids_named
from shapesearch_gui.cli.output import progress_bar, say


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Models or folders.")],
    axis: Annotated[
        str, typer.Option("--axis", metavar="AXIS", help="+x, -x, +y, -y, +z, -z, or clear.")
    ],
    device: DeviceOption = "auto",
    library: LibraryOption = None,
) -> None:
    """Correct which way is up for some models."""
    from shapesearch_gui.library.library import Library

    with Library(library, device) as opened, progress_bar() as progress:
        entries = opened.entries_by_id(ids_named(opened, paths))
        progress.stage("Turning", len(entries))
        for entry in entries:
            opened.set_up(entry, None if axis == "clear" else axis, progress)
            progress.advance()
    say(f"Models turned: {len(entries):,}.")
