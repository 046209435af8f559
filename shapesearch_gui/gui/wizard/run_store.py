"""Where a library keeps the wizard's one run, from its start until it is saved or discarded."""

import errno
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.weights.sets import CONFIG_FILE, remove_files, remove_if_empty
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.gui.wizard import RUN_FOLDER
from shapesearch_gui.training.data.dataset import Example, write_dataset
from shapesearch_gui.training.request import TrainingRequest
from shapesearch_gui.training.workspace import Workspace


class RunStore:
    """The files of the wizard's run: its request, its weights and a lock."""

    def __init__(self, library: Path) -> None:
        self._run, self._lists = library / RUN_FOLDER, library / "training lists"
        self._request_file = self._run / "order.json"
        self.out = self._run / "weights"
        self._lock = FileLock(library / "training.lock", thread_local=False)

    @property
    def has_run(self) -> bool:
        return self._request_file.is_file()

    @property
    def has_weights(self) -> bool:
        """Whether there are weights: the final ones, or the best at the time of a stop."""
        return (self.out / CONFIG_FILE).is_file()

    @property
    def finished(self) -> bool:
        return self.has_weights and not Workspace(self.out).resumable

    def lock(self) -> None:
        """Lock out other windows until `release`, or until this process ends."""
        try:
            if not self._lock.is_locked:
                with _translated_errors():
                    self._lock.acquire(timeout=0)
        except Timeout:
            raise TrainingError(
                "Another window has the training wizard for this library. Close it first."
            ) from None

    def release(self) -> None:
        self._lock.release()

    def read_request(self) -> TrainingRequest:
        return TrainingRequest.read(self._request_file)

    def write_request(self, request: TrainingRequest) -> None:
        if not self.has_run and os.path.lexists(self.out):
            raise TrainingError(f"{self.out} was not made by the wizard. Move it away.")
        with _translated_errors():
            self._run.mkdir(exist_ok=True)
            request.write(self._request_file)

    def clear(self) -> None:
        """Delete the run's own files. The library's folder may also hold the user's."""
        with _translated_errors():
            discarded = self._request_file.with_suffix(".discarded")
            if self.has_run:
                self._request_file.replace(discarded)  # first, so that half a run is never offered
            if discarded.exists():
                Workspace(self.out).remove()
                remove_files(self.out)
                discarded.unlink()
                remove_if_empty(self._run)

    def write_list(self, examples: Sequence[Example]) -> Path:
        """Write a JSON list of these models for the command line. It outlasts the run."""
        file = self._lists / f"{hashlib.sha256(repr(examples).encode()).hexdigest()[:8]}.json"
        with _translated_errors():
            self._lists.mkdir(exist_ok=True)
            write_dataset(examples, file)
        return file


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise TrainingError("The disk is full. Make some room, and try again.") from error
        raise TrainingError(f"Training cannot use {error.filename}: {error.strerror}.") from error
