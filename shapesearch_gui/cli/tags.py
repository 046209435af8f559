"""shapesearch tags"""

from typing import TYPE_CHECKING, Annotated

import typer

from shapesearch_gui.cli.options import JsonOption, LibraryOption
from shapesearch_gui.cli.output import print_json, print_table, progress_bar, say
from shapesearch_gui.errors import LibraryError

if TYPE_CHECKING:
    from shapesearch_gui.library.library import Library


def command(
    rename: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="TAG NEW", help="Rename a tag. If NEW is in use, the two merge."),
    ] = None,
    delete: Annotated[
        str | None, typer.Option(metavar="TAG", help="Take a tag off all models.")
    ] = None,
    forget_rejected: Annotated[
        str | None, typer.Option(metavar="TAG", help="Suggest its rejected models again.")
    ] = None,
    suggest: Annotated[
        str | None, typer.Option(metavar="TAG", help="List further models for a tag.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Give the tag to the suggested models.")
    ] = False,
    k: Annotated[
        int | None, typer.Option("-k", min=1, metavar="N", help="Only the first N suggestions.")
    ] = None,
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """List, rename, merge or delete tags, or suggest models for one."""
    from shapesearch_gui.library.library import Library

    if (accept or k) and suggest is None:
        raise typer.BadParameter("--accept and -k need --suggest.")
    with Library(library) as opened:
        if rename:
            change = opened.rename_tag(*rename)
            say(f"Models now tagged “{change.new}” in place of “{change.old}”: {change.models:,}.")
        if delete is not None:
            say(f"Models that lost the tag: {opened.delete_tag(delete).models:,}.")
        if forget_rejected is not None:
            opened.reject(ids := opened.rejected(forget_rejected), forget_rejected, False)
            say(f"Rejections forgotten: {len(ids):,}.")
        if suggest is not None:
            _suggest(opened, suggest, k, accept, as_json)
        elif as_json:
            for tag, models in opened.tags().items():
                print_json({"tag": tag, "models": models})
        elif not rename and delete is None and forget_rejected is None:
            print_table(("Models", "Tag"), ((f"{n:,}", tag) for tag, n in opened.tags().items()))


def _suggest(library: "Library", tag: str, k: int | None, accept: bool, as_json: bool) -> None:
    from shapesearch_gui.library.records import Filter

    if not library.count(Filter(tag=tag)):
        raise LibraryError(f"No model has the tag “{tag}”.")
    with progress_bar() as progress:
        hits = library.suggestions(tag, progress=progress)[:k]
    if as_json:
        for hit in hits:
            print_json({"path": hit.entry.path, "score": round(hit.score, 6)})
    elif hits:
        print_table(("Score", "Model"), ((f"{hit.score:.3f}", hit.entry.path) for hit in hits))
    else:
        say("No other model is much like those that have the tag.")
    if accept:
        library.add_tag([hit.entry.id for hit in hits], tag)
        say(f"Models marked: {len(hits):,}.")
