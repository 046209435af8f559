"""Check and time a GPU: each network's agreement with the CPU, indexing, and both trainings.

    python -m benchmarks.gpu [--device cuda] [--models 400]

It needs no network, Qt or Annoy. A pretrained network that is not on the machine is replaced by
one of its size with seeded random weights, which is as fast. The output says which were.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh

from shapesearch_gui import Library, load, train
from shapesearch_gui.descriptors.downloads import hub
from shapesearch_gui.descriptors.gvcnn.download import PINNED
from shapesearch_gui.descriptors.inference.device import choose_device
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights, write_config
from shapesearch_gui.locations import bundled
from shapesearch_gui.progress import Progress
from tests.conftest import random_backbone, schedule
from tests.descriptors.tiny_siglip import save_random_siglip


def weights_on_this_machine(scratch: Path) -> Weights:
    """The default weights, with random networks in place of those that are not here."""
    default, backbones = open_weights(), scratch / "backbones"
    found = {
        name: hub.find(one.download) for name, one in default.descriptors.items() if one.download
    }
    os.environ["SHAPESEARCH_BACKBONES"] = str(backbones)
    backbones.mkdir()
    config = default.config
    for name, file in found.items():
        wanted = default.descriptors[name].download
        print(f"{name}: {'pretrained' if file else 'random'} weights")
        if file:
            (backbones / wanted.model).mkdir()
            shutil.copyfile(file, backbones / wanted.model / wanted.name)
        elif name == "gvcnn":
            del PINNED[config.gvcnn.backbone]
            random_backbone(config.gvcnn.backbone)
        else:
            save_random_siglip("random-siglip", width=768, hidden=3072, layers=12)
            config = replace(config, others={name: {"network": "random-siglip"}})
    folder = scratch / "weights"
    folder.mkdir()
    for method in config.methods:
        shutil.copyfile(default.file(method), folder / default.file(method).name)
    write_config(config, folder)
    return open_weights(folder)


def write_models(folder: Path, count: int) -> list[Path]:
    """The samples, each stretched in several ways, in a folder for each family."""
    samples, random = (
        sorted((bundled("resources") / "samples").glob("*/*")),
        np.random.default_rng(0),
    )
    files = []
    for number in range(count):
        shape = load(sample := samples[number * len(samples) // count])
        files.append(folder / sample.parent.name / f"{number}.ply")
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        stretched = shape.vertices * random.uniform(0.8, 1.25, 3)
        trimesh.Trimesh(stretched, shape.faces).export(files[-1])
    return files


def agreement(weights: Weights, device: str, files: list[Path]) -> None:
    inputs = [prepare(load(file), weights.descriptors.values()) for file in files]
    there, here = Embedder(weights, device), Embedder(weights, "cpu")
    for method in weights.methods:
        shapes = [one.arrays[method] for one in inputs]
        wanted, _ = here.run(method, shapes), there.run(method, shapes)
        start, found = time.perf_counter(), there.run(method, shapes)
        ms = 1000 * (time.perf_counter() - start) / len(shapes)
        cosines = [a["embedding"] @ b["embedding"] for a, b in zip(found, wanted, strict=True)]
        print(
            f"{method} on {there.device}: {ms:.1f} ms a model; cosine with the CPU's int8 "
            f"{np.median(cosines):.3f} at the median and {min(cosines):.3f} at the least"
        )


def indexing(weights: Weights, device: str, models: Path, folder: Path) -> None:
    with Library(folder, device) as library:
        start, report = time.perf_counter(), library.index(models, weights=weights.folder)
        ms = 1000 * (time.perf_counter() - start) / report.added
        print(f"indexing on {library.device}: {ms:.1f} ms a model, with loading the networks")


def training(weights: Weights, device: str, models: Path, out: Path, steps: int) -> None:
    epochs, start = defaultdict(list), time.perf_counter()
    train(
        *(models, out),
        init=weights.folder,
        device=device,
        settings=schedule(2, steps, 16),
        on_epoch=lambda epoch: epochs[epoch.method, epoch.step, epoch.stage].append(epoch),
        progress=Progress(),
    )
    for (method, step, stage), (_, first, *_, last) in epochs.items():
        loss = f"loss {first.loss:.2f} to {last.loss:.2f}"
        print(f"{method}, step {step}, {stage}: {last.seconds:.1f} s, {loss}, mAP {last.map:.1f}")
    print(f"training in all: {time.perf_counter() - start:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--models", type=int, default=400)
    parser.add_argument("--steps", type=int, default=60, help="of each stage of training")
    options = parser.parse_args()
    device = choose_device(options.device)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["SHAPESEARCH_CACHE"] = str(scratch / "cache")
        weights = weights_on_this_machine(scratch)
        files = write_models(scratch / "models", options.models)
        agreement(weights, device, files[:: max(len(files) // 32, 1)])
        indexing(weights, device, scratch / "models", scratch / "library")
        training(weights, device, scratch / "models", scratch / "trained", options.steps)


if __name__ == "__main__":
    main()
