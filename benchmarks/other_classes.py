"""What training on five classes does to the searches for a library's other classes.

    python benchmarks/other_classes.py DATA/shrec11 --out runs/shrec11-five
    python benchmarks/other_classes.py DATA/psb --out runs/psb-five --seed 1

Only the `train` part is used, and of it the classes of ten models or more. Five are drawn, and two
thirds of each, at most ten models, are trained on. The library holds up to twenty models of these
classes and ten of each other. Every model that was not trained on is searched with, re-ranked.
Weights that `--out` already holds are measured without training.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from shapesearch_gui import train
from shapesearch_gui.descriptors.ranking import rankings
from shapesearch_gui.descriptors.weights.sets import CONFIG_FILE, Weights, open_weights
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example, read_dataset
from shapesearch_gui.training.embedding import embed_examples, stack_embeddings
from shapesearch_gui.training.metrics import from_rankings


def draw(dataset: str, seed: int) -> tuple[list[Example], list[Example]]:
    """The models to train on, and those of the library."""
    classes, random = defaultdict(list), np.random.default_rng(seed)
    for example in read_dataset(dataset):
        if example.part == "train":
            classes[example.label].append(example)
    large = sorted(label for label, members in classes.items() if len(members) >= 10)
    five, trained = sorted(random.choice(large, 5, replace=False)), []
    for members in (classes[label] for label in five):
        chosen = random.permutation(len(members))[: min(10, 2 * len(members) // 3)]
        trained += [members[i] for i in sorted(chosen)]
    return trained, [e for label in large for e in classes[label][: 20 if label in five else 10]]


def class_scores(
    weights: Weights, library: list[Example], trained: list[Example]
) -> dict[str, dict[str, float]]:
    """Each class's mAP, with and without SigLIP."""
    outputs = embed_examples(library, weights, weights.methods, "auto", "auto", Progress())
    read, embeddings = [library[i] for i in outputs], stack_embeddings(list(outputs.values()))
    labels, asked = [e.label for e in read], np.flatnonzero([e not in trained for e in read])
    without = {method: embeddings[method] for method in weights.config.methods}
    return {
        name: from_rankings(rankings(weights, rows, asked), np.array(labels), asked).per_class(
            labels
        )
        for name, rows in (("with SigLIP", embeddings), ("without", without))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--seed", type=int, default=0, help="of the draw")
    args = parser.parse_args()
    trained, library = draw(args.dataset, args.seed)
    if not (args.out / CONFIG_FILE).exists():
        train(trained, args.out)
    old, new = (class_scores(open_weights(w), library, trained) for w in ("default", args.out))
    own = {example.label for example in trained}
    for name, before in old.items():
        after, others = new[name], sorted(before.keys() - own)
        for title, classes in (("trained classes", own), ("other classes", others)):
            first, second = (np.mean([scores[c] for c in classes]) for scores in (before, after))
            print(f"{name}, {title}: mAP {first:.1f} -> {second:.1f}")
        losses = sorted((after[c] - before[c], c) for c in others if after[c] < before[c] - 2)
        named = ", ".join(f"{c} {change:.1f}" for change, c in losses)
        print(f"{name}, lose more than 2 points: {len(losses)} of {len(others)}  {named}")


if __name__ == "__main__":
    main()
