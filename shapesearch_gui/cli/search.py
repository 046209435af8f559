"""shapesearch search"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from shapesearch_gui.library.pieces import wording
from shapesearch_gui.rendering.pictures import Box, check_box, is_picture

if TYPE_CHECKING:
    from shapesearch_gui.library.records import Hit, Query, Results


def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="Models or pictures. Each is a search."),
    ] = None,
    words: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT",
            help="What the models should look like. Each is a search, or refines each FILE's.",
        ),
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A model or picture to add to every search."),
    ] = None,
    unlike: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A model or picture that the hits should be less like."),
    ] = None,
    box: Annotated[
        str | None,
        typer.Option(metavar="L,T,R,B", help="The part of each picture FILE to use, from 0 to 1."),
    ] = None,
    part: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Search with this part of each FILE: see `parts`."),
    ] = None,
    shared_parts: Annotated[
        bool, typer.Option("--shared-parts", help="Rank files by the parts shared with each FILE.")
    ] = False,
    partial: Annotated[
        bool, typer.Option("--partial", help="Each FILE is a piece: find the models that hold it.")
    ] = False,
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many hits.")] = 20,
    method: options.MethodOption = "combined",
    rerank: Annotated[bool, typer.Option(help="Without, rank by the plain embeddings.")] = True,
    true_size: Annotated[
        bool, typer.Option("--true-size", help="Let size count for every hit, beside shape.")
    ] = False,
    fold: options.FoldOption = options.Fold.none,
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
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep it as a saved search.")
    ] = None,
    device: options.DeviceOption = "auto",
    library: options.LibraryOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Find the models most like each model, picture or text."""
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.library.pieces.query import Containing
    from shapesearch_gui.library.records import Query, SharedParts

    where = options.make_filter(name, folder, tag, favourites, about, text)
    queries: Sequence[tuple[str, Query | SharedParts | Containing]]
    if not (shared_parts or partial):
        queries = _queries(files or [], words or [], like or [], unlike or [], box, part)
    elif not files or any((words, like, unlike, box, part, save, shared_parts and partial)):
        raise typer.BadParameter(
            "give models, and no other query or --save.",
            param_hint="--partial" if partial else "--shared-parts",
        )
    else:
        queries = [(file, Containing(file) if partial else SharedParts(file)) for file in files]
    if save is not None and len(queries) > 1:
        raise typer.BadParameter(
            "it keeps one search. Add further models with --like.", param_hint="--save"
        )
    how: dict[str, Any] = {"method": method, "rerank": rerank, "true_size": true_size, "up": up}
    answers: list[Results] = []
    notices: set[str] = set()
    failed = False
    with Library(library, device) as opened, progress_bar() as progress:
        if not opened.entries(limit=1):
            raise LibraryError(
                f"The library in {opened.folder} is empty. Run: shapesearch index FOLDER"
            )
        for label, query in queries:
            try:
                results = opened.search(query, k, where=where, progress=progress, **how)
            except ReadError as error:
                failed = True
                complain(str(error))
                if as_json:
                    print_json({"query": label, "hits": [], "error": str(error)})
                continue
            hits = {hit.entry.id: hit for hit in results.hits}
            stacks = opened.stacks(hits, fold.value, progress)
            results = replace(results, hits=tuple(hits[top] for top, *_ in stacks))
            if results.unsearched and partial:
                say(f"Models left out, as their files cannot be read: {results.unsearched:,}.")
            elif results.unsearched:
                say(
                    f"Offline models left out until they are indexed again: {results.unsearched:,}."
                )
            if results.notice and results.notice not in notices:
                notices.add(results.notice)
                say(results.notice)
            print_results(label, results, as_json)
            if save is not None and isinstance(query, Query):
                opened.save_search(save, query, where, **how)
            answers += [results] if csv else []
        if csv:
            opened.export_hits(answers, csv)
    if failed:
        raise typer.Exit(1)


def print_results(label: str, results: "Results", as_json: bool) -> None:
    (_print_json if as_json else _print_table)(label, results)


def _queries(
    files: list[str],
    texts: list[str],
    like: list[str],
    unlike: list[str],
    box: str | None,
    part: int | None,
) -> list[tuple[str, "Query"]]:
    """One for each file with each text, and the label that it is printed under."""
    from shapesearch_gui.library.records import PartOf, Picture, Query

    if not (files or texts or like):
        raise typer.BadParameter("give a model, a picture or --words.", param_hint="FILE")
    if not all(text.strip() for text in texts):
        raise typer.BadParameter("give at least one word.", param_hint="--words")
    if part and (not files or any(map(is_picture, files))):
        raise typer.BadParameter("it needs models as FILE.", param_hint="--part")
    crop, queries = _box(box, files), []
    for file, text in product(files or [""], texts or [""]):
        model = PartOf(file, part) if part else file
        first = [Picture(file, crop) if is_picture(file) else model] if files else []
        label = " + ".join(filter(None, [file, *like, text]))
        queries.append((label, Query((*first, *like), tuple(unlike), text)))
    return queries


def _box(text: str | None, files: list[str]) -> Box | None:
    if text is None:
        return None
    if not any(map(is_picture, files)):
        raise typer.BadParameter("it needs a picture as FILE.", param_hint="--box")
    try:
        left, top, right, bottom = map(float, text.split(","))
        return check_box((left, top, right, bottom))
    except (ValueError, ReadError):
        raise typer.BadParameter(
            "give left, top, right and bottom, from 0 to 1, such as 0.1,0,0.6,0.8.",
            param_hint="--box",
        ) from None


def _hit_json(hit: "Hit") -> dict[str, object]:
    row = {"path": str(hit.entry.path), "score": round(hit.score, 6), "copy": hit.copy}
    if match := hit.match:
        row |= {"relation": match.relation, "scale": match.scale, "mirrored": match.mirrored}
        row |= {"places": match.places} if match.places else {}
    if part := hit.part:
        row["part"] = {"number": part.number, "name": part.name, "count": part.count}
    if hit.shared:
        row["shared"] = hit.shared
    if hit.fit:
        row["fit"] = asdict(hit.fit)
    return row


def _remark(hit: "Hit") -> str:
    if hit.fit:
        return wording.fit_words(hit.fit) + (", offline" if hit.entry.offline else "")
    if hit.entry.offline:
        return "offline"
    return "copy" if hit.copy else hit.match.description.lower() if hit.match else ""


def _part_cell(hit: "Hit") -> str:
    if not (part := hit.part):
        return ""
    count = f" (x{part.count:,})" if part.count > 1 else ""
    return part.name + count + (f" and {hit.shared - 1:,} more" if hit.shared > 1 else "")


def _print_json(label: str, results: "Results") -> None:
    hits = [_hit_json(hit) for hit in results.hits]
    known = {"class": results.predicted_class} if results.predicted_class else {}
    doubt = {} if results.resembles else {"resembles": False}
    doubt |= {"plain": True} if results.plain else {}
    print_json({"query": label, "hits": hits, "method": results.method, **known, **doubt})


def _print_table(label: str, results: "Results") -> None:
    label = f"{results.part.name} in {label}" if results.part else label
    print_line(f"{label} ({results.predicted_class})" if results.predicted_class else label)
    if results.method == wording.METHOD:
        if doubt := wording.doubt(results):
            print_line(doubt)
    elif not results.resembles:
        print_line("Nothing in the library looks much like that. These come nearest.")
    rows = [
        (rank, f"{hit.score:.3f}", _remark(hit), hit.entry.path, _part_cell(hit))
        for rank, hit in enumerate(results.hits, 1)
    ]
    if rows:
        print_table(
            ("#", "Score", "", "Model", "Part" if any(row[-1] for row in rows) else ""), rows
        )
    else:
        print_line("No other model matches.")
    print_line()
