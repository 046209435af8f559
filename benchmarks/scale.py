"""Search, listing and rescan times in a large library.

    python benchmarks/scale.py MODELS SCRATCH 10000 100000
    python benchmarks/scale.py MODELS SCRATCH 1000000 --catalogue-only

The models under MODELS are indexed for real. The large libraries are made up from them: each
embedding is a blend of three real ones plus noise, and each of the first 20,000 entries has an
empty file, which is all that an unchanged rescan looks at. They stay in SCRATCH for the next run.
Prints one JSON line for each size; times are in milliseconds.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from shapesearch_gui.library import builds, contents, paths, ranking, setups
from shapesearch_gui.library.catalogue import integers, put_setting, setting
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Filter
from shapesearch_gui.progress import Progress

FILES = 20_000
QUERIES = 100
WORDS = ("bracket", "gear", "chair", "vase", "bolt", "tree", "car", "hinge", "lid", "knob")
FILTERS = {
    "a tenth by name": Filter(name="gear"),
    "a hundredth by tag": Filter(tag="rare"),
    "a few by name": Filter(name="gear 777"),
    "by size": Filter(about=(60, 40)),
}


def make_up(real: Library, library: Library, size: int, vectors: bool) -> None:
    with real.catalogue.read() as db:
        stored, spaces = setting(db, "setups"), setups.stored(db).current.spaces
        found, seeds = contents.embeddings(db, integers(db, "SELECT id FROM contents"), spaces)
        rows = db.execute("SELECT signature FROM contents").fetchall()
    signatures = np.array([np.frombuffer(row[0], contents.FLOAT) for row in rows])
    random, root = np.random.default_rng(0), library.folder.resolve() / "models"
    with library.catalogue.write() as db:
        db.execute("PRAGMA cache_size = -1000000")
        put_setting(db, "setups", stored)
        db.execute("INSERT INTO folders (path) VALUES (?)", (paths.encode(root / "here"),))
        db.execute("INSERT INTO folders (path) VALUES (?)", (paths.encode(root / "away"),))
        for start in range(1, size + 1, 1000):
            ids = range(start, min(start + 1000, size + 1))
            parents = random.integers(len(found), size=(len(ids), 3))
            shares = random.dirichlet((6, 2, 1), len(ids))
            blends = np.einsum("np,npd->nd", shares, signatures[parents]).astype(contents.FLOAT)
            sides = random.lognormal(3.5, 1, (len(ids), 3)).tolist()
            db.executemany(
                "INSERT INTO contents VALUES (?, ?, 'mesh', 1, 1, 1, ?, ?, ?, 'mm', ?, ?, NULL, 0)",
                [
                    (i, random.bytes(32).hex(), *xyz, float(blend[0]), blend.tobytes())
                    for i, xyz, blend in zip(ids, sides, blends, strict=True)
                ],
            )
            db.executemany(
                "INSERT INTO entries VALUES (?1, ?, ?1, ?, ?, ?, ?, ?, ?, 0, 0, 0, NULL)",
                [entry_row(root, i, random) for i in ids],
            )
            db.executemany("INSERT INTO tags VALUES (?, 'rare')", [(i,) for i in ids[::100]])
            db.executemany("INSERT INTO thumbnails VALUES (?, 'auto', x'')", [(i,) for i in ids])
            for method, space in spaces.items() if vectors else ():
                made = np.einsum("np,npd->nd", shares, seeds[method][parents])
                made += 0.3 * seeds[method].std(0) * random.normal(size=made.shape)
                made = (made / np.linalg.norm(made, axis=1, keepdims=True)).astype(contents.FLOAT)
                new = [(i, space, vector.tobytes()) for i, vector in zip(ids, made, strict=True)]
                db.executemany("INSERT INTO embeddings VALUES (?, ?, ?)", new)


def entry_row(root: Path, number: int, random: np.random.Generator) -> tuple[object, ...]:
    size, faces, word, serial = random.integers(1, (10**8, 10**6, 1000, 10**6)).tolist()
    name = f"{WORDS[word % len(WORDS)]} {serial}-{number}.stl"
    path = f"{root}/{'here' if number <= FILES else 'away'}/{number // 5000}/{number // 20}/{name}"
    stamp = ""
    if number <= FILES:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).touch()
        stamp = paths.stamp_now(Path(path))
    return number, paths.encode(path), stamp, name, paths.sort_name(name), size, serial, faces


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return round(1000 * (time.perf_counter() - start), 1)


def listing_times(library: Library) -> dict[str, object]:
    page = library.ids()[-60:]
    return {
        "open": timed(lambda: Library(library.folder).close()),
        "first page": timed(library.entries, limit=60),
        "60 tiles": timed(library.entries_by_id, page),
        "status and folders": timed(lambda: (library.status(), library.folders(), library.tags())),
        "all ids by name": timed(library.ids),
        "all ids by faces": timed(library.ids, sort="faces"),
        "ids of a tenth by date": timed(library.ids, Filter(name="gear"), "date"),
        "ids of a folder": timed(library.ids, Filter(folder=library.folders()[0].path)),
        "ids": {name: timed(library.ids, where) for name, where in FILTERS.items()},
    }


def search_times(library: Library) -> dict[str, object]:
    chosen = np.random.default_rng(1).choice(library.ids(), QUERIES, replace=False)
    queries = library.entries_by_id(chosen)
    library.search(queries[0])

    def slow(count: int, where: Filter) -> float:
        times = [timed(library.search, query, where=where) for query in queries[:count]]
        return round(float(np.percentile(times, 95)), 1)

    command = [sys.executable, "-m", "shapesearch_gui", "search", "--library", library.folder]
    on_disk = library.entries_by_id([1])[0].path
    figures = {
        "search p95": slow(QUERIES, Filter()),
        "filtered search p95": {name: slow(20, where) for name, where in FILTERS.items()},
        "search command": timed(subprocess.check_output, [*command, on_disk]),
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    return {**figures, "recall@20": recall(library, [query.content for query in queries])}


def recall(library: Library, queries: list[int]) -> float:
    """The share of the 20 truly nearest that are among the candidates that search re-ranks."""
    with library.catalogue.read() as db:
        setup = setups.stored(db).current
        space = builds.fit_space(db, setup, library.weights())
        asked = contents.embeddings(db, np.array(queries), setup.spaces)[1]
        asked = space.project(asked, "combined")
        ids = integers(db, "SELECT id FROM contents ORDER BY id")
        pages = contents.pages(db, ids, setup.spaces)
        similar = np.hstack([asked @ space.project(page, "combined").T for _, page in pages])
    shares = []
    for query, row in zip(queries, similar, strict=True):
        exact = set(ids[np.argpartition(-row, 21)[:21]].tolist()) - {query}
        found = {content for content, _ in library.neighbours(query, ranking.SHORTLIST)[:20]}
        shares.append(len(exact & found) / 20)
    return round(float(np.mean(shares)), 4)


def measure(real: Library, folder: Path, size: int, vectors: bool) -> dict[str, object]:
    figures: dict[str, object] = {"entries": size}
    with Library(folder) as library:
        if not library.count():
            make_up(real, library, size, vectors)
    with Library(folder) as library:
        figures |= listing_times(library)
        if vectors:
            with library.catalogue.read() as db:
                setup = setups.stored(db).current
                due = builds.is_due(library.catalogue, db, setup)
            if due:
                job = (library.catalogue, library.engine.workers, setup, Progress())
                figures["Annoy build"] = timed(builds.make, *job)
            figures |= search_times(library)
            rescan = timed(library.index, folder / "models/here")
            figures["rescanned files a second"] = round(1000 * min(size, FILES) / rescan)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--weights")
    parser.add_argument("--catalogue-only", action="store_true", help="no embeddings, no search")
    arguments = parser.parse_args()
    vectors = not arguments.catalogue_only
    with Library(arguments.scratch / "real") as real:
        if not real.count():
            real.index(arguments.models, weights=arguments.weights)
        for size in arguments.sizes:
            folder = arguments.scratch / (str(size) if vectors else f"{size}-catalogue")
            print(json.dumps(measure(real, folder, size, vectors)), flush=True)


if __name__ == "__main__":
    main()
