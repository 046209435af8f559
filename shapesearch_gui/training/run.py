"""One training run, from labelled models to a folder of weights."""

import errno
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.inference.device import choose_device, out_of_memory
from shapesearch_gui.descriptors.network import Network
from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.descriptors.weights.loading import save_network
from shapesearch_gui.descriptors.weights.sets import (
    PREPROCESSING,
    PROBE_FILE,
    REPORT_FILE,
    Weights,
    open_weights,
    tensor_file,
    write_config,
)
from shapesearch_gui.errors import Cancelled, TrainingError
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example, read_dataset, to_json
from shapesearch_gui.training.data.training_set import make_training_set
from shapesearch_gui.training.data.unseen import trained_on
from shapesearch_gui.training.initialisation import (
    fit_novelty_threshold,
    kept_start,
    start_network,
    without_classifier,
)
from shapesearch_gui.training.loop import Trainer
from shapesearch_gui.training.networks import NETWORKS, networks_for
from shapesearch_gui.training.probe import fit_probe
from shapesearch_gui.training.recipes import choose_recipe
from shapesearch_gui.training.stages.base import Run
from shapesearch_gui.training.workspace import Epoch, TrainingReport, Workspace
from shapesearch_gui.writing import replace_file


def train(
    dataset: str | Path | Sequence[Example],
    out: str | Path,
    *,
    method: str = COMBINED,
    recipe: str = "fast",
    init: str | Path | None = None,
    seed: int = 0,
    resume: bool = False,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    cache: str | Path | None = None,
    progress: Progress | None = None,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Weights:
    """Train on all but the `test` part of `dataset`, and write the weights to `out`.

    `init` names the starting weights, or is "none"; by default the recipe decides. `settings`
    change the recipe (see `recipes.flat_settings`). `cache` keeps the models' features for other
    runs. A cancelled run writes its best weights so far, and then raises `Cancelled`.
    """
    methods = networks_for(method)
    progress, chosen = progress or Progress(), choose_recipe(recipe, settings)
    init = init or chosen.init
    start = None if init == "none" else open_weights(init)
    examples = read_dataset(dataset) if isinstance(dataset, str | Path) else list(dataset)
    workspace, device = Workspace(Path(out).expanduser()), choose_device(device, progress)
    fingerprints = start and {name: start.fingerprint(name) for name in start.config.methods}
    plan = (PREPROCESSING, methods, replace(chosen, init=""), fingerprints, seed)
    with _translated_errors(), _locked(workspace, resume):
        features = Path(cache) if cache else workspace.folder / "features"
        data = make_training_set(examples, chosen, features, seed, progress)
        split = data.validation_indices.tolist()
        workspace.record_plan((plan, data.contents, data.labels.tolist(), split))
        trainer = Trainer(workspace.folder, device, seed, progress, on_epoch, data.noise)
        _train(Run(chosen, data, start, features, trainer), methods, workspace)
    workspace.remove()
    return open_weights(workspace.out)


def _train(run: Run, methods: Sequence[str], workspace: Workspace) -> None:
    config = Config(
        classes=dict.fromkeys(methods, run.data.classes),
        evidence=run.recipe.evidence,
        others=run.init.config.others if run.init else {},
    )
    trained, stopped = {}, None
    try:
        for method in methods:
            torch.manual_seed(run.trainer.seed)
            kind = NETWORKS[method].load_training()
            config = kind.configure(config, run)
            network, fresh = start_network(kind, config, run.init, run.trainer.progress)
            training = kind(network, run, config, fresh)
            try:
                for stage in training.stages():
                    run.trainer.fit(stage)
            except Cancelled as stop:
                begun = {e.stage for e in run.trainer.history if e.epoch and e.method == method}
                if training.classifier_stage not in begun:
                    raise
                stopped = stop
            fit_novelty_threshold(network, run.data, training.embed_shapes)
            trained[method] = network
            if stopped:
                raise stopped
        probe = fit_probe(run) if set(methods) == set(NETWORKS) else None
    except Cancelled:
        if trained:
            with workspace.publishing() as staged:
                _write(run, config, trained, staged, finished=False)
        raise
    with workspace.publishing() as staged:
        if probe:
            replace_file(staged / PROBE_FILE, probe.to_bytes())
            config = replace(config, probe=run.data.classes)
        _write(run, config, trained, staged, finished=True)


def _write(
    run: Run, config: Config, trained: dict[str, Network], out: Path, finished: bool
) -> None:
    """Write the weights. A network that was not trained is copied from the starting weights."""
    data, init, classes, absent = run.data, run.init, {}, dict[str, Any]()
    starts: dict[str, Any] = dict.fromkeys(NETWORKS)  # the settings of the starting networks
    for method, row in NETWORKS.items():
        start = None
        if method in trained:
            start = kept_start(config, init, method)
            tensors = without_classifier(start, method) if start else None
            save_network(trained[method], out, method, tensors)
            classes[method] = data.classes
        elif init and _can_copy(init.config, method, config):
            shutil.copyfile(init.file(method), tensor_file(out, method))
            config = row.load_training().inherit(config, init.config)
            classes[method] = init.config.classes.get(method, ())
            start = init.start
        else:
            absent[method] = None
        starts[method] = start and getattr(start.config, method)
    if init and any(starts.values()):
        share = (init.start or init).config.dlan_share
        kept = Config(**starts, dlan_share=share, backbone_sha256=config.backbone_sha256)
        config = replace(config, start=kept)
    held = [Example(data.paths[i], data.classes[data.labels[i]]) for i in data.validation_indices]
    report = TrainingReport(run.recipe, run.trainer.seed, finished, held, run.trainer.history)
    replace_file(out / REPORT_FILE, to_json(report))
    about = f"{len(data.classes)} classes, {len(data.paths):,} models, {run.recipe.name} recipe"
    hashes = trained_on([data.contents[i] for i in data.train_indices], init)
    config = replace(config, **absent, classes=classes, description=about, trained_on=hashes)
    write_config(config, out)


def _can_copy(init: Config, method: str, config: Config) -> bool:
    """Whether `init` has the network, and weighs any class evidence of it as `config` does."""
    same_evidence = not init.classes.get(method) or init.evidence == config.evidence
    return method in init.methods and same_evidence


@contextmanager
def _locked(workspace: Workspace, resume: bool) -> Iterator[None]:
    workspace.open(resume)
    try:
        lock = FileLock(workspace.folder / "lock").acquire(timeout=0)
    except Timeout:
        raise TrainingError(f"Another run is training into {workspace.out} right now.") from None
    with lock:
        yield


@contextmanager
def _translated_errors() -> Iterator[None]:
    """Turn disk errors and a full GPU into a `TrainingError` that says what to do."""
    kept = "The finished epochs are kept: resume the run"
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise TrainingError(
                f"Training cannot use {error.filename}: {error.strerror}."
            ) from error
        raise TrainingError(f"The disk is full. {kept} when there is room.") from error
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
        raise TrainingError(
            f"The GPU ran out of memory. {kept} on the CPU or when it is free."
        ) from error
