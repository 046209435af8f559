"""shapesearch info"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from shapesearch_gui.cli.options import JsonOption
from shapesearch_gui.cli.output import complain, print_json, print_table
from shapesearch_gui.errors import ReadError

Facts = dict[str, Any]


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Models or ZIP files.")],
    as_json: JsonOption = False,
) -> None:
    """Measure models: kind, counts, area and size. Fails if any cannot be read."""
    rows, failed = [], False
    for facts in _answers(files):
        failed |= "error" in facts
        if as_json:
            print_json(facts)
        elif "error" in facts:
            complain(f"{facts['path']}: {facts['error']}")
        else:
            rows.append(_row(facts))
    if rows:
        print_table(("Model", "Kind", "Vertices", "Faces", "Area", "Extents", "Unit"), rows)
    if failed:
        raise typer.Exit(1)


def measure(path: Path) -> Facts:
    """Runs in a worker process, so that a reader's crash or chatter stays there."""
    from shapesearch_gui.geometry.readers import load

    shape = load(path)
    counts = {"kind": shape.kind, "vertices": len(shape.vertices), "faces": len(shape.faces)}
    return {**counts, "area": shape.area, "extents": shape.extents.tolist(), "unit": shape.unit}


def models_in(path: Path) -> list[Path]:
    """The file itself, or for a ZIP the models inside."""
    from shapesearch_gui.geometry.readers import sources

    if path.suffix.lower() != ".zip":
        return [path]
    if not (members := sources.members(path)):
        raise ReadError("The archive holds no models.")
    return [member.path for member in members]


def _answers(files: list[Path]) -> Iterator[Facts]:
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
                    yield {"path": path, **workers.call(measure, path)}
                except ReadError as error:
                    yield {"path": path, "error": str(error)}


def _row(facts: Facts) -> tuple[object, ...]:
    area = f"{facts['area']:,.6g}" if facts["faces"] else None
    extents = " x ".join(f"{side:.6g}" for side in facts["extents"])
    counts = f"{facts['vertices']:,}", f"{facts['faces']:,}"
    return facts["path"], facts["kind"], *counts, area, extents, facts["unit"]
