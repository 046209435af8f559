"""The table that leads from each descriptor's cosine to a hit's score."""

from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
from shapesearch_gui.rendering.diagram import LINE, SMALL, TIMES, Box, Diagram, Rect, Text, signed

_HEADINGS = ("Descriptor", "Cosine", "Centred", f"{TIMES} Share", "= Adds")
_ROW = 15
_COLUMN = 58  # the width of a column of numbers
_STEPS = (
    "Centring takes off what the library's models have in common. "
    "Re-ranking favours a hit that shares the query's neighbours{}, or is nearly a copy."
)


def score_rows(score: ScoreBreakdown) -> list[tuple[str, ...]]:
    """The table's rows as text. A row of two cells has only a name and the last column."""
    rows: list[tuple[str, ...]] = [
        (p.title, *(format(value, "z.3f") for value in (p.cosine, p.centred, p.share, p.adds)))
        for p in score.parts
    ]
    totals = {
        "Class evidence": score.evidence,
        "Sum": score.similarity,
        "Score of a verified copy" if score.copy else "Score, after re-ranking": score.score,
    }
    return rows + [(name, format(v, "z.3f")) for name, v in totals.items() if v is not None]


def add_score(diagram: Diagram, rect: Rect, score: ScoreBreakdown, descriptor: str) -> None:
    """Add the table from the top of `rect` down, with the row of `descriptor` marked."""
    x, y, width, _ = rect
    own = next((row for row, p in enumerate(score.parts) if p.descriptor == descriptor), None)
    title = "From the descriptors to the hit's score"
    if own is not None and score.score is not None:
        part = score.parts[own]
        cosine, final = signed(part.cosine, ".2f"), f"{score.score:.2f}"
        title = f"From {part.title}'s cosine, {cosine}, to the hit's score, {final}"
    diagram.add(Text(Rect(x, y, width, LINE), title, bold=True))
    rows, column = score_rows(score), min(_COLUMN, width / 5.4)
    for row, (name, *cells) in enumerate([_HEADINGS, *rows], -1):
        top, last = y + LINE + (row + 1) * _ROW, row == len(rows) - 1
        colour = "muted" if row < 0 else "accent" if row == own else "text"
        left = x + width - len(cells) * column
        if row == 0 or name == "Sum":
            diagram.add(Box(Rect(x, top - 0.4, width, 0.8), "line"))
        diagram.add(Text(Rect(x, top, left - x, _ROW), name, colour, SMALL, last))
        for place, cell in enumerate(cells):
            at = Rect(left + place * column, top, column, _ROW)
            diagram.add(Text(at, cell, colour, SMALL, last, "right"))
    steps = _STEPS.format("" if score.evidence is None else " or class")
    diagram.paragraph(Rect(x, top + _ROW + 2, width, 0), steps)
