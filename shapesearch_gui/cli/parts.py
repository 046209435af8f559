"""shapesearch parts"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapesearch_gui.cli import options
from shapesearch_gui.cli.output import print_json, print_line, print_table, say

if TYPE_CHECKING:
    from shapesearch_gui.library.records import Entry, IndexedPart


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An assembly, project or kit.")],
    part: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only this part, and the files it is in.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="NEW", help="Save that part as STL, 3MF, OBJ, PLY, OFF or GLB."),
    ] = None,
    library: options.LibraryOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """List a file's parts and the files that use them, or save one."""
    from shapesearch_gui.library.found_parts import check_number
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.library.records import PartOf

    if save and not part:
        raise typer.BadParameter("choose the part with --part N.", param_hint="--save")
    with Library(library) as opened:
        if save and part:
            opened.parts.save(PartOf(file, part), save)
            say(f"Saved {save}.")
            return
        found = opened.parts.of(file)
        if part:
            check_number(part, len(found))
        uses = [(one, opened.parts.used_in(one)) for one in found if part in (None, one.number)]
    if as_json:
        print_json({"path": file, "parts": [_part_json(*pair) for pair in uses]})
    elif not uses:
        print_line("The file is one model, and has no parts.")
    else:
        heads = ("#", "Part", "Count", "Sides", "Used in", "Plate or assembly")
        print_table(heads, [_row(*pair) for pair in uses])
        if part and uses[0][1]:
            print_line()
            print_table(("Used in",), [(entry.path,) for entry in uses[0][1]])


def _part_json(part: "IndexedPart", entries: list["Entry"]) -> dict[str, object]:
    named = {"number": part.number, "name": part.name, "count": part.count}
    size = {"area": part.area, "volume": part.volume, "sides": part.sides}
    return named | size | {"groups": dict(part.groups), "used_in": [e.path for e in entries]}


def _row(part: "IndexedPart", entries: list["Entry"]) -> tuple[object, ...]:
    sides = " x ".join(f"{side:.4g}" for side in part.sides)
    files = "1 file" if len(entries) == 1 else f"{len(entries):,} files"
    groups = ", ".join(name for name, _ in part.groups if name)
    return part.number, part.name, f"{part.count:,}", sides, files, groups
