"""How well and how fast duplicates are found.

    python benchmarks/duplicates.py planted DATA [--models 16] [--pairs-only]
    python benchmarks/duplicates.py freecad DATA
    python benchmarks/duplicates.py turned DATA [--copies 1000]

DATA holds the `psb`, `kenney` and `freecad` sets. `planted` saves copies and near misses of real
models, randomly turned, and scores the groups of `shapesearch duplicates`; with `--pairs-only` it
makes no library, and scores and times each pair. `freecad` looks at STEP parts with their STL
exports, among all the screws of three diameters. `turned` times one large group: turned copies of
one `freecad` part, in five formats.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import planting

from shapesearch_gui.geometry.alignment.matching import fit_copy
from shapesearch_gui.geometry.alignment.surface import Surface
from shapesearch_gui.geometry.readers import load

SETS = {"psb": "psb/*/test/*.off", "kenney": "kenney/**/*.obj", "freecad": "freecad/stl/**/*.stl"}
TURNED = "freecad/stl/**/Screw M10x220 ISO4762*.stl"
FORMATS = ("stl", "obj", "ply", "off", "glb")
LONG_AGO = 1_500_000_000  # originals are dated so, to be the oldest of their groups
Groups = list[dict[Path, str]]  # each member's relation


@dataclass(frozen=True)
class Plant:
    source: Path
    path: Path
    kind: str
    relation: str | None  # None for a near miss


def plant(data: Path, folder: Path, count: int, seed: int) -> list[Plant]:
    """Every kind for `count` models of each set. Few are chiral, so more are tried as mirrors."""
    random, plants = np.random.default_rng(seed), []
    for name, pattern in SETS.items():
        files = sorted(data.glob(pattern))
        for place, number in enumerate(random.permutation(len(files))[: 6 * count]):
            file = files[number]
            source, shape = folder / f"{name}-{number}{file.suffix}", load(file)
            mesh, own = planting.welded(shape.vertices, shape.faces), []
            for kind in planting.KINDS if place < count else ["mirrored"]:
                change, relation = planting.KINDS[kind]
                if (changed := change(mesh, random)) is not None:
                    path = folder / f"{source.stem}-{kind}.{random.choice(FORMATS)}"
                    planting.turned(changed, random).export(path)
                    own.append(Plant(source, path, kind, relation))
            if place < count:
                twin = Path(shutil.copy(file, source.with_stem(f"{source.stem}-identical")))
                own.append(Plant(source, twin, "identical", "identical"))
            if own:
                os.utime(shutil.copy(file, source), (LONG_AGO, LONG_AGO))
            plants += own
    return plants


def run_commands(folder: Path, library: Path) -> Groups:
    """Index, then find duplicates twice, and print the times."""
    for command in (["index", str(folder)], ["duplicates", "--json"], ["duplicates", "--json"]):
        before, started = os.times(), time.perf_counter()
        line = [sys.executable, "-m", "shapesearch_gui", *command, "--library", str(library)]
        output = subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        print(f"{command[0]}: {time.perf_counter() - started:.1f} s, {cpu:.1f} s of processor time")
    groups = (json.loads(line)["members"] for line in output.splitlines())
    return [{Path(member["path"]): member["relation"] for member in group} for group in groups]


def by_library(plants: list[Plant], folder: Path, library: Path) -> list[str | None]:
    group_of = {path: group for group in run_commands(folder, library) for path in group}
    return [group_of.get(one.source, {}).get(one.path) for one in plants]


def by_pairs(plants: list[Plant]) -> list[str | None]:
    """The time is for preparing both surfaces and aligning them, but not for reading the files."""
    found, times = [], []
    for one in [plants[0], *plants]:  # The first call loads the compiled code.
        original, copy = load(one.source), load(one.path)
        started = time.process_time()
        fit = fit_copy(Surface(original), Surface(copy))
        times.append(1000 * (time.process_time() - started))
        found.append(fit.match.relation if fit else None)
    is_copy = np.array([one.relation is not None for one in plants])
    for name, chosen in (("copies", is_copy), ("near misses", ~is_copy)):
        median, slow = np.percentile(np.array(times[1:])[chosen], [50, 95])
        print(f"verifying {name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
    return found[1:]


def score(plants: list[Plant], found: list[str | None]) -> None:
    planted, grouped, named = Counter[str](), Counter[str](), Counter[str]()
    for one, relation in zip(plants, found, strict=True):
        for row in (one.kind, "ALL COPIES" if one.relation else "ALL NEAR MISSES"):
            planted[row] += 1
            grouped[row] += relation is not None
            named[row] += relation == one.relation
        if relation != one.relation:
            print(f"wrong: {one.path.name} is {relation}, not {one.relation}")
    print(f"{'':16}{'planted':>8}{'grouped':>8}{'right':>8}")
    for row in sorted(planted, key=str.isupper):
        print(f"{row:16}{planted[row]:8}{grouped[row]:8}{named[row]:8}")


def freecad(data: Path, folder: Path, library: Path) -> None:
    files = [file for file in (data / "freecad").rglob("*") if file.is_file()]
    steps = {file.stem for file in files if file.suffix.lower() in (".step", ".stp")}
    for file in files:
        if file.stem in steps or re.match(r"Screw M(5|6|10)x", file.name):
            shutil.copy2(file, folder)
    groups = run_commands(folder, library)
    together = {pair for group in groups for pair in combinations(sorted(group), 2)}
    saved = sorted(folder.iterdir())
    exports = {(a, b) for a, b in combinations(saved, 2) if a.stem == b.stem}
    print(f"{len(saved)} files in {len(groups)} groups")
    print(f"{len(exports & together)} of {len(exports)} STEP parts are with their STL exports")
    print(dict(Counter(relation for group in groups for relation in group.values())))
    for part, _ in sorted(exports - together):
        print("apart from its export:", part.stem)
    for group in groups:
        if len({path.stem for path in group}) > 1:
            print("several names:", *(f"\n    {kind:11}{p.name}" for p, kind in group.items()))


def turned(data: Path, folder: Path, library: Path, count: int, seed: int) -> None:
    random, shape = np.random.default_rng(seed), load(next(data.glob(TURNED)))
    mesh = planting.welded(shape.vertices, shape.faces)
    for number in range(count):
        planting.turned(mesh, random).export(folder / f"{number}.{random.choice(FORMATS)}")
    sizes = [len(group) for group in run_commands(folder, library)]
    print(f"{count} copies of {len(mesh.faces)} faces are in groups of {sizes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=("planted", "freecad", "turned"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=int, default=16, help="from each set")
    parser.add_argument("--copies", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--pairs-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, library = Path(scratch).resolve() / "models", Path(scratch, "library")
        folder.mkdir()
        if options.which == "freecad":
            freecad(options.data, folder, library)
            return
        if options.which == "turned":
            turned(options.data, folder, library, options.copies, options.seed)
            return
        plants = plant(options.data, folder, options.models, options.seed)
        print(f"{len(list(folder.iterdir()))} files")
        if options.pairs_only:
            plants = [one for one in plants if one.kind != "identical"]
            score(plants, by_pairs(plants))
        else:
            score(plants, by_library(plants, folder, library))


if __name__ == "__main__":
    main()
