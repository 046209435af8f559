"""Join the single shapes that several threads bring into batches, which a GPU runs much faster."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from shapesearch_gui.descriptors.inference.runners import BATCH, Arrays, Outputs


class Batcher:
    """Runs all the shapes that have arrived while the last batch was running as the next batch."""

    def __init__(self, run: Callable[[Sequence[Arrays]], list[Outputs]]) -> None:
        self._run, self._running = run, threading.Lock()
        self._waiting: list[tuple[Arrays, Future[Outputs]]] = []

    def __call__(self, shape: Arrays) -> Outputs:
        result = Future[Outputs]()
        self._waiting.append((shape, result))
        with self._running:
            while not result.done():
                batch = [self._waiting.pop(0) for _ in range(min(len(self._waiting), BATCH))]
                try:
                    outputs = self._run([arrays for arrays, _ in batch])
                except Exception as error:  # noqa: BLE001 (each thread raises it)
                    for _, future in batch:
                        future.set_exception(error)
                else:
                    for (_, future), output in zip(batch, outputs, strict=True):
                        future.set_result(output)
        return result.result()


def one_at_a_time(
    run: Callable[[Sequence[Arrays]], list[Outputs]], device: str
) -> Callable[[Arrays], Outputs]:
    """Make a function of one shape for many threads. On a CPU they run side by side instead."""
    return (lambda shape: run([shape])[0]) if device == "cpu" else Batcher(run)
