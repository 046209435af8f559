"""`shapesearch compare`"""

from pathlib import Path
from typing import Annotated

import typer

from shapesearch_gui.cli.options import JsonOption
from shapesearch_gui.cli.output import print_json, print_table


def command(
    reference: Annotated[Path, typer.Argument(metavar="A", help="The model to measure from.")],
    other: Annotated[Path, typer.Argument(metavar="B", help="The model to align with it.")],
    resize: Annotated[
        bool | None,
        typer.Option(
            "--match-sizes/--true-sizes",
            help="Scale B to fit A, or do not. By default only a change of units is undone.",
            show_default=False,
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Align B on A, say whether it is a copy or a revision, and measure how far they differ."""
    from shapesearch_gui.library.verification.alignment_tasks import compare_files
    from shapesearch_gui.processes.workers import Workers

    with Workers() as workers:
        found = workers.call(compare_files, reference, other, resize)
    if as_json:
        print_json(
            {
                "a": str(reference),
                "b": str(other),
                "relation": found.match.relation if found.match else None,
                "copy": bool(found.match and found.match.is_copy),
                "detail": found.match.detail if found.match else None,
                "places": found.match.places if found.match else None,
                "scale": found.match.scale if found.match else 1 / found.motion.scale,
                "mirrored": found.motion.mirrors,
                "largest": found.largest,
                "mean": found.mean,
                "size": found.size,
                "unit": found.unit,
                "transform": found.motion.matrix.tolist(),
            }
        )
        return
    unit = found.unit or "in the units of A"
    rows = [
        (name, f"{value:.4g} {unit} ({value / found.size:.2%} of its size)")
        for name, value in (("Largest deviation", found.largest), ("Mean deviation", found.mean))
    ]
    if found.resized:
        rows.append(("Measured with", f"B at {found.motion.scale:.4g} times its size"))
    print_table(("Relation", found.verdict), rows)
