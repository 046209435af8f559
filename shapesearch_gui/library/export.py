"""Hits as CSV, and embeddings as NumPy arrays."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from shapesearch_gui.library import contents, filters, paths, setups
from shapesearch_gui.library.catalogue import Connection
from shapesearch_gui.library.records import Filter, Results
from shapesearch_gui.writing import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table that spreadsheets open rightly, and in which no text can run as a formula."""
    with replacing(file) as draft, draft.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows([_cell(value) for value in row] for row in rows)


def hits_csv(answers: Iterable[Results], file: Path) -> None:
    header = ("query", "rank", "score", "name", "path", "faces", "x", "y", "z", "unit", "tags")
    write_csv(file, header, (row for results in answers for row in _hit_rows(results)))


def embeddings_npz(db: Connection, where: Filter, file: Path) -> int:
    spaces = setups.stored(db).current.spaces
    terms, values = filters.condition(db, where)
    rows = db.execute(
        f"SELECT content, path FROM entries WHERE {terms} ORDER BY path", values
    ).fetchall()
    wanted = np.array([content for content, _ in rows], np.int64)
    found, arrays = contents.embeddings(db, wanted, spaces) if rows else (wanted, {})
    kept = np.isin(wanted, found)
    names = [str(paths.decode(path)) for (_, path), keep in zip(rows, kept, strict=True) if keep]
    with replacing(file) as draft, draft.open("wb") as stream:
        np.savez(stream, paths=np.array(names, str), allow_pickle=False, **arrays)
    return len(names)


def _hit_rows(results: Results) -> Iterator[tuple[object, ...]]:
    for rank, hit in enumerate(results.hits, 1):
        entry = hit.entry
        sides = (float(f"{side:.6g}") for side in entry.extents)
        about = (entry.name, entry.path, entry.faces, *sides, entry.unit, "; ".join(entry.tags))
        yield results.query, rank, round(hit.score, 4), *about


def _cell(value: object) -> object:
    if isinstance(value, str | Path):
        text = paths.shown(value)
        return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
    return value
