"""Measure collections and suggested tags.

python benchmarks/organising.py score LIBRARY
    for a library of CLASS/SPLIT/FILE, such as psb's test files
python benchmarks/organising.py scale LIBRARY WORK_FOLDER [SIZE]
    for a library that is made up from that one
"""

import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from scale_library import make_up

from shapesearch_gui import Filter, Library

EXAMPLES = 3  # tagged models of each class, from which the others are suggested


def class_of(path: Path) -> str:
    return path.parent.parent.name


def score_collections(library: Library) -> None:
    """Purity is the share of the covered models that are of their collection's commonest class."""
    library.regroup(afresh=True)
    classes = [
        Counter(class_of(entry.path) for entry in library.entries(Filter(collection=name)))
        for name in library.collections()
    ]
    covered = sum(one.total() for one in classes)
    pure = sum(max(one.values()) for one in classes)
    print(
        f"{len(classes)} collections, purity {pure / covered:.1%}, "
        f"covering {covered / library.count():.1%} of {library.count()} models"
    )


def score_suggestions(library: Library) -> None:
    members = defaultdict(list)
    for entry in sorted(library.entries(), key=lambda entry: entry.hash):
        members[class_of(entry.path)].append(entry.id)
    right = suggested = findable = 0
    for name, ids in members.items():
        library.add_tag(ids[:EXAMPLES], name)
        hits = library.suggestions(name)
        right += sum(hit.entry.id in ids for hit in hits)
        suggested, findable = suggested + len(hits), findable + len(ids[EXAMPLES:])
    print(
        f"From {EXAMPLES} tagged models of each class: {right / suggested:.1%} of suggestions are "
        f"right, and they find {right / findable:.1%} of the others"
    )


def scale(real: Library, folder: Path, size: int) -> None:
    with Library(folder / f"organising-{size}") as library:
        if not library.count():
            make_up(real, library, size)
        start, before = time.perf_counter(), sum(os.times()[:4])
        library.regroup(afresh=True)
        seconds, found = time.perf_counter() - start, library.collections()
    processor = sum(os.times()[:4]) - before  # the worker's time counts once it has ended
    print(
        f"{size:,} models in {len(found)} collections, covering {sum(found.values()) / size:.0%}: "
        f"{seconds:.1f} s, and {processor:.1f} s of processor time"
    )


def main(task: str, source: str, work: str = "", size: str = "100000") -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Library(shutil.copytree(source, Path(folder, "library"))) as library,
    ):
        if task == "scale":
            scale(library, Path(work), int(size))
        else:
            score_collections(library)
            score_suggestions(library)


if __name__ == "__main__":
    main(*sys.argv[1:])
