"""Runs a network on NumPy arrays: through ONNX Runtime on a CPU, through torch on a GPU."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from shapesearch_gui.descriptors.inference.device import (
    cores,
    exclusive,
    mixed_precision,
    out_of_memory,
)

if TYPE_CHECKING:
    import onnxruntime
    from torch import nn

Arrays = Sequence[np.ndarray]  # a network's arguments for one shape, with no batch axis
Outputs = dict[str, np.ndarray]  # and its named results for that shape
BATCH = 32  # shapes that a GPU takes at once
_AGREEMENT = 0.99  # the least cosine between a GPU's embedding and the CPU's
_TENSOR_FOLDER = "session.model_external_initializers_file_folder_path"


class Runner(Protocol):
    def __call__(self, shapes: Sequence[Arrays], hurry: bool = False) -> list[Outputs]:
        """Safe to call from several threads. `hurry` lets one call use several cores."""


class Graph(NamedTuple):
    content: bytes  # in ONNX's format
    folder: Path | None = None  # that holds its large tensors, if they are not in `content`


class OnnxRunner:
    """One shape at a time: int8 ranges follow the input, so a batch would change the results."""

    def __init__(
        self, graph: Graph, hurry: bool = False, again: Callable[[], Graph] | None = None
    ) -> None:
        """With `hurry` the first call will be in one. With `again`, others may differ from it.

        They need a second session, and by then the graph's files may have been deleted.
        """
        self._again, self._sessions = again, {hurry: self._session(graph, hurry)}
        if not again:
            self._sessions[not hurry] = self._sessions[hurry]

    def __call__(self, shapes: Sequence[Arrays], hurry: bool = False) -> list[Outputs]:
        if self._again and hurry not in self._sessions:
            self._sessions[hurry] = self._session(self._again(), hurry)
        session, results = self._sessions[hurry], []
        names = [output.name for output in session.get_outputs()]
        for arrays in shapes:
            # The export drops inputs that the network ignores; the rest end on their position.
            feed = {i.name: arrays[int(i.name[-1])][None] for i in session.get_inputs()}
            results.append({n: v[0] for n, v in zip(names, session.run(None, feed), strict=True)})
        return results

    def _session(self, graph: Graph, hurry: bool) -> "onnxruntime.InferenceSession":
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(cores(), 8) if hurry else 1
        options.enable_cpu_mem_arena = not hurry  # which would hold on to a query's memory
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if graph.folder:
            options.add_session_config_entry(_TENSOR_FOLDER, os.fsencode(graph.folder))
        return onnxruntime.InferenceSession(graph.content, options, ["CPUExecutionProvider"])


class TorchRunner:
    """Runs shapes in batches, which it halves whenever the device runs out of memory."""

    def __init__(self, network: "nn.Module", device: str) -> None:
        with exclusive(device):
            self._network, self._device = network.to(device).eval(), device
        self.batch = BATCH

    def __call__(self, shapes: Sequence[Arrays], hurry: bool = False) -> list[Outputs]:
        results: list[Outputs] = []
        while some := shapes[len(results) : len(results) + self.batch]:
            try:
                with exclusive(self._device):
                    results += self._run(some)
            except RuntimeError as error:
                if len(some) == 1 or not out_of_memory(error):
                    raise
                self.batch = len(some) // 2
        return results

    def _run(self, shapes: Sequence[Arrays]) -> list[Outputs]:
        import torch

        batch = [torch.from_numpy(np.stack(a)).to(self._device) for a in zip(*shapes, strict=True)]
        with torch.inference_mode(), mixed_precision(self._device):
            found = self._network(*batch)
        arrays = {
            n: (v.float() if v.is_floating_point() else v).cpu().numpy() for n, v in found.items()
        }
        return [{name: values[i] for name, values in arrays.items()} for i in range(len(shapes))]


def checked_runner(network: "nn.Module", example: Arrays, device: str) -> TorchRunner:
    """Put a network on a GPU. Raises `RuntimeError` unless it embeds `example` as a CPU does."""
    wanted = TorchRunner(network, "cpu")([example])[0]["embedding"]
    runner = TorchRunner(network, device)
    if not runner([example])[0]["embedding"] @ wanted >= _AGREEMENT * (wanted @ wanted):
        raise RuntimeError("its results differ from the CPU's")
    return runner


def runner_for(network: "nn.Module", example: Arrays, device: str) -> Runner:
    """The quickest way to run `network` many times. `example` is its input for some shape."""
    if device != "cpu":
        return TorchRunner(network, device)
    from shapesearch_gui.descriptors.inference.export import export

    return OnnxRunner(Graph(export(network, example)))
