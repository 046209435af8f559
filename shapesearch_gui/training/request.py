"""A training run as a record, so that it can be stored, resumed and shown as a command."""

import json
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from shapesearch_gui.descriptors.registry import COMBINED
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import Example, to_json
from shapesearch_gui.training.workspace import Epoch
from shapesearch_gui.writing import replace_file

FORMAT = 1


@dataclass(frozen=True)
class TrainingOptions:
    """Keywords of `train`, with its defaults."""

    method: str = COMBINED
    recipe: str = "fast"
    init: str | None = None
    seed: int = 0
    device: str = "auto"
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class TrainingRequest:
    """The examples and options of a run, as the wizard stores them."""

    title: str  # what the user calls these models
    examples: list[Example]
    repeats: list[str]  # see `VettedExamples.repeats`
    options: TrainingOptions = field(default_factory=TrainingOptions)
    format: int = FORMAT

    def write(self, file: Path) -> None:
        replace_file(file, to_json(self))

    @classmethod
    def read(cls, file: Path) -> "TrainingRequest":
        try:
            request = msgspec.convert(json.loads(file.read_bytes()), cls)
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise TrainingError(f"{file} is damaged, so its run cannot go on ({error}).") from error
        if request.format > FORMAT:
            raise TrainingError(f"{file} is from a newer release. Update ShapeSearch to resume it.")
        return request


def run_request(
    request: TrainingRequest, out: Path, progress: Progress, on_epoch: Callable[[Epoch], None]
) -> None:
    """Train as requested, resuming from any checkpoints in `out`."""
    from shapesearch_gui.training.run import train

    options = asdict(request.options)
    train(request.examples, out, **options, resume=True, progress=progress, on_epoch=on_epoch)


def command_line(dataset: Path, options: TrainingOptions) -> str:
    """The equivalent `shapesearch train` command, quoted for this system's shell."""
    words, usual = (
        ["shapesearch", "train", str(dataset), "--out", "my-weights"],
        asdict(TrainingOptions()),
    )
    for name, value in asdict(options).items():
        if name != "settings" and value != usual[name]:
            words += [f"--{name}", str(value)]
    for name, value in options.settings.items():
        words += ["--set", f"{name}={json.dumps(value, separators=(',', ':'))}"]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
