"""Fixtures for the whole suite. No test uses the network or the user's own folders."""

import os
from dataclasses import asdict

import numpy as np
import pytest
import trimesh

from shapesearch_gui.descriptors.config import Config, DlanConfig, GvcnnConfig
from shapesearch_gui.rendering.cameras import ring

TINY = Config(
    gvcnn=GvcnnConfig(
        "test_vit.r160_in1k", ring(4, 35), image=48, patch=8, patches=24, early=2, size=32
    ),
    dlan=DlanConfig(
        points=600, spheres=24, filters=(8, 8), layers=(48, 48), compression=48, size=32
    ),
    others={"siglip": None},
)


STAGES = ("dlan_grids", "dlan_whole", "gvcnn_head", "gvcnn_tune", "gvcnn_metric")


def schedule(epochs, steps, batch):
    values = {"epochs": epochs, "least_steps": steps, "batch": batch}
    return {f"{stage}.{name}": value for stage in STAGES for name, value in values.items()}


# Settings that train the tiny networks in seconds.
SMALL = {
    **{f"{m}.{k}": v for m in TINY.methods for k, v in asdict(getattr(TINY, m)).items()},
    "dlan.hidden": 32,
    "gvcnn.hidden": 32,
    "gvcnn.tuned": 1,
    "views": 3,
    "grids": 8,
    **schedule(3, 0, 8),
    "dlan_whole.epochs": 25,
    "block_rate": 1,
    "gvcnn_head.epochs": 25,
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share one process. So do all with a window, as only one can have the focus."""
    for item in items:
        group = "window" if item.path.parent.name == "gui" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DATA", "CACHE", "BACKBONES"):
            patch.setenv(f"SHAPESEARCH_{name}", str(tmp_path_factory.mktemp(name.lower())))
        patch.delenv("SHAPESEARCH_LIBRARY", raising=False)
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)  # if it is imported already
        yield


@pytest.fixture(autouse=True)
def _private_data(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("SHAPESEARCH_DATA", str(tmp_path_factory.mktemp("data")))


def random_backbone(name):
    """Put a timm network with seeded random weights where the product looks for backbones."""
    from pathlib import Path

    import timm
    import torch
    from safetensors.torch import save_file

    folder = Path(os.environ["SHAPESEARCH_BACKBONES"], name)
    if not folder.exists():
        folder.mkdir()
        torch.manual_seed(0)
        save_file(timm.create_model(name).state_dict(), folder / "model.safetensors")
    return folder


def write_models(folder, count=4, seed=0):
    """`count` each of boxes, rings and cones, in varied proportions and formats."""
    random = np.random.default_rng(seed)
    makers = {
        "boxes/box": lambda a, b: trimesh.creation.box((20 * a, 15 * b, 10)),
        "rings/ring": lambda a, b: trimesh.creation.torus(10 * a, 2 * b, 20, 10),
        "cones/cone": lambda a, b: trimesh.creation.cone(6 * a, 20 * b, 20),
    }
    for stem, make in makers.items():
        for i in range(count):
            path = folder / f"{stem}{i}.{('stl', 'obj', 'ply', 'off')[i % 4]}"
            path.parent.mkdir(parents=True, exist_ok=True)
            make(*random.uniform(0.85, 1.2, 2)).export(path)
    return folder


@pytest.fixture
def models(tmp_path):
    return write_models(tmp_path / "models")


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory, _private_folders):
    """A folder of small real networks, untrained but centred on some shapes."""
    import torch

    from shapesearch_gui.descriptors.inputs import prepare
    from shapesearch_gui.descriptors.registry import descriptors_of
    from shapesearch_gui.descriptors.weights.loading import build_network, save_network
    from shapesearch_gui.descriptors.weights.sets import write_config
    from shapesearch_gui.geometry.readers import load
    from shapesearch_gui.progress import Progress

    random_backbone(TINY.gvcnn.backbone)
    folder = tmp_path_factory.mktemp("weights") / "tiny"
    folder.mkdir()
    files = sorted(write_models(tmp_path_factory.mktemp("seen"), seed=1).glob("*/*"))
    inputs = [prepare(load(file), descriptors_of(TINY).values()) for file in files]
    torch.manual_seed(0)
    for method in TINY.methods:
        network = build_network(TINY, method, Progress())
        columns = zip(*(one.arrays[method] for one in inputs), strict=True)
        batch = [torch.from_numpy(np.stack(column)) for column in columns]
        with torch.no_grad():
            if method == "dlan":
                network.ee_block.whitening.fit(batch[0])
            else:
                network.standardise.fit(network.trunk(*batch)[0])
            for _ in range(30):  # settles the batch norms
                found = network(*batch)
            last = network.output[0] if method == "dlan" else network.metric
            last.bias -= last(found["compressed" if method == "dlan" else "pooled"]).mean(0)
        save_network(network, folder, method)
    write_config(TINY, folder)
    return folder
