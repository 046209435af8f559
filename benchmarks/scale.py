"""Search, listing and rescan times in a large library.

    python benchmarks/scale.py MODELS SCRATCH 1000 10000 100000 1000000

The models under MODELS are indexed for real, and the large libraries are made up from them: see
scale_library.py. They stay in SCRATCH for the next run; a million entries take 19 GB.
Prints one JSON line for each size and part; times are in milliseconds. Needs Linux or macOS.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
from scale_library import FILES, WORDS, make_up

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Filter, Query
from shapesearch_gui.library.search import index_files
from shapesearch_gui.library.store import contents, filters, setups
from shapesearch_gui.progress import Progress

Figures = dict[str, object]
QUERIES = 100
FILTERED = 25  # of them are also asked with each filter
FIRST_PAGE = 300
ADDED = 20
ROUND_TRIP = 0.002  # seconds, to a made-up network share
# A child's peak memory starts at its parent's, so a small process stands between.
_RUNNER = """
import resource, subprocess as s, sys, time
start = time.perf_counter()
s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cases(library: Library) -> dict[str, Filter]:
    return {
        "all": Filter(),
        "the largest folder": Filter(folder=max(library.folders(), key=lambda f: f.models).path),
        "a fifth, of like shapes": Filter(tag="alike"),
        "a tenth by name": Filter(name="gear"),
        "a twentieth by size": Filter(about=(60, 40)),
        "a hundredth by tag": Filter(tag="rare"),
        "a few by name": Filter(name="gear 777"),
        "a fifth, by two letters": Filter(name="ge"),
        "none, by two letters": Filter(name="zq"),
    }


def timed(work: Callable[..., object], *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return round(1000 * (time.perf_counter() - start), 1)


def command(*arguments: object) -> tuple[float, int]:
    """The time of a whole run of the program, and the peak MB of its largest process."""
    line = [sys.executable, "-c", _RUNNER, sys.executable, "-m", "shapesearch_gui"]
    seconds, peak = subprocess.check_output([*line, *map(str, arguments)]).split()
    return round(1000 * float(seconds)), int(peak) >> (20 if sys.platform == "darwin" else 10)


def listing(library: Library) -> Figures:
    """In the window's order: the first page, and then the whole list, which later filters reuse."""
    wheres = cases(library)
    return {
        "open": timed(lambda: Library(library.folder).close()),
        "status, folders, tags": timed(
            lambda: (library.status(), library.folders(), library.tags())
        ),
        "first page, afresh": {
            n: timed(library.ids, w, limit=FIRST_PAGE) for n, w in wheres.items()
        },
        "whole list": {name: timed(library.ids, where) for name, where in wheres.items()},
        "first page": {n: timed(library.ids, w, limit=FIRST_PAGE) for n, w in wheres.items()},
    }


def search(library: Library) -> Figures:
    """The filters take turns, so that no search gains from the one before."""
    queries = library.entries_by_id(chosen(library))
    for other in library.entries_by_id(chosen(library, seed=2)):  # brings the index into memory
        library.search(other)
    times = {"all": [timed(library.search, query) for query in queries]}
    wheres = {name: where for name, where in cases(library).items() if name != "all"}
    for query in queries[:FILTERED]:
        for name, where in wheres.items():
            times.setdefault(name, []).append(timed(library.search, query, where=where))
    return {"p95": {name: round(float(np.percentile(t, 95)), 1) for name, t in times.items()}}


def words(library: Library) -> Figures:
    """Search by words, by a JPEG of 12 megapixels, and by words beside a model."""
    from PIL import Image

    library.warm_up()
    texts = [f"a {adjective} {word}" for adjective in ("small", "round") for word in WORDS]
    models, photos = library.entries_by_id(chosen(library)[: len(texts)]), []
    for model in models:
        thumbnail = Image.open(io.BytesIO(library.thumbnail(model))).convert("RGB")
        photos.append(library.folder / f"photo{model.id}.jpg")
        thumbnail.resize((4000, 3000)).save(photos[-1], quality=92)
    queries = {
        "words": [Query(words=text) for text in texts],
        "a photo": photos,
        "a model and words": [
            Query((m,), words=t + "s") for m, t in zip(models, texts, strict=True)
        ],
    }
    times = {name: [timed(library.search, q) for q in some] for name, some in queries.items()}
    times["words, a tenth by name"] = [
        timed(library.search, Query(words=f"{text} part"), where=Filter(name=text.split()[-1]))
        for text in texts
    ]
    return {
        "median": {name: round(float(np.median(t)), 1) for name, t in times.items()},
        "slowest": {name: max(t) for name, t in times.items()},
        "search --words": command("search", "--words", "a sword", "--library", library.folder)[0],
    }


def recall(library: Library) -> Figures:
    """The share of the 20 truly nearest that are among the candidates that search re-ranks.

    A made-up entry has its content's id. `k` is large enough for the hits to be all candidates.
    """
    queries, wheres = chosen(library), cases(library)
    with library.database.read() as db:
        setup, weights = setups.stored(db).current, library.weights()
        space = ranking.Space.fit(weights, index_files.sample(db, setup, weights))
        asked = space.project(contents.embeddings(db, queries, setup.spaces)[1], "combined")
        allowed = {name: filters.contents(db, where) for name, where in wheres.items()}
        similar = np.empty((len(queries), allowed["all"][-1] + 1), np.float32)
        for found, page in contents.pages(db, allowed["all"], setup.spaces):
            similar[:, found] = asked @ space.project(page, "combined").T
    shares: dict[str, list[float]] = {}
    for entry, row in zip(library.entries_by_id(queries), similar, strict=True):
        for name, where in wheres.items():
            others = allowed[name][allowed[name] != entry.content]
            if len(others) > 20 and (name == "all" or len(shares["all"]) <= FILTERED):
                exact = others[np.argpartition(-row[others], 20)[:20]]
                hits = library.search(entry, ranking.SHORTLIST, where=where).hits
                found = np.isin(exact, [hit.entry.content for hit in hits])
                shares.setdefault(name, []).append(found.mean())
    return {"recall@20": {name: round(float(np.mean(s)), 4) for name, s in shares.items()}}


def commands(library: Library) -> Figures:
    """Each is a new process."""
    import trimesh

    here, there = library.folder / "models/here", ("--library", library.folder)
    files, built = min(library.count(), FILES), os.listdir(library.folder / "annoy")  # noqa: PTH208
    (new := library.folder / "models/new").mkdir(exist_ok=True)
    for number, sides in enumerate(np.random.default_rng().uniform(1, 9, (ADDED, 3))):
        trimesh.creation.box(sides).export(new / f"{number}.stl")
    peak = command("index", here, new, *there)[1]
    library.remove_folder(new)
    shutil.rmtree(new)
    return {
        f"a rescan that adds {ADDED}, peak MB": peak,
        "index rebuilt": built != os.listdir(library.folder / "annoy"),  # noqa: PTH208
        "rescanned files a second": round(1000 * files / command("index", here, *there)[0]),
        "rescan of 20 files": command("index", here / "0/1", *there)[0],
        "search": command("search", library.entries_by_id([1])[0].path, *there)[0],
        "--help": command("--help")[0],
    }


def share(library: Library) -> Figures:
    """An unchanged rescan in which each folder's status and listing take a round trip."""

    def delayed(call: Callable[..., object]) -> Callable[..., object]:
        def late(path: object, **options: object) -> object:
            time.sleep(ROUND_TRIP * isinstance(path, str) * ("/models/here" in str(path)))
            return call(path, **options)

        return late

    with mock.patch.multiple(os, stat=delayed(os.stat), scandir=delayed(os.scandir)):
        took = timed(library.index, library.folder / "models/here")
    return {"rescanned files a second": round(1000 * min(library.count(), FILES) / took)}


def chosen(library: Library, seed: int = 1) -> np.ndarray:
    return np.random.default_rng(seed).choice(library.count(), QUERIES, replace=False) + 1


def prepare(real: Library, folder: Path, size: int) -> Figures:
    with Library(folder) as library:
        if not library.count():
            make_up(real, library, size)
        with library.database.read() as db:
            setup = setups.stored(db).current
            if not index_files.is_due(library.database, db, setup):
                return {}
        job = (library.database, library.engine.workers, setup, Progress())
        return {"building the index": timed(index_files.make, *job)}


def main() -> None:
    parts = {part.__name__: part for part in (commands, share, listing, search, words, recall)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--weights")
    parser.add_argument("--parts", nargs="*", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with Library(arguments.scratch / "real") as real:
        if not real.count():
            real.index(arguments.models, weights=arguments.weights)
        for size in arguments.sizes:
            folder = arguments.scratch / str(size)
            if figures := prepare(real, folder, size):
                print(json.dumps({"entries": size, **figures}), flush=True)
            for part in arguments.parts:
                with Library(folder) as library:
                    print(json.dumps({"entries": size, **parts[part](library)}), flush=True)


if __name__ == "__main__":
    main()
