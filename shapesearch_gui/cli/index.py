"""shapesearch index"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapesearch_gui.cli.options import DeviceOption, JsonOption, LibraryOption, WeightsOption
from shapesearch_gui.cli.output import print_json, progress_bar, say
from shapesearch_gui.errors import LibraryError

if TYPE_CHECKING:
    from shapesearch_gui.library.records import IndexReport, Status


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", readable=False, help="Default: all that were added."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Names or relative paths to pass over. Remembered."),
    ] = None,
    weights: WeightsOption = None,
    up: Annotated[
        str | None,
        typer.Option(metavar="AXIS", help="auto, or every model's up: +y, +z... Remembered."),
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Read problem files again.")] = False,
    download: Annotated[
        bool | None,
        typer.Option(help="Fetch and add the network for words and photos, or not. Remembered."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
    ] = None,
    device: DeviceOption = "auto",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add folders, archives or files, or bring them up to date."""
    from shapesearch_gui.library.library import Library

    with Library(library, device) as opened, progress_bar() as progress:
        if not (paths or weights or up or opened.folders()):
            raise LibraryError("The library is empty. Name a folder: shapesearch index FOLDER")
        if download is not None:
            opened.decline_download(not download)
        report = opened.index(
            paths or (),
            exclude=exclude,
            weights=weights,
            up=up,
            retry=retry,
            scheduler=scheduler,
            progress=progress,
        )
        status = opened.status()
    print_report(report, status, as_json)


def print_report(report: "IndexReport", status: "Status", as_json: bool) -> None:
    if as_json:
        print_json({**asdict(report), "models": status.models})
    kinds = ("added", "changed", "moved", "deleted", "unchanged", "offline")
    done = [f"{getattr(report, kind):,} {kind}" for kind in kinds if getattr(report, kind)]
    say(f"{', '.join(done) or 'No models found'}. Models in the library: {status.models:,}.")
    if status.problems:
        say(f"Problems: {status.problems:,}. `shapesearch status` lists them with their causes.")
    if status.unreadable:
        say(
            f"3D files in formats that cannot be read: {status.unreadable:,}. "
            "`shapesearch status` says what to export."
        )
