"""shapesearch search"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapesearch_gui.cli import options
from shapesearch_gui.cli.output import (
    complain,
    print_json,
    print_line,
    print_table,
    progress_bar,
    say,
)
from shapesearch_gui.errors import LibraryError, ReadError

if TYPE_CHECKING:
    from shapesearch_gui.library.records import Hit, Results


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="The models to look for.")],
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many hits.")] = 20,
    method: options.MethodOption = "combined",
    rerank: Annotated[bool, typer.Option(help="Without, rank by the plain embeddings.")] = True,
    up: Annotated[
        str | None, typer.Option(metavar="AXIS", help="The query's up direction: +y, +z...")
    ] = None,
    name: options.NameOption = "",
    text: options.TextOption = "",
    folder: options.FolderOption = None,
    tag: options.TagOption = None,
    favourites: options.FavouritesOption = False,
    about: options.AboutOption = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the hits too.")] = None,
    device: options.DeviceOption = "auto",
    library: options.LibraryOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find the models most like each file."""
    from shapesearch_gui.library.library import Library

    where = options.make_filter(name, folder, tag, favourites, about, text)
    answers: list[Results] = []
    notices: set[str] = set()
    failed = False
    with Library(library, device) as opened, progress_bar() as progress:
        if not opened.entries(limit=1):
            raise LibraryError(
                f"The library in {opened.folder} is empty. Run: shapesearch index FOLDER"
            )
        for file in files:
            try:
                results = opened.search(
                    file,
                    k,
                    method=method,
                    rerank=rerank,
                    where=where,
                    up=up,
                    progress=progress,
                )
            except ReadError as error:
                failed = True
                complain(str(error))
                if as_json:
                    print_json({"query": file, "hits": [], "error": str(error)})
                continue
            if results.notice and results.notice not in notices:
                notices.add(results.notice)
                say(results.notice)
            (_print_json if as_json else _print_table)(file, results)
            answers += [results] if csv else []
        if csv:
            opened.export_hits(answers, csv)
    if failed:
        raise typer.Exit(1)


def _hit_json(hit: "Hit") -> dict[str, object]:
    row = {"path": str(hit.entry.path), "score": round(hit.score, 6), "copy": hit.copy}
    if match := hit.match:
        row |= {"relation": match.relation, "scale": match.scale, "mirrored": match.mirrored}
        row |= {"places": match.places} if match.places else {}
    return row


def _remark(hit: "Hit") -> str:
    if hit.entry.offline:
        return "offline"
    return "copy" if hit.copy else hit.match.description.lower() if hit.match else ""


def _print_json(file: str, results: "Results") -> None:
    hits = [_hit_json(hit) for hit in results.hits]
    known = {"class": results.predicted_class} if results.predicted_class else {}
    print_json({"query": file, "hits": hits, "method": results.method, **known})


def _print_table(file: str, results: "Results") -> None:
    print_line(f"{file} ({results.predicted_class})" if results.predicted_class else file)
    rows = [
        (rank, f"{hit.score:.3f}", _remark(hit), hit.entry.path)
        for rank, hit in enumerate(results.hits, 1)
    ]
    if rows:
        print_table(("#", "Score", "", "Model"), rows)
    else:
        print_line("No other model matches.")
    print_line()
