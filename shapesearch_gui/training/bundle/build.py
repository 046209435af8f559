"""Builds everything in `models_weights/`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.dlan.network import Dlan
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.networks import build_network, save_network
from shapesearch_gui.descriptors.weights import write_config
from shapesearch_gui.geometry.pose import UPS
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.geometry.upright import network_file
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.bundle import dlan, gvcnn, upright
from shapesearch_gui.training.bundle.corpus import Corpus, Source, gather
from shapesearch_gui.training.dlan import SphereSource
from shapesearch_gui.training.features import each
from shapesearch_gui.training.loop import Trainer

_PACK_POWER = -0.6  # a model's chance by its pack's size, so that small packs count


def build(
    sources: Sequence[Source], out: Path, scratch: Path, device: str, progress: Progress
) -> None:
    """Replace the up network, and write the default weights to `out`."""
    config = Config(description="Learnt without labels from openly licensed models")
    assert config.dlan
    corpus = gather(sources, config.dlan.points, scratch, progress)
    torch.manual_seed(0)
    _build_upright(corpus, progress)

    teacher = build_network(config, "gvcnn", progress).eval()
    assert isinstance(teacher, Gvcnn) and isinstance(teacher.metric, nn.Linear)
    views = gvcnn.see_twice(teacher, corpus, scratch, device, progress)
    raw, descriptors = (
        torch.from_numpy(views.stack(corpus.contents, name)).float()
        for name in ("raw", "descriptors")
    )
    gvcnn.fit_metric(teacher.metric.cpu(), descriptors)
    gvcnn.fit_scorer(teacher.cpu(), raw, descriptors)
    # Before the metric: its whitening leaves too little of the broad likenesses for DLAN to learn.
    embeddings = nn.functional.normalize(descriptors.mean(1) - descriptors.mean((0, 1)))

    student = Dlan(config.dlan)
    source = SphereSource(student, corpus.points, corpus.contents, device)
    everyone = np.arange(len(embeddings))
    source.fit_whitening(everyone)
    Trainer(scratch, device, 0, progress).fit(dlan.distillation(source, embeddings.to(device)))
    dlan.centre(source, everyone[::4])

    out.mkdir(parents=True, exist_ok=True)
    save_network(teacher, out, "gvcnn")
    save_network(student, out, "dlan")
    write_config(config, out)


def _build_upright(corpus: Corpus, progress: Progress) -> None:
    standing = {i: UPS.index(up) for i, up in enumerate(corpus.ups) if up}
    progress.stage("Measuring how the models stand", len(standing))
    seen = each(
        lambda i: upright.examples(load(corpus.paths[i]), np.random.default_rng(i)),
        standing,
        progress,
    )
    sizes = Counter(corpus.packs)
    chances = np.array([sizes[corpus.packs[i]] ** _PACK_POWER for i in standing])
    upright.train_upright(
        np.array(list(seen)), list(standing.values()), chances, network_file(), progress
    )
