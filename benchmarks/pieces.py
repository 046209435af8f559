"""Search with a piece: how often its source comes first, how long it takes, and what it stores.

    python benchmarks/pieces.py LIBRARY --queries 50 [--kinds scan table] [--made-up 100000]

LIBRARY has been indexed, and is copied. `piece_queries.py` describes the kinds. A model with the
source's area and sides counts as the source. Seconds are those of a call on an open library, and
processor seconds include its worker. Needs Linux.

`--made-up` fills the copy up to that many models. Each has the features of a real one that is no
query's source, stretched by up to a tenth along each axis, and has no file.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh
from piece_queries import KINDS

from shapesearch_gui import Containing, Library, load
from shapesearch_gui.geometry.pieces.layout import RECORD, Features
from shapesearch_gui.library.pieces.preparation import take_stock
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store.piece_features import Described, FeatureCache

_PAGE = 5000


def processor_seconds() -> float:
    """Of this process and of its children, living or not."""
    own = os.times()
    children = [
        child
        for file in Path("/proc/self/task").glob("*/children")
        for child in file.read_text().split()
    ]
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in children]
    return sum(own[:4]) + sum(int(row[11]) + int(row[12]) for row in fields) / os.sysconf(
        "SC_CLK_TCK"
    )


def make_up(library: Library, size: int, sources: list[Entry]) -> None:
    cache, random = FeatureCache.of(library.database), np.random.default_rng(0)
    shapes = take_stock(library.database, cache).shapes
    spared = np.isin(shapes["content"], [entry.content for entry in sources])
    shapes = shapes[(shapes["part"] == 0) & ~spared]
    real = cache.records(shapes["id"], RECORD)
    for start in range(library.count(), size, _PAGE):
        parents = random.integers(len(shapes), size=min(_PAGE, size - start))
        records, made = real[parents], []
        records["sides"] *= random.uniform(0.9, 1.1, (len(parents), 3))
        with library.database.write() as db:
            for shape, record in zip(shapes[parents].tolist(), records, strict=True):
                digest, (_, parent, _, rung, span) = random.bytes(32).hex(), shape
                content = _copy_row(db, "contents", "id", parent, hash=digest)
                path = os.fsencode(library.folder / f"{digest}.stl")
                _copy_row(db, "entries", "content", parent, path=path, content=content, offline=1)
                made.append(Described(digest, 0, [Features(rung, 1.1 * span, record.tobytes())]))
        cache.add(made)


def _copy_row(db, table: str, key: str, value: int, **changes: object) -> int:
    found = db.execute(f"SELECT * FROM {table} WHERE {key} = ?", (value,))
    row = dict(zip([column[0] for column in found.description], found.fetchone(), strict=True))
    row |= {"id": None, **changes}
    return db.execute(
        f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", [*row.values()]
    ).lastrowid


def is_source(found: Entry, source: Entry) -> bool:
    one, other = ([entry.area, *sorted(entry.extents)] for entry in (found, source))
    return bool(np.allclose(one, other, rtol=1e-3))


def measure(library: Library, kind: str, sources: list[Entry], file: Path) -> None:
    random, rows = np.random.default_rng(1), []
    for source in sources:
        shape = load(source.path)
        KINDS[kind](trimesh.Trimesh(shape.vertices, shape.faces), random).export(file)
        start = time.perf_counter(), processor_seconds()
        results = library.search(Containing(file), 10)
        spent = time.perf_counter() - start[0], processor_seconds() - start[1]
        right = [is_source(hit.entry, source) for hit in results.hits]
        tied = [hit.score > results.hits[0].score - 0.01 for hit in results.hits]
        rows.append(
            (any(right[:1]), any(np.logical_and(right, tied)), any(right), results.plain, *spent)
        )
    first, tied, ten, plain, seconds, used = np.array(rows).T
    print(
        f"{kind}: first {first.mean():.0%}, first or tied {tied.mean():.0%}, "
        f"in ten {ten.mean():.0%}, too plain {plain.mean():.0%}; "
        f"median {np.median(seconds):.2f} s, "
        f"processor {np.median(used):.2f} s, at most {used[1:].max(initial=0):.2f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("library", type=Path)
    parser.add_argument("--queries", type=int, default=50)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--made-up", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(arguments.library, Path(scratch, "library"))
        with Library(copy) as library:
            start = processor_seconds()
            if count := library.prepare_pieces():
                cache, spent = FeatureCache.of(library.database), processor_seconds() - start
                shapes = len(take_stock(library.database, cache).shapes)
                print(
                    f"{count:,} files, {shapes:,} with their parts. For each of those, "
                    f"{cache.file.stat().st_size / shapes:,.0f} bytes, "
                    f"and {1000 * spent / shapes:.1f} processor ms with reading"
                )
            meshes = [entry for entry in library.entries() if entry.kind == "mesh"]
            chosen = np.random.default_rng(0).permutation(len(meshes))[: arguments.queries]
            sources = [meshes[i] for i in chosen]
            make_up(library, arguments.made_up, sources)
            for kind in arguments.kinds:
                measure(library, kind, sources, Path(scratch, "query.ply"))


if __name__ == "__main__":
    main()
