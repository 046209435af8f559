"""Rebuild models_weights/ from openly licensed models. See models_weights/README.md.

Run from the repository's root: python -m scripts.build_weights DATA
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from scripts.make_samples import FAMILIES
from shapesearch_gui.cli.output import progress_bar
from shapesearch_gui.descriptors.inference.device import choose_device
from shapesearch_gui.locations import bundled
from shapesearch_gui.training.bundle.build import build, build_scorers
from shapesearch_gui.training.bundle.corpus import CorpusFolder

NAMES = ("default", "thorough")
GENERATED = 30  # of each family, from other seeds than the samples'


def generate(folder: Path) -> Path:
    for number, (name, make) in enumerate(sorted(FAMILIES.items())):
        (folder / name).mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng([1000, number])
        for i in range(GENERATED):
            make(random).export(folder / name / f"{i}.ply")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds quaternius/, kenney/ and freecad/stl/")
    parser.add_argument("--scratch", type=Path, help="keep features and checkpoints here")
    parser.add_argument("--only", choices=NAMES)
    parser.add_argument("--scorer", action="store_true", help="fit only GVCNN's scorer again")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, progress_bar() as progress:
        scratch = args.scratch or Path(temporary)
        sources = [
            CorpusFolder(args.data / "quaternius", "+y"),
            CorpusFolder(args.data / "kenney", "+y"),
            CorpusFolder(args.data / "freecad" / "stl", None),
            CorpusFolder(generate(scratch / "generated"), "+z"),
        ]
        names = [args.only] if args.only else NAMES
        make = build_scorers if args.scorer else build
        make(sources, names, bundled("models_weights"), scratch, choose_device(), progress)


if __name__ == "__main__":
    main()
