"""Builds everything in `models_weights/`."""

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from shapesearch_gui.descriptors.config import DEFAULT_CAMERAS, Config, GvcnnConfig
from shapesearch_gui.descriptors.dlan.network import Dlan
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.weights.loading import build_network, read_state, save_network
from shapesearch_gui.descriptors.weights.sets import open_weights, tensor_file, write_config
from shapesearch_gui.geometry.pose import UPS
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.upright import network_file
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.training.bundle import dlan, gvcnn, scorer, upright
from shapesearch_gui.training.bundle.corpus import Corpus, CorpusFolder, choose_corpus
from shapesearch_gui.training.data.features import FeatureStore, parallel_map
from shapesearch_gui.training.loop import Trainer
from shapesearch_gui.training.stages.dlan import SphereSampler

_PACK_POWER = -0.6  # A model is drawn by its pack's size to this power, to favour small packs.
DEFAULT = Config(
    GvcnnConfig(early=8, keys=128),
    dlan_share=0.35,
    description="Good for most libraries. Searches by shape, words and pictures.",
)
QUICK_ABOUT = (
    "The quickest to index, with the smallest download. It cannot search by words or pictures."
)
_QUICK_CAMERAS = (0, 1, 3)  # of the default's
THOROUGH = Config(
    GvcnnConfig(
        "vit_base_patch14_dinov2.lvd142m",
        (*DEFAULT_CAMERAS[:4], Camera(125, 25), Camera(100, -15), Camera(10, 10), Camera(200, 55)),
        image=196,
        patches=72,
        early=8,
        size=384,
        keys=128,
    ),
    dlan_share=DEFAULT.dlan_share,
    description="Finds better matches. Indexes several times as slowly, and downloads 260 MB more.",
    others={
        "siglip": {
            "cameras": (
                *DEFAULT_CAMERAS[:2],
                Camera(100, 10),
                *DEFAULT_CAMERAS[3:],
                Camera(125, 155),  # upside down
            ),
            "image": 224,
        }
    },
)
# Its views are slow to compute. Two per view set, of every second model, fit as good a metric.
_THOROUGH_EVERY, _THOROUGH_VIEWS = 2, 2
_SCORER_EVERY = {"default": 2, "thorough": 6}  # The scorer learns from every nth model.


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
        features = _build_gvcnn(DEFAULT, corpus, out / "default", scratch, device, progress)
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
        folder = out / "thorough"
        _build_gvcnn(THOROUGH, corpus, folder, scratch, device, progress)
        shutil.copyfile(tensor_file(out / "default", "dlan"), tensor_file(folder, "dlan"))


def build_scorers(
    sources: Sequence[CorpusFolder],
    names: Sequence[str],
    out: Path,
    scratch: Path,
    device: str,
    progress: Progress,
) -> None:
    """Replace only the scorers of the named sets in `out`, whose embeddings stay searchable."""
    assert DEFAULT.dlan
    corpus = choose_corpus(sources, DEFAULT.dlan.points, scratch, progress)
    for name in names:
        old = open_weights(out / name)
        replaced = (*old.config.supersedes.get("gvcnn", ()), old.fingerprint("gvcnn"))
        config = replace(DEFAULT if name == "default" else THOROUGH, supersedes={"gvcnn": replaced})
        network, state = _new_gvcnn(config, progress), read_state(old, "gvcnn")
        network.metric.load_state_dict({k: state[f"metric.{k}"] for k in ("weight", "bias")})
        _finish_gvcnn(network, config, corpus, out / name, scratch, device, progress)


def _new_gvcnn(config: Config, progress: Progress) -> Gvcnn:
    network = build_network(config, "gvcnn", progress).eval()
    assert isinstance(network, Gvcnn)
    return network


def _build_gvcnn(
    config: Config, corpus: Corpus, out: Path, scratch: Path, device: str, progress: Progress
) -> Tensor:
    """Write the config and GVCNN, and return the view descriptors that its metric learnt from."""
    network = _new_gvcnn(config, progress)
    assert isinstance(network.metric, nn.Linear)
    every, views = (_THOROUGH_EVERY, _THOROUGH_VIEWS) if out.name == "thorough" else (1, 0)
    some = corpus.every(every)
    store = gvcnn.augmented_view_store(network, some, views, scratch, device, progress)
    descriptors = _read(store, some, "descriptors")
    gvcnn.fit_metric(network.metric.cpu(), descriptors)
    _finish_gvcnn(network, config, corpus, out, scratch, device, progress)
    return descriptors


def _finish_gvcnn(
    network: Gvcnn,
    config: Config,
    corpus: Corpus,
    out: Path,
    scratch: Path,
    device: str,
    progress: Progress,
) -> None:
    """Fit the scorer of a network that has its metric, and write it with the config."""
    some = corpus.every(_SCORER_EVERY[out.name])
    store = scorer.scorer_view_store(network, some, scratch, device, progress)
    scorer.fit_scorer(network.cpu(), _read(store, some, "raw"), _read(store, some, "descriptors"))
    out.mkdir(parents=True, exist_ok=True)
    save_network(network, out, "gvcnn")
    write_config(config, out)
    if out.name == "default":
        (quick := out.with_name("quick")).mkdir(exist_ok=True)
        write_config(_quick(config), quick)


def _quick(default: Config) -> Config:
    """The default's networks, on fewer views and half the spheres, and without SigLIP."""
    assert default.gvcnn and default.dlan
    return Config(
        replace(default.gvcnn, cameras=tuple(default.gvcnn.cameras[i] for i in _QUICK_CAMERAS)),
        replace(default.dlan, spheres=default.dlan.spheres // 2),
        description=QUICK_ABOUT,
        others={"siglip": None},
    )


def _read(store: FeatureStore, corpus: Corpus, name: str) -> Tensor:
    return torch.from_numpy(store.stack(corpus.contents, name)).float()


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
