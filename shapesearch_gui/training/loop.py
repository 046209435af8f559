"""The training loop that every stage of both networks runs in."""

import math
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from shapesearch_gui.descriptors.inference.device import mixed_precision
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.progress import Progress
from shapesearch_gui.training import checkpoints
from shapesearch_gui.training.checkpoints import Checkpoint, State
from shapesearch_gui.training.recipes import Schedule
from shapesearch_gui.training.workspace import Epoch

T = TypeVar("T")
_MOST_EPOCHS = 25  # that `least_steps` may add; beyond it, epochs grow longer instead
_ACCUMULATED = 0.1  # from 0, AdaGrad's first step moves every weight by the whole rate
_WARM_UP = 0.08  # of the steps


@dataclass(frozen=True)
class Stage:
    """A part of training that has one loss and one schedule."""

    method: str
    step: int
    name: str
    title: str
    schedule: Schedule
    size: int  # what an epoch covers, in the unit of `schedule.batch`
    module: nn.Module  # everything that the stage runs
    trainable: Sequence[tuple[nn.Module, float]]  # each with a factor on the learning rate
    draw: Callable[[np.random.Generator], Any]  # a new batch; in another thread, so without torch
    loss: Callable[[Any], Tensor]  # of that batch
    validate: Callable[[], float]  # higher is better


def epochs_and_batches(schedule: Schedule, size: int) -> tuple[int, int]:
    """The number of epochs, and of batches in each."""
    batches = math.ceil(size / schedule.batch)
    if schedule.epochs == 0 or schedule.epochs * batches >= schedule.least_steps:
        return schedule.epochs, batches
    epochs = max(schedule.epochs, min(math.ceil(schedule.least_steps / batches), _MOST_EPOCHS))
    return epochs, math.ceil(schedule.least_steps / epochs)


def training_precision(device: str) -> AbstractContextManager[object]:
    """Mixed precision. A CPU with instructions for bfloat16 trains about twice as fast in it."""
    if device == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.autocast(device, torch.bfloat16)
    return mixed_precision(device)


def in_chunks(work: Callable[[np.ndarray], Tensor], models: np.ndarray, size: int) -> Tensor:
    """Run `work` on `size` models at a time, and concatenate its rows.

    They go straight into one tensor. Small results kept between large temporaries would stop the
    heap from reusing that memory: gigabytes, over a few thousand models.
    """
    first = work(models[:size])
    rows = first.new_empty((len(models), *first.shape[1:]))
    rows[:size] = first
    for start in range(size, len(models), size):
        rows[start : start + size] = work(models[start : start + size])
    return rows


@dataclass
class Trainer:
    """Runs stages, each from its checkpoint if it has one."""

    folder: Path
    device: str
    seed: int
    progress: Progress
    on_epoch: Callable[[Epoch], None] = lambda epoch: None
    tie: float = 0.0  # validation scores this close count as equal, and the later epoch wins
    history: list[Epoch] = field(default_factory=list)

    def fit(self, stage: Stage) -> None:
        """Train a stage. Its modules end at their best epoch, even if it is cancelled."""
        epochs, batches = epochs_and_batches(stage.schedule, stage.size)
        if not epochs:
            return
        trainable = nn.ModuleList(module for module, _ in stage.trainable)
        stage.module.to(self.device).requires_grad_(False)
        trainable.to(self.device).requires_grad_(True)
        optimiser = _optimiser(stage, self.device)
        file = self.folder / f"{stage.method}-{stage.name}.safetensors"
        if file.exists():
            stored = Checkpoint.read(file)
            history, best = stored.history, stored.best
            trainable.load_state_dict(stored.latest)
            checkpoints.restore_optimiser(optimiser, stored.optimiser)
        else:
            history = [self._record(stage, 0, epochs, None, 0.0)]
            best = checkpoints.snapshot(trainable.state_dict())
        try:
            for record in history:
                self._publish(record)
            self.progress.stage(stage.title, (epochs - history[-1].epoch) * batches)
            scaler = torch.amp.GradScaler(self.device, enabled=self.device == "cuda")
            for epoch in range(history[-1].epoch, epochs):
                started = time.monotonic() - history[-1].seconds
                loss = self._epoch(stage, optimiser, scaler, epoch, epochs, batches)
                record = self._record(stage, epoch + 1, epochs, loss, time.monotonic() - started)
                latest: State = checkpoints.snapshot(trainable.state_dict())
                if record.map >= max(earlier.map for earlier in history) - self.tie:
                    best = latest
                history.append(record)
                moments = checkpoints.optimiser_state(optimiser) if epoch + 1 < epochs else {}
                Checkpoint(history, checkpoints.snapshot(best), latest, moments).write(file)
                self._publish(record)
        finally:
            trainable.load_state_dict(best)
            stage.module.eval()

    def _epoch(
        self,
        stage: Stage,
        optimiser: torch.optim.Optimizer,
        scaler: torch.amp.GradScaler,
        epoch: int,
        epochs: int,
        batches: int,
    ) -> float:
        # Seeded by its place in the run, so that a resumed run equals an unbroken one.
        random = np.random.default_rng([self.seed, zlib.crc32(stage.name.encode()), epoch])
        torch.manual_seed(int(random.integers(2**31)))
        stage.module.eval()
        for module, _ in stage.trainable:
            module.train()
        total = 0.0
        for batch, drawn in enumerate(_one_ahead(lambda: stage.draw(random), batches)):
            done = (epoch * batches + batch + 0.5) / (epochs * batches)
            rate_factor = min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * (
                    rate_factor if stage.schedule.optimiser == "adamw" else 1
                )
            with training_precision(self.device):
                loss = stage.loss(drawn)
            optimiser.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimiser)
            scaler.update()
            total += loss.item()
            self.progress.advance()
        if not math.isfinite(total):
            raise TrainingError(f"{stage.title}: the loss is not a number. Try a lower rate.")
        return total / batches

    def _record(
        self, stage: Stage, epoch: int, epochs: int, loss: float | None, seconds: float
    ) -> Epoch:
        stage.module.eval()
        with torch.no_grad(), training_precision(self.device):
            score = stage.validate()
        return Epoch(
            stage.method, stage.step, stage.name, epoch, epochs, loss, score, round(seconds, 1)
        )

    def _publish(self, record: Epoch) -> None:
        self.history.append(record)
        self.on_epoch(record)


def _one_ahead(draw: Callable[[], T], count: int) -> Iterator[T]:
    """Draw each batch while the one before it is learnt from."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(draw)
        for left in reversed(range(count)):
            drawn = coming.result()
            coming = thread.submit(draw) if left else coming
            yield drawn


def _optimiser(stage: Stage, device: str) -> torch.optim.Optimizer:
    schedule = stage.schedule
    groups = [
        {
            "params": parameters,
            "peak": schedule.rate * share,
            "weight_decay": schedule.decay * matrices,
        }
        for module, share in stage.trainable
        for matrices in (False, True)  # biases and norms do not decay
        if (parameters := [p for p in module.parameters() if (p.ndim > 1) == matrices])
    ]
    if schedule.optimiser == "adagrad":
        return torch.optim.Adagrad(groups, initial_accumulator_value=_ACCUMULATED)
    # Fused Adam and the loss scaler fail on MPS (pytorch#142397, #186360).
    return torch.optim.AdamW(groups, fused=device != "mps")
