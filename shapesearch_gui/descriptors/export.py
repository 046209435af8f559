"""Turns a torch network into an int8 ONNX graph, which CPUs run about twice as fast."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

_LEAST_QUANTISED = 30_000  # weights in a matrix; smaller ones cost little, and need their precision
_HEADS = ("/metric/", "/classifier/", "/compression/", "/output/")  # these run once a shape


def export(network: torch.nn.Module, example: Sequence[np.ndarray]) -> bytes:
    """`network` returns named tensors. `example` is its input for a batch of one.

    The graph takes a batch of one with any number of views or spheres.
    """
    tensors = tuple(torch.from_numpy(array) for array in example)
    inputs = [f"input{i}" for i in range(len(tensors))]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer remarks on every fixed size
        exact, quantised = Path(scratch, "exact.onnx"), Path(scratch, "quantised.onnx")
        torch.onnx.export(
            network.eval(),
            tensors,
            exact,
            input_names=inputs,
            output_names=list(network(*tensors)),
            dynamic_axes={name: {1: "parts"} for name in inputs},
            opset_version=20,
            dynamo=False,  # the tracer takes a tenth of the time
        )
        graph = onnx.load(exact)
        sizes = {weight.name: np.prod(weight.dims) for weight in graph.graph.initializer}
        large = [
            node.name + suffix
            for node in graph.graph.node
            if node.op_type in ("MatMul", "Gemm")
            and sizes.get(node.input[1], 0) >= _LEAST_QUANTISED
            and not any(head in node.name for head in _HEADS)
            and node.name.count("/") > 1  # in a layer of its own, as the patch filters are not
            for suffix in ("", "_MatMul")  # the quantiser's name for a Gemm that it has split
        ]
        if not large:
            return exact.read_bytes()
        logging.disable(logging.WARNING)  # it advises on the root logger
        try:
            # 7-bit weights: with 8, the sums overflow on x86 processors that lack VNNI.
            quantize_dynamic(
                graph,
                quantised,
                op_types_to_quantize=["MatMul"],
                nodes_to_quantize=large,
                weight_type=QuantType.QInt8,
                per_channel=True,
                reduce_range=True,
            )
        finally:
            logging.disable(logging.NOTSET)
        return quantised.read_bytes()
