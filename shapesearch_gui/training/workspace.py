"""What a run keeps in its output folder beside the weights. Nothing here needs torch."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from shapesearch_gui.descriptors.config import METHODS
from shapesearch_gui.descriptors.downloads.hub import sha256
from shapesearch_gui.descriptors.weights.sets import FILES, REPORT_FILE, remove_if_empty
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.recipes import Recipe
from shapesearch_gui.writing import replace_file

# Patterns for all that a run makes in its workspace, each folder after what it holds.
_MADE = (
    "features/" + "[0-9a-f]" * 16 + "/*",
    "features/" + "[0-9a-f]" * 16,
    "features",
    *(f"staged/{name}" for name in (*FILES, ".*.part")),
    "staged",
    *(f"{method}-*.safetensors" for method in METHODS),
    ".*.part",
    "lock",
    "plan",
)


@dataclass(frozen=True)
class Epoch:
    """The loss and validation score after one epoch."""

    method: str
    step: int  # 1 or 2
    stage: str
    epoch: int  # from 1; 0 is the state on entering the stage
    epochs: int
    loss: float | None
    map: float  # on the validation models, in percent
    seconds: float  # spent in this stage so far


@dataclass(frozen=True)
class TrainingReport:
    """The record of a run. It names the user's files, so exports leave it out."""

    recipe: Recipe
    seed: int
    finished: bool
    held_out: list[Example]
    history: list[Epoch]


def read_report(out: Path) -> TrainingReport:
    try:
        return msgspec.convert(json.loads((out / REPORT_FILE).read_bytes()), TrainingReport)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise TrainingError(f"{out} holds no readable {REPORT_FILE} ({error}).") from error


@dataclass(frozen=True)
class Workspace:
    """The folder with a run's checkpoints and features. It is deleted when the run finishes."""

    out: Path

    @property
    def folder(self) -> Path:
        return self.out / "unfinished"

    @property
    def resumable(self) -> bool:
        return self._plan.is_file()

    def open(self, resume: bool) -> None:
        """Create the workspace. Refuses an `out` that holds anything but an unfinished run."""
        ours = self._ledger.is_file() and not self.folder.is_symlink()
        begun = ours and self.resumable
        if begun and not resume:
            raise TrainingError(
                f"{self.out} holds an unfinished run. Add --resume, or choose another folder."
            )
        held = set(self.out.iterdir()) if self.out.is_dir() else set()
        if not begun and held - ({self.folder} if ours else set()):
            what = "weights" if (self.out / REPORT_FILE).exists() else "other files"
            raise TrainingError(f"{self.out} already holds {what}. Choose a new or empty folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        self._ledger.touch()
        self._check_outputs()

    def record_plan(self, plan: object) -> None:
        """Store a hash of the data and settings. Refuses to resume a run that had others."""
        digest = hashlib.sha256(msgspec.json.encode(plan)).hexdigest().encode()
        if self.resumable and self._plan.read_bytes() != digest:
            raise TrainingError(
                f"The run in {self.out} began with other models or settings, or in another "
                "release. Resume it with those, or train into another folder."
            )
        replace_file(self._plan, digest)

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yield a folder in which to write the weights, and then move them into `out`."""
        staged = self.folder / "staged"
        staged.mkdir(exist_ok=True)
        yield staged
        self._check_outputs()
        files = [staged / name for name in FILES if (staged / name).exists()]
        with self._ledger.open("a") as ledger:
            ledger.writelines(f"{sha256(file)}\n" for file in files)
        for file in files:
            file.replace(self.out / file.name)

    def remove(self) -> None:
        """Delete what the run made in the workspace. Anything else stays, with the folder."""
        for pattern in (*_MADE, self._ledger.name):
            for path in list(self.folder.glob(pattern)):
                remove_if_empty(path) if path.is_dir() else path.unlink()
        remove_if_empty(self.folder)

    def _check_outputs(self) -> None:
        written = self._ledger.read_text().split()
        for file in (self.out / name for name in FILES):
            if os.path.lexists(file) and not (file.is_file() and sha256(file) in written):
                raise TrainingError(
                    f"{file} was not written by this run, which would replace it. "
                    "Move it away, and resume the run."
                )

    @property
    def _plan(self) -> Path:
        return self.folder / "plan"

    @property
    def _ledger(self) -> Path:
        """Marks the folder as ours, and lists the SHA-256 of each file that we put in `out`."""
        return self.folder / "written-by-shapesearch"
