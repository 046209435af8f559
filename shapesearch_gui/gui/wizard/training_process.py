"""The process that trains, so that the window never loads torch and outlives any crash of it."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.processes.child import ChildEnded, ChildProcess
from shapesearch_gui.processes.server import UnexpectedError
from shapesearch_gui.progress import Progress

T = TypeVar("T")
# torch's threads would spin while they wait for each other, which makes small batches many times
# slower as soon as anything else wants a core.
_ENVIRONMENT = {"OMP_WAIT_POLICY": "passive"}
_NICENESS = 3  # Searches in the window come first.


class TrainingProcess(ChildProcess):
    """A child process of low priority, whose crashes become a `TrainingError`."""

    def __init__(self) -> None:
        super().__init__(_ENVIRONMENT, _NICENESS)

    def run(
        self,
        function: Callable[..., T],
        *arguments: object,
        progress: Progress,
        on_epoch: Callable[[Any], None] | None = None,
        patience: float = math.inf,
    ) -> T:
        """Run a module's function there, with `progress` and any `on_epoch` as its keywords."""
        relay = {"on_epoch": on_epoch} if on_epoch else {}
        try:
            return self.call(
                function, *arguments, progress=progress, relay=relay, patience=patience
            )
        except UnexpectedError as error:
            raise TrainingError(f"Training failed ({error.summary}).") from error
        except ChildEnded:
            raise TrainingError(
                "The training process ended unexpectedly, perhaps because the memory ran out. "
                "Any finished epochs are kept."
            ) from None
