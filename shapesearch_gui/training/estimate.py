"""Estimates how long a run will take on this machine, by timing a short trial.

The trial is the real `train` on a few of the models, with the real networks and batch sizes, and a
few batches in each stage. Only `estimate_time` needs torch.
"""

import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from shapesearch_gui.descriptors.inference.device import available_devices, choose_device, cores
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.progress import Progress
from shapesearch_gui.training import comparison
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.networks import NETWORKS
from shapesearch_gui.training.recipes import Recipe, Schedule, choose_recipe
from shapesearch_gui.training.request import TrainingRequest, run_request
from shapesearch_gui.training.workspace import Epoch

_BATCHES = 4  # the first is slower than the rest
_CLASSES = 3
_PER_CLASS = 5  # models; about as many as each validation embeds of a small class


@dataclass(frozen=True)
class TimeEstimate:
    """The expected duration of each phase of a run."""

    phases: dict[str, float]  # seconds, by the titles that `train` gives its progress, in order
    comparing: float  # seconds for `comparison.compare` afterwards
    device: str
    devices: list[str]  # all that this machine has

    @property
    def seconds(self) -> float:
        return sum(self.phases.values()) + self.comparing

    def left(self, progress: Progress) -> float | None:
        """The seconds of training left. As a phase goes on, its measured pace counts more."""
        titles = list(self.phases)
        if progress.title not in titles:
            return None
        share = min(progress.done / progress.total, 1) if progress.total else 0
        planned = self.phases[progress.title] * (1 - share)
        trust = min(4 * share, 1)
        later = sum(self.phases[title] for title in titles[titles.index(progress.title) + 1 :])
        return later + (1 - trust) * planned + trust * (progress.seconds_left or planned)


@dataclass
class Phase:
    """The timings of one stage of the trial, in seconds on the monotonic clock."""

    title: str
    total: int | None
    schedule: str  # the recipe's name for it, if it has epochs
    began: float
    steps: list[float] = field(default_factory=list)
    validated: list[float] = field(default_factory=list)  # the ends of its epochs
    ended: float = 0.0


class _Stopwatch(Progress):
    def __init__(self, outer: Progress) -> None:
        super().__init__()
        self.phases: list[Phase] = []
        self._outer, self._schedule = outer, ""

    @property
    def cancelled(self) -> bool:
        return self._outer.cancelled

    def stage(self, title: str, total: int | None = None) -> None:
        super().stage(title, total)
        self._outer.stage(title, total)
        self.stop()
        self.phases.append(Phase(title, total, self._schedule, time.monotonic()))
        self._schedule = ""

    def advance(self, steps: int = 1) -> None:
        self.phases[-1].steps += [time.monotonic()] * steps
        self._outer.advance(steps)

    def epoch(self, epoch: Epoch) -> None:
        if epoch.epoch:
            self.phases[-1].validated.append(time.monotonic())
        else:  # told just before the stage begins
            self._schedule = f"{epoch.method}_{epoch.stage}"

    def stop(self) -> None:
        if self.phases:
            self.phases[-1].ended = time.monotonic()


def estimate_time(request: TrainingRequest, progress: Progress) -> TimeEstimate:
    """Time a trial and scale it up. Raises what the run would, as for a missing backbone."""
    # Loading these takes seconds that a second run in this process does not pay.
    import shapesearch_gui.training.run  # noqa: F401

    for network in NETWORKS.values():
        network.load_training()
    options = request.options
    recipe, settings = choose_recipe(options.recipe, options.settings), dict(options.settings)
    for name, schedule in vars(recipe).items():
        if isinstance(schedule, Schedule) and schedule.epochs:
            settings |= {f"{name}.epochs": 1, f"{name}.least_steps": _BATCHES}
    train_part = [example for example in request.examples if example.part == "train"]
    repeats = set(request.repeats)
    few = _trial_examples([example for example in train_part if example.path not in repeats])
    trial = TrainingRequest("", few, [], replace(options, settings=settings))
    watch = _Stopwatch(progress)
    try:
        with tempfile.TemporaryDirectory(prefix="shapesearch-") as scratch:
            run_request(trial, Path(scratch), watch, watch.epoch)
    except OSError as error:
        raise TrainingError(f"The temporary folder cannot be used: {error.strerror}.") from error
    watch.stop()
    phases = extrapolate(watch.phases, recipe, few, train_part)
    per_model = [phase for phase in watch.phases if not phase.schedule and phase.total == len(few)]
    compared = len(comparison.limit_per_class(request.examples))
    comparing = 2 * sum(_for_models(phase, compared) for phase in per_model[:2])
    return TimeEstimate(phases, comparing, choose_device(options.device), available_devices())


def extrapolate(
    phases: Sequence[Phase], recipe: Recipe, few: Sequence[Example], many: Sequence[Example]
) -> dict[str, float]:
    """Predict each phase's seconds with the `many` models, from its times with the `few`."""
    from shapesearch_gui.training.loop import epochs_and_batches

    trained, gallery = _split(many, recipe)
    seconds: dict[str, float] = {}
    for phase in phases:
        if phase.schedule:
            size = recipe.epoch_size(phase.schedule, trained)
            epochs, batches = epochs_and_batches(getattr(recipe, phase.schedule), size)
            batch = _typical(phase, phase.steps)
            validating = _typical(phase, phase.validated) * gallery / _split(few, recipe)[1]
            rest = phase.ended - phase.validated[-1]
            seconds[phase.title] = epochs * (batches * batch + validating) + rest
        elif phase.total == len(few):
            seconds[phase.title] = _for_models(phase, len(many))
        elif phase.total is None:  # Any other phase is a download, which is now done.
            seconds[phase.title] = phase.ended - phase.began
    return seconds


def _typical(phase: Phase, ends: list[float]) -> float:
    """The median seconds of a batch or a validation, each timed from the end of the one before."""
    moments = sorted([phase.began, *phase.steps, *phase.validated])
    return statistics.median_low(end - start for start, end in pairwise(moments) if end in ends)


def _for_models(phase: Phase, models: int) -> float:
    """Scale a phase's time to so many models, counting its start-up time only once."""
    first = min(cores(), len(phase.steps) // 2)
    if len(set(phase.steps)) <= 2:  # all in a batch or two
        return (phase.ended - phase.began) * models / len(phase.steps)
    pace = (phase.steps[-1] - phase.steps[first - 1]) / (len(phase.steps) - first)
    return max(phase.ended - phase.began + pace * (models - len(phase.steps)), pace * models)


def _trial_examples(examples: Sequence[Example]) -> list[Example]:
    """A few models of the largest classes, enough to keep every core busy."""
    per_model = max(_PER_CLASS, cores())
    largest = Counter(example.label for example in examples).most_common(_CLASSES)
    return [
        e for label, _ in largest for e in [e for e in examples if e.label == label][:per_model]
    ]


def _split(examples: Sequence[Example], recipe: Recipe) -> tuple[int, int]:
    """About how many models are trained on, and how many each validation embeds."""
    trained = gallery = 0
    for size in Counter(example.label for example in examples).values():
        held = max(round(recipe.validation * size), 1)
        trained, gallery = trained + size - held, gallery + min(max(held, _PER_CLASS), size)
    return trained, gallery
