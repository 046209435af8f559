"""Hits as CSV, and embeddings as NumPy arrays."""

import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from shapesearch_gui.library import paths
from shapesearch_gui.library.records import Filter, Results
from shapesearch_gui.library.store import contents, listing, setups
from shapesearch_gui.library.store.database import Connection
from shapesearch_gui.writing import NPZ, FileKind, replacing

_PAGE = 2000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table that spreadsheets open rightly, and in which no text can run as a formula."""
    start = ",".join(header[:2]).encode("utf-8-sig")
    kind = FileKind("a CSV table", lambda head: head.startswith(start), ".csv")
    with (
        replacing(file, kind) as draft,
        draft.open("w", encoding="utf-8-sig", newline="") as stream,
    ):
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows([_cell(value) for value in row] for row in rows)


def hits_csv(answers: Iterable[Results], file: Path) -> None:
    model = ("name", "path", "faces", "x", "y", "z", "unit", "tags")
    header = ("query", "rank", "score", *model, "relation", "part", "part count", "fits")
    write_csv(file, header, (row for results in answers for row in _hit_rows(results)))


def embeddings_npz(db: Connection, where: Filter, file: Path) -> int:
    """Written a page at a time, since a million models' come to gigabytes."""
    setup = setups.stored(db).current
    spaces, rows = setup.spaces, listing.embedded(db, where, setup)
    wanted = np.array([content for content, _ in rows], np.int64)
    names = [os.fsdecode(path) for _, path in rows]
    text = f"U{max(map(len, names), default=1)}"
    with replacing(file, NPZ) as draft, ZipFile(draft, "w") as archive:
        pages = (np.array(names[at : at + _PAGE], text) for at in range(0, len(names) or 1, _PAGE))
        _add_array(archive, "paths", len(names), pages)
        for method, space in spaces.items() if rows else ():
            found = contents.pages(db, wanted, {method: space})
            _add_array(archive, method, len(names), (page[method] for _, page in found))
    return len(names)


def _add_array(archive: ZipFile, name: str, rows: int, pages: Iterator[np.ndarray]) -> None:
    first = next(pages)
    header = npy.header_data_from_array_1_0(first) | {"shape": (rows, *first.shape[1:])}
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, header)
        for page in chain([first], pages):
            member.write(page.tobytes())


def _hit_rows(results: Results) -> Iterator[tuple[object, ...]]:
    one_file = results.query and results.title == paths.shown(results.query.name)
    query = results.query if one_file else results.title
    for rank, hit in enumerate(results.hits, 1):
        entry = hit.entry
        sides = (float(f"{side:.6g}") for side in entry.extents)
        about = (entry.name, entry.path, entry.faces, *sides, entry.unit, "; ".join(entry.tags))
        part = (hit.part.name, hit.part.count) if hit.part else (None, None)
        relation, fits = hit.match and hit.match.relation, hit.fit and round(hit.fit.share, 3)
        yield query, rank, round(hit.score, 4), *about, relation, *part, fits


def _cell(value: object) -> object:
    if isinstance(value, str | Path):
        text = paths.shown(value)
        return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
    return value
