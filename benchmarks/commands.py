"""Each everyday feature, as a whole command and as a call on an open library.

    python benchmarks/commands.py LIBRARY --faces 10000

LIBRARY has been indexed, or made up by scale.py. The query is a new ring of that many faces. A call
is timed with its networks and workers loaded. Needs Linux or macOS.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import trimesh
from scale import command, timed

from shapesearch_gui import Filter, Library, load

Feature = tuple[tuple[object, ...], Callable[[], object] | None]
TAG = "benchmark"


def features(library: Library, scratch: Path, faces: int) -> dict[str, Feature]:
    ring, across = scratch / "ring.stl", round((faces / 4) ** 0.5)
    trimesh.creation.torus(10, 3, 2 * across, across).export(ring)
    trimesh.creation.capsule(10, 3).export(other := scratch / "capsule.stl")
    load(other)
    (entry,) = library.entries(limit=1)
    there, folder, out = ("--library", library.folder), entry.path.parent, scratch / "all.npz"
    return {
        "info": (("info", ring), lambda: load(ring)),
        "search, a new file": (("search", ring, *there), lambda: library.search(ring)),
        "inspect": (("inspect", ring, "--out", scratch / "figures", *there), None),
        "compare": (("compare", ring, other), None),
        "status": (("status", *there), lambda: (library.status(), library.folders())),
        "tag a folder": (
            ("tag", folder, "--add", TAG, "--remove", TAG, *there),
            lambda: library.add_tag(library.ids(Filter(folder=folder)), TAG),
        ),
        "models, by tag": (
            ("models", "--tag", TAG, *there),
            lambda: library.entries(Filter(tag=TAG)),
        ),
        "models, all": (("models", "--json", *there), library.entries),
        "export": (("export", out, *there), lambda: library.export_embeddings(out)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("library", type=Path)
    parser.add_argument("--faces", type=int, default=10_000)
    arguments = parser.parse_args()
    with Library(arguments.library) as library, tempfile.TemporaryDirectory() as scratch:
        library.warm_up()
        for name, (line, call) in features(library, Path(scratch), arguments.faces).items():
            whole, peak = command(*line)
            api = f"{timed(call):,.0f} ms" if call else "none"
            print(f"{name}: command {whole:,} ms, {peak:,} MB; call {api}", flush=True)
        library.remove_tag(library.ids(Filter(tag=TAG)), TAG)


if __name__ == "__main__":
    main()
