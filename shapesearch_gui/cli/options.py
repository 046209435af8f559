"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from shapesearch_gui.errors import LibraryError, TrainingError

if TYPE_CHECKING:
    from shapesearch_gui.library import records
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.library.records import Filter


def check_method(name: str | None) -> str | None:
    from shapesearch_gui.descriptors.registry import methods

    if name and name not in methods():
        raise typer.BadParameter(f"choose one of {', '.join(methods())}.")
    return name


def check_trainable(name: str | None) -> str | None:
    from shapesearch_gui.training.networks import networks_for

    try:
        if name is not None:
            networks_for(name)
    except TrainingError as error:
        raise typer.BadParameter(str(error)) from None
    return name


def _device(name: str) -> str:
    from shapesearch_gui.descriptors.inference.device import DEVICES

    if name not in DEVICES:
        raise typer.BadParameter(f"choose one of {', '.join(DEVICES)}.")
    return name


LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Default: $SHAPESEARCH_LIBRARY, else your data folder.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
DeviceOption = Annotated[
    str, typer.Option("--device", metavar="NAME", callback=_device, help="auto, cpu, cuda or mps.")
]
MethodOption = Annotated[
    str,
    typer.Option(
        "--method",
        metavar="NAME",
        callback=check_method,
        help="combined, or a descriptor such as dlan.",
    ),
]
WeightsOption = Annotated[
    str | None,
    typer.Option("--weights", metavar="DIR", help="A folder, or a bundled or saved set's name."),
]
NameOption = Annotated[
    str, typer.Option("--name", metavar="WORDS", help="Only models with these words in the name.")
]
TextOption = Annotated[
    str,
    typer.Option(
        "--text", metavar="WORDS", help="Only models with these in a name, a folder or a tag."
    ),
]
FolderOption = Annotated[
    Path | None, typer.Option("--folder", metavar="DIR", help="Only models in this folder.")
]
TagOption = Annotated[
    str | None, typer.Option("--tag", metavar="TAG", help="Only models with this tag.")
]
FavouritesOption = Annotated[bool, typer.Option("--favourites", help="Only favourites.")]
AboutOption = Annotated[
    str | None,
    typer.Option(
        "--about", metavar="MM", help="Only models about this big, such as 40 or 40x20x5."
    ),
]


class Fold(StrEnum):
    none = "none"
    copies = "copies"
    sizes = "sizes"

    @property
    def chosen(self) -> "records.Fold":
        return cast("records.Fold", self.value)


FoldOption = Annotated[
    Fold, typer.Option("--fold", help="List only the first of copies, or also of a family's sizes.")
]


def make_filter(
    name: str, folder: Path | None, tag: str | None, favourites: bool, about: str | None, text: str
) -> "Filter":
    from shapesearch_gui.library.records import Filter

    try:
        size = (about or "").lower().removesuffix("mm").replace("\N{MULTIPLICATION SIGN}", "x")
        sides = tuple(float(side) for side in size.split("x")) if about else ()
    except ValueError:
        raise typer.BadParameter(
            "give a size such as 40 or 40x20x5.", param_hint="--about"
        ) from None
    return Filter(name=name, folder=folder, tag=tag, favourite=favourites, about=sides, text=text)


def ids_named(library: "Library", paths: list[Path]) -> list[int]:
    """The entries at these paths, or beneath them, each once."""
    from shapesearch_gui.library.records import Filter

    ids: list[int] = []
    for path in paths:
        if not len(found := library.ids(Filter(folder=path))):
            raise LibraryError(f"{path} is not in the library.")
        ids += found.tolist()
    return list(dict.fromkeys(ids))
