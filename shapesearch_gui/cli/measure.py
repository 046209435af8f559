"""`shapesearch measure`"""

import math
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.info import Facts, report
from shapesearch_gui.cli.options import JsonOption
from shapesearch_gui.cli.output import print_line, print_table

Plane = tuple[str, float | None]  # an axis of the file, and a place on it or None for the middle


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Models or archives.")],
    sections: Annotated[
        list[str] | None,
        typer.Option(
            "--section",
            metavar="AXIS[=PLACE]",
            help="Also give the area that a plane cuts, such as z=12.5, or z for the middle.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the bores and shafts of models, with their diameters. Fails if any cannot be read."""
    planes = [_plane(text) for text in sections or ()]
    if report(files, partial(measure, planes=planes), _print, as_json):
        raise typer.Exit(1)


def measure(path: Path, planes: list[Plane]) -> Facts:
    """Runs in a worker process."""
    import numpy as np

    from shapesearch_gui.errors import ReadError
    from shapesearch_gui.geometry.measuring.cylinders import find_cylinders
    from shapesearch_gui.geometry.measuring.sections import section
    from shapesearch_gui.geometry.readers import load

    shape, cuts = load(path), []
    if shape.kind != "mesh":
        raise ReadError("This is a point cloud. Bores and sections need a mesh.")
    for name, place in planes:
        axis = "xyz".index(name)
        at = shape.vertices[:, axis].min() + shape.extents[axis] / 2 if place is None else place
        cut = section(shape, np.eye(3)[axis], at)
        cuts.append({"axis": name, "at": float(at), "area": cut.area, "closed": cut.closed})
    cylinders = [
        {"kind": one.kind, "diameter": one.diameter, "length": one.length, "sweep": one.sweep}
        | {"centre": one.centre.tolist(), "axis": one.axis.tolist()}
        for one in find_cylinders(shape)
    ]
    return {"unit": shape.unit, "cylinders": cylinders, "sections": cuts}


def _plane(text: str) -> Plane:
    axis, equals, place = text.lower().replace(" ", "").partition("=")
    try:
        at = float(place) if equals else None
    except ValueError:
        at = math.nan
    if axis not in ("x", "y", "z") or not math.isfinite(at or 0):
        raise typer.BadParameter(f"{text!r} is not like z or z=12.5.", param_hint="--section")
    return axis, at


def _print(facts: Facts) -> None:
    print_line(f"{facts['path']} ({facts['unit'] or 'no unit'})")
    rows = [
        (
            one["kind"],
            *(f"{n:.4g}" if n < 1000 else f"{n:.0f}" for n in (one["diameter"], one["length"])),
            f"{one['sweep']:.0f}",
            ", ".join(f"{round(value, 3):z.6g}" for value in one["centre"]),
            ", ".join(f"{round(value, 3):zg}" for value in one["axis"]),
        )
        for one in facts["cylinders"]
    ]
    if rows:
        print_table(("Kind", "Diameter", "Length", "Degrees", "Centre", "Axis"), rows)
    else:
        print_line("No bores or shafts.")
    for cut in facts["sections"]:
        note = "" if cut["closed"] else ", without the outlines that do not close"
        print_line(f"Section at {cut['axis']} = {cut['at']:z.6g}: area {cut['area']:,.6g}{note}")
    print_line()
