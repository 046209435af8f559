"""The experiments of Furuya and Ohbuchi (2016): Tables 1 to 3, and Figure 4's poolings."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy import POSES, save
from laboratory import Laboratory, table

from shapesearch_gui import load
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.features import parallel_map
from shapesearch_gui.training.metrics import Retrieval

LAYERS = {"AG": "pooled", "FC1": "compressed", "FC2": "shape"}
_BOTH_STEPS = {
    "dlan.context": False,
    "dlan_grids.epochs": 15,
    "dlan_grids.least_steps": 0,
    "dlan_whole.epochs": 8,
    "dlan_whole.least_steps": 0,
    "dlan_whole.rate": 1e-3,
    "block_rate": 1,
}
_NO_STEP_1, _NO_STEP_2 = {"dlan_grids.epochs": 0}, {"dlan_whole.epochs": 0}
_TIMED = 60  # queries


def run(stored: Laboratory) -> None:
    lab = _turned(stored)

    def trained(name: str, changes: dict, init: str | Path = "none") -> Weights:
        return lab.trained(name, "dlan", _BOTH_STEPS | changes, init)

    step_1 = trained("step-1", _NO_STEP_2)
    whole = trained("both-steps", _NO_STEP_1, step_1.folder)
    cases = {
        "1. No training": _by_layer(lab, trained("untrained", _NO_STEP_1 | _NO_STEP_2)),
        "2. Step 2 alone": _by_layer(lab, trained("step-2", _NO_STEP_1)),
        "3. Step 1 alone": _by_layer(lab, step_1),
        "4. Both steps": (both := _by_layer(lab, whole)),
    }
    poolings = {
        "Average": both,
        "Max": _by_layer(lab, trained("max", _NO_STEP_1 | {"dlan.pooling": "max"}, step_1.folder)),
    }
    parts = {
        "A. Whole": both,
        "B. No convolution": _by_layer(lab, trained("flat", {"dlan.filters": []})),
        "C. Not normalised": _by_layer(lab, trained("unturned", {"dlan.rotation": "none"})),
        "D. Randomly rotated": _by_layer(lab, trained("random", {"dlan.rotation": "random"})),
    }
    panels = {"Training": cases, "Pooling": poolings, "Convolution and rotation": parts}
    for title, panel in panels.items():
        rows = {n: [r.mean_average_precision for r in found.values()] for n, found in panel.items()}
        table(f"{title}: mAP", list(LAYERS), rows)
    lab.plot("dlan", {t: {n: found["FC2"] for n, found in p.items()} for t, p in panels.items()})
    times = {"DLAN": _times(stored, whole), "Both, as bundled": _times(stored, open_weights())}
    table("Processor time a query, ms", ["Feature", "Similarities"], times)


def _turned(lab: Laboratory) -> Laboratory:
    """Every model at a random rotation, as Table 2 needs. The whole DLAN cannot tell."""
    (folder := lab.out / "turned").mkdir(parents=True, exist_ok=True)
    examples = []
    for i, example in enumerate(lab.examples):
        random = np.random.default_rng([lab.seed, i])
        file = save(example.path, POSES["random"], folder / f"{i}.ply", random)
        examples.append(replace(example, path=str(file)))
    return replace(lab, examples=examples)


def _by_layer(lab: Laboratory, weights: Weights) -> dict[str, Retrieval]:
    embedder = Embedder(weights)

    def describe(path: str) -> list[np.ndarray]:
        found = embedder.run(
            "dlan", [prepare(load(path), weights.select(weights.config.methods)).arrays["dlan"]]
        )[0]
        return [found[output] for output in LAYERS.values()]

    layers = zip(*parallel_map(describe, [e.path for e in lab.tests], Progress()), strict=True)
    return {name: lab.score(np.array(rows)) for name, rows in zip(LAYERS, layers, strict=True)}


def _times(lab: Laboratory, weights: Weights) -> list[float]:
    """Medians: from a file to its embedding, and from that to a ranking of the test part."""
    embedder, features, rows = Embedder(weights, "cpu"), [], []
    for example in lab.tests[:: max(len(lab.tests) // _TIMED, 1)]:
        started = time.process_time()
        found = embedder.embed(
            [prepare(load(example.path), weights.select(weights.config.methods))]
        )[0]
        features.append(time.process_time() - started)
        rows.append(np.hstack(list(found.values())))
    gallery = np.resize(rows, (len(lab.tests), len(rows[0])))  # only its size matters
    started = time.process_time()
    for row in rows:
        np.argsort(gallery @ row)
    return [1000 * np.median(features), 1000 * (time.process_time() - started) / len(rows)]
