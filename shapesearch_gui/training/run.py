"""One training run, from labelled models to a folder of weights."""

import errno
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.config import METHODS, Config
from shapesearch_gui.descriptors.dlan.network import Dlan
from shapesearch_gui.descriptors.downloads.hub import sha256
from shapesearch_gui.descriptors.gvcnn.descriptor import draw_views
from shapesearch_gui.descriptors.gvcnn.download import pretrained_file
from shapesearch_gui.descriptors.inference.device import choose_device, out_of_memory
from shapesearch_gui.descriptors.network import Network
from shapesearch_gui.descriptors.weights.loading import save_network
from shapesearch_gui.descriptors.weights.sets import (
    PREPROCESSING,
    REPORT_FILE,
    Weights,
    open_weights,
    tensor_file,
    write_config,
)
from shapesearch_gui.errors import Cancelled, DescriptorUnavailable, TrainingError
from shapesearch_gui.geometry.pose import find_pose
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example, read_dataset, to_json
from shapesearch_gui.training.data.training_set import TrainingSet, make_training_set
from shapesearch_gui.training.data.unseen import trained_on
from shapesearch_gui.training.data.view_features import fill_view_store, view_store
from shapesearch_gui.training.initialisation import config_for, fit_novelty_threshold, start_network
from shapesearch_gui.training.loop import Trainer
from shapesearch_gui.training.recipes import Recipe, choose_recipe
from shapesearch_gui.training.stages.dlan import DlanTraining
from shapesearch_gui.training.stages.gvcnn import GvcnnTraining
from shapesearch_gui.training.workspace import Epoch, TrainingReport, Workspace
from shapesearch_gui.writing import replace_file


@dataclass(frozen=True)
class _Run:
    recipe: Recipe
    training_set: TrainingSet
    init: Weights | None
    cache: Path
    trainer: Trainer


def train(
    dataset: str | Path | Sequence[Example],
    out: str | Path,
    *,
    method: str = "combined",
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
    if method not in ("combined", *METHODS):
        raise TrainingError(f"The method must be combined, gvcnn or dlan, not {method!r}.")
    methods = METHODS if method == "combined" else (method,)
    progress, chosen = progress or Progress(), choose_recipe(recipe, settings)
    init = init or chosen.init
    start = None if init == "none" else open_weights(init)
    examples = read_dataset(dataset) if isinstance(dataset, str | Path) else list(dataset)
    workspace, device = Workspace(Path(out).expanduser()), choose_device(device)
    plan = (PREPROCESSING, methods, replace(chosen, init=""), start and start.fingerprints, seed)
    with _translated_errors(), _locked(workspace, resume):
        features = Path(cache) if cache else workspace.folder / "features"
        training_set = make_training_set(examples, chosen, features, seed, progress)
        workspace.record_plan(
            (
                plan,
                training_set.contents,
                training_set.labels.tolist(),
                training_set.validation_indices.tolist(),
            )
        )
        trainer = Trainer(workspace.folder, device, seed, progress, on_epoch, training_set.noise)
        _train(_Run(chosen, training_set, start, features, trainer), methods, workspace)
    workspace.remove()
    return open_weights(workspace.out)


def _train(run: _Run, methods: Sequence[str], workspace: Workspace) -> None:
    config, trained = config_for(run.recipe, run.init, run.training_set.classes), {}
    stopped = None
    try:
        for method in methods:
            torch.manual_seed(run.trainer.seed)
            if method == "gvcnn":
                backbone = pretrained_file(run.recipe.gvcnn.backbone, run.trainer.progress)
                config = replace(config, backbone_sha256=sha256(backbone))
            network, fresh = start_network(config, method, run.init, run.trainer.progress)
            training = _training(run, config.backbone_sha256, network, fresh)
            try:
                for stage in training.stages():
                    run.trainer.fit(stage)
            except Cancelled as stop:
                begun = {e.stage for e in run.trainer.history if e.epoch and e.method == method}
                if training.classifier_stage not in begun:
                    raise
                stopped = stop
            fit_novelty_threshold(network, run.training_set, training.embed_shapes)
            trained[method] = network
            if stopped:
                raise stopped
    except Cancelled:
        if trained:
            with workspace.publishing() as staged:
                _write(run, config, trained, staged, finished=False)
        raise
    with workspace.publishing() as staged:
        _write(run, config, trained, staged, finished=True)


def _training(
    run: _Run, backbone: str, network: Network, fresh: bool
) -> DlanTraining | GvcnnTraining:
    device, progress = run.trainer.device, run.trainer.progress
    if isinstance(network, Dlan):
        return DlanTraining(network, run.training_set, run.recipe, fresh, device, progress)
    from shapesearch_gui.descriptors.gvcnn.network import Gvcnn

    assert isinstance(network, Gvcnn)
    config, inherited = network.config, None
    if run.init and run.init.config.gvcnn and run.init.config.gvcnn.tuned:
        inherited = run.init.fingerprint("gvcnn")
    seen = replace(config, fusion="groups", metric=True, size=0, hidden=0)  # these come later
    views = view_store(
        network,
        lambda shape: draw_views(shape, find_pose(shape, run.recipe.up), config),
        run.cache,
        (seen, backbone, inherited, run.recipe.up),
        device,
    )
    fill_view_store(views, run.training_set.paths, run.training_set.contents, progress)
    return GvcnnTraining(network, run.training_set, run.recipe, views, fresh, device, progress)


def _write(
    run: _Run, config: Config, trained: dict[str, Network], out: Path, finished: bool
) -> None:
    """A descriptor that was not trained is taken over from the starting weights, if it is there."""
    training_set, parts, classes = run.training_set, dict[str, Any](), {}
    for method in METHODS:
        if method in trained:
            save_network(trained[method], out, method)
            parts[method], classes[method] = getattr(config, method), training_set.classes
        elif run.init and method in run.init.methods and _takes_over(run.init, method, config):
            shutil.copyfile(run.init.file(method), tensor_file(out, method))
            parts[method] = getattr(run.init.config, method)
            classes[method] = run.init.config.classes.get(method, ())
            if method == "gvcnn":
                config = replace(config, backbone_sha256=run.init.config.backbone_sha256)
        else:
            parts[method] = None
    held = [
        Example(training_set.paths[i], training_set.classes[training_set.labels[i]])
        for i in training_set.validation_indices
    ]
    report = TrainingReport(run.recipe, run.trainer.seed, finished, held, run.trainer.history)
    replace_file(out / REPORT_FILE, to_json(report))
    sizes = f"{len(training_set.classes)} classes, {len(training_set.paths):,} models"
    about = f"{sizes}, {run.recipe.name} recipe"
    learnt = trained_on([training_set.contents[i] for i in training_set.train_indices], run.init)
    config = replace(config, **parts, classes=classes, description=about, trained_on=learnt)
    write_config(config, out)


def _takes_over(init: Weights, method: str, config: Config) -> bool:
    return not init.config.classes.get(method) or init.config.evidence == config.evidence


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
    """Being offline or out of room is no bug, and costs no checkpoint."""
    kept = "The finished epochs are kept: resume the run"
    try:
        yield
    except DescriptorUnavailable as error:
        raise DescriptorUnavailable(f"{error} Or train DLAN alone, which needs none.") from error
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
