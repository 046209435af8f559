"""`shapesearch duplicates`"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from shapesearch_gui.cli.options import (
    FolderOption,
    JsonOption,
    LibraryOption,
    NameOption,
    ids_named,
)
from shapesearch_gui.cli.output import print_json, print_table, progress_bar, say
from shapesearch_gui.errors import LibraryError

if TYPE_CHECKING:
    from shapesearch_gui.library.duplicates import Duplicates, Findings, GroupMember, TrashList


def command(
    library: LibraryOption = None,
    as_json: JsonOption = False,
    csv: Annotated[Path | None, typer.Option(help="Also save the groups as CSV.")] = None,
    relation: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Only identical, same-shape, scaled, mirrored or remeshed files."
        ),
    ] = None,
    name: NameOption = "",
    folder: FolderOption = None,
    keep: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Keep this file, or those in this folder."),
    ] = None,
    trash: Annotated[
        bool,
        typer.Option("--trash", help="Move the spare copies to the trash, after asking."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --trash, do not ask.")] = False,
    dismiss: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Remember that this file is not a duplicate."),
    ] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Undo every --dismiss.")] = False,
) -> None:
    """List the models that are saved more than once, even if moved, scaled or remeshed."""
    from shapesearch_gui.library.duplicates import RELATIONS, Duplicates
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.library.records import Filter

    if relation not in (None, *RELATIONS):
        raise typer.BadParameter(f"choose one of {', '.join(RELATIONS)}.", param_hint="--relation")
    if yes and not trash:
        raise typer.BadParameter("it needs --trash.", param_hint="--yes")
    with Library(library) as opened:
        duplicates, kept = Duplicates(opened), ids_named(opened, keep or [])
        with progress_bar() as progress:
            if restore:
                duplicates.restore()
            findings = duplicates.find(progress, kept)
            for path in dismiss or ():
                entry = opened.entry_at(path)
                if entry is None or (group := findings.group_of(entry)) is None:
                    raise LibraryError(f"{path} is in no group of duplicates.")
                duplicates.dismiss(group, entry)
                findings = duplicates.find(progress, kept)
        findings = duplicates.narrow(findings, Filter(name=name, folder=folder), relation)
        if csv:
            duplicates.export(findings, csv)
        if findings.unchecked:
            say(
                f"Not checked: {findings.unchecked:,}. Files are out of reach or have changed; "
                "run `shapesearch index` and try again."
            )
        if trash:
            _trash(duplicates, findings, yes, as_json)
        else:
            _print_groups(findings, as_json)


def _print_groups(findings: "Findings", as_json: bool) -> None:
    if not findings.groups:
        say("No duplicates." if findings.passing is None else "No duplicates pass the filter.")
        return
    if as_json:
        for group in findings.groups:
            print_json({"members": list(map(_facts, group.members)), "spare_bytes": group.spare})
    else:
        rows = [
            (
                "" if place else str(number),
                m.match.description,
                "yes" if m.spare else "keeper" if m.entry.id in group.keepers else m.reason,
                decimal(m.entry.size),
                m.entry.path,
            )
            for number, group in enumerate(findings.groups, 1)
            for place, m in enumerate(group.members)
        ]
        print_table(("Group", "Relation", "Spare", "Size", "Path"), rows)
    spare = "Spare copies" if findings.passing is None else "Spare copies that pass the filter"
    counts = f"Groups: {len(findings.groups):,}. {spare}: {findings.copies:,}"
    variants = f" Variants: {findings.variants:,}." if findings.variants else ""
    advice = " --trash moves the spare copies to the trash." if findings.copies else ""
    say(f"{counts}, taking {decimal(findings.spare)}.{variants}{advice}")


def _facts(member: "GroupMember") -> dict[str, object]:
    return {
        "path": str(member.entry.path),
        "relation": member.match.relation,
        "scale": member.match.scale,
        "units": member.match.units,
        "mirrored": member.match.mirrored,
        "detail": member.match.detail,
        "bytes": member.entry.size,
        "spare": member.spare,
        "keeper": str(member.keeper.path) if member.keeper else None,
        "reason": member.reason or None,
    }


def _trash(duplicates: "Duplicates", findings: "Findings", yes: bool, as_json: bool) -> None:
    with progress_bar() as progress:
        plan = duplicates.plan_trash(findings.spares, progress)
    if plan.moves and not as_json:
        rows = [
            (m.entry.path, m.keeper.path, m.match.description, decimal(m.entry.size))
            for m in plan.moves
        ]
        print_table(("For the trash", "Keeper", "Relation", "Size"), rows)
    asking = not yes and not as_json and sys.stdin.isatty()
    if not (plan.moves and (yes or asking)):
        _print_list(plan, as_json, trashed=False)
        advice = " Add --yes to move these files." if plan.moves else " No spare copy can go."
        say(f"Nothing was moved.{advice}")
        return
    _print_list(replace(plan, moves=()), as_json, trashed=False)
    question = f"Move these {len(plan.moves):,} ({decimal(plan.size)}) to the trash?"
    if asking and not typer.confirm(question, err=True):
        say("Nothing was moved.")
        return
    with progress_bar() as progress:
        done = duplicates.trash(plan, progress)
    _print_list(done, as_json, trashed=True)
    say(f"Moved to the trash: {len(done.moves):,} of {len(plan.moves):,}, {decimal(done.size)}.")
    if done.refused:
        raise typer.Exit(1)


def _print_list(listed: "TrashList", as_json: bool, trashed: bool) -> None:
    """Every file as JSON, or else only those that stay."""
    for move in listed.moves if as_json else ():
        keeper = {"keeper": str(move.keeper.path), "relation": move.match.relation}
        print_json({"path": str(move.entry.path), "trashed": trashed, **keeper, "refused": None})
    for refusal in listed.refused:
        if as_json:
            print_json(
                {"path": str(refusal.entry.path), "trashed": False, "refused": refusal.reason}
            )
        else:
            say(f"{refusal.entry.path} stays. {refusal.reason}")
