"""What training with the default settings gains on a small set, and how long it takes.

    python benchmarks/small_sets.py DATA/shrec11 --out runs/shrec11
    python benchmarks/small_sets.py DATA/psb --part train --out runs/psb

Each class of ten models or more is cut in half at random. One half trains; the other is held out,
and searched among itself with plain combined embeddings, before and after.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from shapesearch_gui import evaluate, train
from shapesearch_gui.training.data.dataset import Example, read_dataset


def halves(examples: list[Example], seed: int) -> list[Example]:
    random, split = np.random.default_rng(seed), []
    for label in sorted({example.label for example in examples}):
        members = [example for example in examples if example.label == label]
        if len(members) >= 10:
            turns = random.permutation(len(members))
            split += [
                replace(e, part="test" if turn % 2 else "train")
                for e, turn in zip(members, turns, strict=True)
            ]
    return split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--out", required=True)
    parser.add_argument("--part", choices=("train", "test"), help="use only this part of the set")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    examples = halves(
        [e for e in read_dataset(args.dataset) if args.part in (None, e.part)], args.seed
    )
    started = time.perf_counter()
    weights = train(examples, args.out, seed=args.seed)
    print(
        f"trained on {weights.config.description} in {time.perf_counter() - started:.0f} s",
        flush=True,
    )
    before, after = (
        evaluate(examples, w)["combined"].retrieval.mean_average_precision
        for w in ("default", weights.folder)
    )
    print(
        f"held-out mAP {before} -> {after};",
        f"{(after - before) / (100 - before):.0%} of the shortfall removed",
    )


if __name__ == "__main__":
    main()
