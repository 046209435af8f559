"""How well words find models by their colours, and what colours do for plain words.

    python benchmarks/colour.py DATA/coloured

colour_queries.json gives each query a pattern for the names of the right files. It is
model-labelled. Its even-numbered queries chose the settings, so the others are scored.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import numpy as np
import trimesh

from shapesearch_gui import Library, Query, load


def report(library: Library, title: str) -> None:
    table = json.loads(Path(__file__).with_name("colour_queries.json").read_text())
    for kind, queries in table.items():
        scores = []
        for words, pattern in list(queries.items())[1::2]:
            hits = library.search(Query(words=words), library.count()).hits
            right = np.array([bool(re.fullmatch(pattern, hit.entry.path.stem)) for hit in hits])
            precision = right.cumsum() / np.arange(1, len(right) + 1)
            scores.append((right[0], precision[right].mean()))
        first, mean = 100 * np.mean(scores, 0)
        print(f"{title}, {len(scores)} {kind} queries: first hit {first:.1f}, mAP {mean:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        (plain := Path(scratch, "plain")).mkdir()
        with Library(Path(scratch, "coloured")) as library:
            library.index(folder)
            report(library, "In colour")
            for number, entry in enumerate(library.entries()):
                shape = load(entry.path)
                (plain / str(number)).mkdir()
                mesh = trimesh.Trimesh(shape.vertices, shape.faces, process=False)
                mesh.export(plain / str(number) / f"{entry.path.stem}.obj")
        with Library(Path(scratch, "grey")) as library:
            library.index(plain)
            report(library, "Without colours")


if __name__ == "__main__":
    main()
