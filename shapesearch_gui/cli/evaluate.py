"""shapesearch evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.options import DeviceOption, JsonOption, WeightsOption, check_trainable
from shapesearch_gui.cli.output import print_json, print_line, print_table, progress_bar
from shapesearch_gui.errors import WeightsError


def command(
    dataset: Annotated[Path, typer.Argument(help="A folder with a subfolder for each class.")],
    weights: WeightsOption = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", callback=check_trainable, help="Report only this one. Default: all."
        ),
    ] = None,
    up: Annotated[
        str, typer.Option(metavar="AXIS", help="auto, or the models' up axis, such as +z.")
    ] = "auto",
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Score weights on the test folders, or else on the models that they were not trained on."""
    from shapesearch_gui.descriptors.registry import named
    from shapesearch_gui.training.evaluation import evaluate

    with progress_bar() as progress:
        results = evaluate(dataset, weights or "default", up=up, device=device, progress=progress)
    if method and method not in results:
        raise WeightsError(f"These weights have no {named(method).title} that can be used here.")
    chosen = [results[method]] if method else list(results.values())
    if as_json:
        for result in chosen:
            more = {"precision_recall": result.retrieval.curve(), "classes": result.per_class()}
            print_json({**result.summary(), **more})
    else:
        print_table(list(chosen[0].summary()), [list(r.summary().values()) for r in chosen])
        print_line()
        print_line("Precision at each recall")
        curves = [dict(result.retrieval.curve()[1::2]) for result in chosen]
        rows = [[r.method, *curve.values()] for r, curve in zip(chosen, curves, strict=True)]
        print_table(["method", *map(str, curves[0])], rows)
