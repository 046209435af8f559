"""Turns a torch network into an int8 ONNX graph."""

import threading
import warnings
from collections.abc import Sequence

import numpy as np
import onnx_ir as ir
import torch
from onnxscript import optimizer

from shapesearch_gui.descriptors.inference.quantisation import quantise

_EXPORTING = threading.Lock()  # torch.export changes global state while it traces
_ANY_SIZE = 1 << 31


def export(network: torch.nn.Module, example: Sequence[np.ndarray]) -> bytes:
    """`network` returns named tensors. `example` is its input for one shape, with no batch axis.

    The graph takes a batch of one, and any number of views or spheres if the example has several.
    """
    feed = {f"input{i}": array[None] for i, array in enumerate(example)}
    tensors = tuple(torch.from_numpy(array) for array in feed.values())
    with _EXPORTING, warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            network.eval(),
            tensors,
            input_names=list(feed),
            dynamic_shapes=[{1: torch.export.Dim.AUTO} for _ in tensors],
            opset_version=20,
            dynamo=True,
            optimize=False,  # ONNX Runtime does that in a tenth of the time
            verbose=False,
        )
        names = list(network(*tensors))
    assert program
    model = program.model
    optimizer.inline(model)
    optimizer.fold_constants(model, input_size_limit=_ANY_SIZE, output_size_limit=_ANY_SIZE)
    optimizer.remove_unused_nodes(model)
    _name_outputs(model.graph, names)
    quantise(model, feed)
    optimizer.remove_unused_nodes(model)
    ir.passes.common.ClearMetadataAndDocStringPass()(model)  # stack traces, with paths
    return ir.to_proto(model).SerializeToString()


def _name_outputs(graph: ir.Graph, names: list[str]) -> None:
    """Each gets a node of its own, since one tensor may be returned under two names."""
    for node in graph:  # torch names them after its operators, such as "embedding"
        for value in node.outputs:
            value.name = f"/{value.name}"
    for place, name in enumerate(names):
        value = graph.outputs[place]
        named = ir.Value(name=name, type=value.type, shape=value.shape)
        graph.append(ir.node("Identity", [value], outputs=[named]))
        graph.outputs[place] = named
