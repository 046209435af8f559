"""`shapesearch duplicates`"""

from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from shapesearch_gui.cli.options import JsonOption, LibraryOption
from shapesearch_gui.cli.output import print_json, print_table, progress_bar, say
from shapesearch_gui.errors import LibraryError


def command(
    library: LibraryOption = None,
    as_json: JsonOption = False,
    csv: Annotated[Path | None, typer.Option(help="Also save the groups as CSV.")] = None,
    dismiss: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Remember that this file is not a duplicate."),
    ] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Undo every --dismiss.")] = False,
) -> None:
    """List the models that are saved more than once, even if moved, scaled or remeshed."""
    from shapesearch_gui.library.duplicates import Duplicates
    from shapesearch_gui.library.library import Library

    with Library(library) as opened, progress_bar() as progress:
        duplicates = Duplicates(opened)
        if restore:
            duplicates.restore()
        findings = duplicates.find(progress)
        for path in dismiss or ():
            entry = opened.entry_at(path)
            if entry is None or (group := findings.group_of(entry)) is None:
                raise LibraryError(f"{path} is in no group of duplicates.")
            duplicates.dismiss(group, entry)
            findings = duplicates.find(progress)
        if csv:
            duplicates.export(findings, csv)
    if as_json:
        for group in findings.groups:
            members = [
                {
                    "path": str(member.entry.path),
                    "relation": member.match.relation,
                    "scale": member.match.scale,
                    "units": member.match.units,
                    "mirrored": member.match.mirrored,
                    "bytes": member.entry.size,
                    "spare": member.spare,
                }
                for member in group.members
            ]
            print_json({"members": members, "spare_bytes": group.spare})
    elif findings.groups:
        rows = [
            (
                "" if place else str(number),
                m.match.description,
                "yes" * m.spare,
                decimal(m.entry.size),
                m.entry.path,
            )
            for number, group in enumerate(findings.groups, 1)
            for place, m in enumerate(group.members)
        ]
        print_table(("Group", "Relation", "Spare", "Size", "Path"), rows)
    if findings.groups:
        counts = f"Groups: {len(findings.groups):,}. Spare copies: {findings.copies:,}"
        variants = f" Scaled or mirrored: {findings.variants:,}." if findings.variants else ""
        say(f"{counts}, taking {decimal(findings.spare)}.{variants} Nothing was deleted.")
    else:
        say("No duplicates.")
    if findings.unchecked:
        say(
            f"Not checked: {findings.unchecked:,}. Files are out of reach or have changed; "
            "run `shapesearch index` and try again."
        )
