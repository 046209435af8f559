"""Builds everything in `models_weights/`."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from shapesearch_gui.descriptors.config import DEFAULT_CAMERAS, Config, GvcnnConfig
from shapesearch_gui.descriptors.dlan.network import Dlan
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.weights.loading import build_network, save_network
from shapesearch_gui.descriptors.weights.sets import tensor_file, write_config
from shapesearch_gui.geometry.pose import UPS
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.upright import network_file
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.training.bundle import dlan, gvcnn, upright
from shapesearch_gui.training.bundle.corpus import Corpus, CorpusFolder, choose_corpus
from shapesearch_gui.training.data.features import parallel_map
from shapesearch_gui.training.loop import Trainer
from shapesearch_gui.training.stages.dlan import SphereSampler

_PACK_POWER = -0.6  # A model is drawn by its pack's size to this power, to favour small packs.
DEFAULT = Config(description="Good for most libraries. Searches by shape, words and pictures.")
THOROUGH = Config(
    GvcnnConfig(
        "vit_base_patch14_dinov2.lvd142m",
        (*DEFAULT_CAMERAS[:4], Camera(125, 25), Camera(100, -15), Camera(10, 10), Camera(200, 55)),
        image=196,
        patches=72,
        size=384,
    ),
    description="Finds better matches. Indexes about 6 times as slowly, and downloads 260 MB more.",
    others={
        "siglip": {"cameras": (Camera(305, 25), Camera(220, 25), Camera(100, 10)), "image": 224}
    },
)
# Its views are slow to compute. Two per view set, of every second model, fit as good a metric.
_THOROUGH_EVERY, _THOROUGH_VIEWS = 2, 2


def build(
    sources: Sequence[CorpusFolder],
    names: Sequence[str],
    out: Path,
    scratch: Path,
    device: str,
    progress: Progress,
) -> None:
    """Write the named sets of weights into `out`. "default" includes the upright network."""
    assert DEFAULT.dlan
    corpus = choose_corpus(sources, DEFAULT.dlan.points, scratch, progress)
    torch.manual_seed(0)
    if "default" in names:
        _build_upright(corpus, out / network_file().name, progress)
        features = _build_gvcnn(DEFAULT, corpus, 0, out / "default", scratch, device, progress)
        student = Dlan(DEFAULT.dlan)
        sampler = SphereSampler(student, corpus.points, corpus.contents, device)
        all_models = np.arange(len(features))
        sampler.fit_whitening(all_models)
        # The teacher is taken before the metric, whose whitening removes most broad similarity.
        teacher = nn.functional.normalize(features.mean(1) - features.mean((0, 1))).to(device)
        Trainer(scratch, device, 0, progress).fit(dlan.distillation(sampler, teacher))
        dlan.centre_embeddings(sampler, all_models[::4])
        save_network(student, out / "default", "dlan")
    if "thorough" in names:
        some, folder = corpus.every(_THOROUGH_EVERY), out / "thorough"
        _build_gvcnn(THOROUGH, some, _THOROUGH_VIEWS, folder, scratch, device, progress)
        shutil.copyfile(tensor_file(out / "default", "dlan"), tensor_file(folder, "dlan"))


def _build_gvcnn(
    config: Config,
    corpus: Corpus,
    views: int,
    out: Path,
    scratch: Path,
    device: str,
    progress: Progress,
) -> Tensor:
    """Write the config and GVCNN, and return the corpus's view descriptors."""
    network = build_network(config, "gvcnn", progress).eval()
    assert isinstance(network, Gvcnn) and isinstance(network.metric, nn.Linear)
    store = gvcnn.augmented_view_store(network, corpus, views, scratch, device, progress)
    raw, descriptors = (
        torch.from_numpy(store.stack(corpus.contents, name)).float()
        for name in ("raw", "descriptors")
    )
    gvcnn.fit_metric(network.metric.cpu(), descriptors)
    gvcnn.fit_scorer(network.cpu(), raw, descriptors)
    out.mkdir(parents=True, exist_ok=True)
    save_network(network, out, "gvcnn")
    write_config(config, out)
    return descriptors


def _build_upright(corpus: Corpus, file: Path, progress: Progress) -> None:
    standing = {i: UPS.index(up) for i, up in enumerate(corpus.ups) if up}
    progress.stage("Measuring how the models stand", len(standing))
    features = parallel_map(
        lambda i: upright.examples(load(corpus.paths[i]), np.random.default_rng(i)),
        standing,
        progress,
    )
    sizes = Counter(corpus.packs)
    chances = np.array([sizes[corpus.packs[i]] ** _PACK_POWER for i in standing])
    upright.train_upright(
        np.array(list(features)), list(standing.values()), chances, file, progress
    )
