"""shapesearch train"""

import json
import os
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shapesearch_gui.cli.options import DeviceOption, JsonOption, check_trainable
from shapesearch_gui.cli.output import print_json, print_line, progress_bar

if TYPE_CHECKING:
    from shapesearch_gui.training.workspace import Epoch


class RecipeName(StrEnum):
    FAST = "fast"
    LONG = "long"
    CLOUDS = "clouds"
    PAPER = "paper"


def command(
    dataset: Annotated[
        Path, typer.Argument(help="A folder with a subfolder for each class, or a JSON list.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the weights.")],
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME", callback=check_trainable, help="combined, or one network, such as dlan."
        ),
    ] = "combined",
    recipe: Annotated[
        RecipeName,
        typer.Option(help="fast, long (for longer), clouds (point clouds) or paper (full size)."),
    ] = RecipeName.FAST,
    init: Annotated[
        str | None,
        typer.Option(
            metavar="WEIGHTS",
            help="Starting weights, or none. Default: the bundled ones; none for paper.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed repeats a run.")] = 0,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the unfinished run in --out.")
    ] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change a setting, such as dlan_whole.epochs=60."
        ),
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the models' features here for other runs."),
    ] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train DLAN and GVCNN on labelled models. Test folders are never read."""
    # Threads that spin while they wait make torch many times slower beside any other work.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    from shapesearch_gui.descriptors.registry import named
    from shapesearch_gui.training.run import train

    def report(epoch: "Epoch") -> None:
        if as_json:
            print_json(asdict(epoch))
        elif epoch.loss is not None:
            print_line(
                f"{named(epoch.method).title:5} {epoch.stage:6} "
                f"{epoch.epoch:3}/{epoch.epochs:<3}  "
                f"loss {epoch.loss:6.3f}  validation mAP {epoch.map:5.1f}"
            )

    with progress_bar() as progress:
        weights = train(
            dataset,
            out,
            method=method,
            recipe=recipe.value,
            init=init,
            seed=seed,
            resume=resume,
            settings=dict(map(_setting, settings or ())),
            device=device,
            cache=cache,
            progress=progress,
            on_epoch=report,
        )
    if as_json:
        print_json({"weights": weights.folder})
    else:
        print_line(f"The weights are in {weights.folder}. Give that folder to index --weights.")


def _setting(text: str) -> tuple[str, Any]:
    """A value is JSON, or else a bare word."""
    name, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"write NAME=VALUE, not {text!r}.", param_hint="--set")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value
