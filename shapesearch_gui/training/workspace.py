"""What a run keeps in its output folder beside the weights. Nothing here needs torch."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.training.dataset import Example
from shapesearch_gui.training.recipes import Recipe
from shapesearch_gui.writing import replace_file

REPORT_FILE = "training.json"


@dataclass(frozen=True)
class Epoch:
    """What a user watches while training."""

    method: str
    step: int  # 1 or 2
    stage: str
    epoch: int  # from 1; 0 is the state on entering the stage
    epochs: int
    loss: float | None
    map: float  # on the validation models, in percent
    seconds: float  # spent in this stage so far


@dataclass(frozen=True)
class Report:
    """How a set of weights came to be. It names the user's files, so exports leave it out."""

    recipe: Recipe
    seed: int
    finished: bool
    held_out: list[Example]
    history: list[Epoch]


def read_report(out: Path) -> Report:
    try:
        return msgspec.convert(json.loads((out / REPORT_FILE).read_bytes()), Report)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise TrainingError(f"{out} holds no readable {REPORT_FILE} ({error}).") from error


@dataclass(frozen=True)
class Workspace:
    """The checkpoints and features of a run. They go when it has finished."""

    out: Path

    @property
    def folder(self) -> Path:
        return self.out / "unfinished"

    @property
    def resumable(self) -> bool:
        return self._plan.is_file()

    def open(self, resume: bool) -> None:
        """Nothing that is already in `out` gets overwritten, but by resuming its own run."""
        if self.resumable and not resume:
            raise TrainingError(
                f"{self.out} holds an unfinished run. Add --resume, or choose another folder."
            )
        others = self.out.is_dir() and any(path != self.folder for path in self.out.iterdir())
        if others and not self.resumable:
            what = "finished weights" if (self.out / REPORT_FILE).exists() else "other files"
            raise TrainingError(f"{self.out} already holds {what}. Choose a new or empty folder.")
        self.folder.mkdir(parents=True, exist_ok=True)

    def commit_to(self, plan: object) -> None:
        """Checkpoints are only good for the data and settings that made them."""
        digest = hashlib.sha256(msgspec.json.encode(plan)).hexdigest().encode()
        if self.resumable and self._plan.read_bytes() != digest:
            raise TrainingError(
                f"The run in {self.out} began with other models or settings, or in another "
                "release. Resume it with those, or train into another folder."
            )
        replace_file(self._plan, digest)

    def remove(self) -> None:
        shutil.rmtree(self.folder)

    @property
    def _plan(self) -> Path:
        return self.folder / "plan"
