"""shapesearch info"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shapesearch_gui.cli.options import JsonOption
from shapesearch_gui.cli.output import complain, print_json, print_table
from shapesearch_gui.errors import ReadError

if TYPE_CHECKING:
    from shapesearch_gui.geometry.shape import Shape

Facts = dict[str, Any]
_SIZE_HEADS = ("Area", "Volume", "Extents", "Sides")


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Models or archives.")],
    parts: Annotated[bool, typer.Option("--parts", help="Also list each model's parts.")] = False,
    pose: Annotated[bool, typer.Option("--pose", help="Also say which way is up.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure models: kind, counts, area, volume and size. Fails if any cannot be read."""
    read: list[Facts] = []
    task = partial(measure_parts if parts else measure, pose=pose)
    failed = report(files, task, read.append, as_json)
    rows = [_row(facts) for facts in read]
    part_rows = [_part_row(one["path"], part) for one in read for part in one.get("parts", ())]
    if rows:
        heads = ("Model", "Kind", "Vertices", "Faces", *_SIZE_HEADS, "Unit")
        print_table((*heads, "Up") if pose else heads, rows)
    if part_rows:
        print()
        print_table(("Model", "Part", "Count", *_SIZE_HEADS, "Plates"), part_rows)
    if failed:
        raise typer.Exit(1)


def measure(path: Path, pose: bool = False) -> Facts:
    """Runs in a worker process, so that a reader's crash or chatter stays there."""
    from shapesearch_gui.geometry.readers import load

    return _whole(load(path), pose)


def measure_parts(path: Path, pose: bool = False) -> Facts:
    from shapesearch_gui.geometry.readers import load_model
    from shapesearch_gui.geometry.separation import clear_bodies

    model, parts = load_model(path), []
    undivided = sum(part.count for part in model.parts) == 1
    for part in (undivided and clear_bodies(model)) or model.parts:
        parts.append({"name": part.name, "count": part.count, **_size(part.shape)})
        if plates := {place.plate for place in part.placements if place.plate is not None}:
            parts[-1]["plates"] = [model.plates[plate] for plate in sorted(plates)]
    return {**_whole(model.shape, pose), "parts": parts}


def _whole(shape: "Shape", pose: bool) -> Facts:
    from shapesearch_gui.geometry.pose import find_pose

    up = {"up": (find_pose(shape).rotation[2].round(9) + 0.0).tolist()} if pose else {}
    counts = {"kind": shape.kind, "vertices": len(shape.vertices), "faces": len(shape.faces)}
    return {**counts, **_size(shape), "unit": shape.unit, **up}


def _size(shape: "Shape") -> Facts:
    from shapesearch_gui.geometry.sides import sides
    from shapesearch_gui.geometry.volume import volume

    lengths = {"extents": shape.extents.tolist(), "sides": list(sides(shape))}
    return {"area": shape.area, "volume": volume(shape), **lengths}


def models_in(path: Path) -> list[Path]:
    """The file itself, or an archive's models. If it has only unreadable ones, then those."""
    from shapesearch_gui.geometry.readers import sources, unreadable

    if not sources.is_archive(path.name):
        return [path]
    if not (members := sources.members(path)):
        raise ReadError("The archive holds no models.")
    paths = [member.path for member in members]
    return [path for path in paths if not unreadable.kind_of(path.name)] or paths


def report(
    files: list[Path], task: Callable[[Path], Facts], show: Callable[[Facts], object], as_json: bool
) -> bool:
    """Show what `task` finds in each model, print each failure, and say whether there was any."""
    failed = False
    for facts in _answers(files, task):
        failed |= "error" in facts
        if as_json:
            print_json(facts)
        elif "error" in facts:
            complain(f"{facts['path']}: {facts['error']}")
        else:
            show(facts)
    return failed


def _answers(files: list[Path], task: Callable[[Path], Facts]) -> Iterator[Facts]:
    from shapesearch_gui.processes.workers import Workers

    with Workers() as workers:
        for file in files:
            try:
                models = workers.call(models_in, file)
            except ReadError as error:
                yield {"path": file, "error": str(error)}
                continue
            for path in models:
                try:
                    yield {"path": path, **workers.call(task, path)}
                except ReadError as error:
                    yield {"path": path, "error": str(error)}


def _row(facts: Facts) -> tuple[object, ...]:
    counts = f"{facts['vertices']:,}", f"{facts['faces']:,}"
    up = [", ".join(f"{value:z.2f}" for value in facts["up"])] if "up" in facts else []
    return facts["path"], facts["kind"], *counts, *_size_cells(facts), facts["unit"], *up


def _part_row(path: Path, part: Facts) -> tuple[object, ...]:
    plates = ", ".join(part.get("plates", ()))
    return path.name, part["name"], f"{part['count']:,}", *_size_cells(part), plates


def _size_cells(facts: Facts) -> list[str | None]:
    amounts = [f"{facts[key]:,.6g}" if facts[key] else None for key in ("area", "volume")]
    return amounts + [" x ".join(f"{n:.6g}" for n in facts[key]) for key in ("extents", "sides")]
