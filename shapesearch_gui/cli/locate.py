"""shapesearch locate"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.index import print_report
from shapesearch_gui.cli.options import DeviceOption, JsonOption, LibraryOption
from shapesearch_gui.cli.output import progress_bar


def command(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The folder as it was added.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="Where it is now.")],
    device: DeviceOption = "auto",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow a folder that was renamed, or is mounted elsewhere."""
    from shapesearch_gui.library.library import Library

    with Library(library, device) as opened, progress_bar() as progress:
        report, status = opened.locate_folder(old, new, progress), opened.status()
    print_report(report, status, as_json)
