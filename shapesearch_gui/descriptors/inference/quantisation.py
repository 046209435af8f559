"""Rounds an ONNX graph's large matrix products to int8, which CPUs run about twice as fast.

One scale serves a product's whole input, so a few huge values can drown all the others, and
transformers have such values. A trial run finds them.
"""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.numpy_helper import from_array, to_array
from onnxruntime.quantization import QuantType, quantize_dynamic

_LEAST_QUANTISED = 30_000  # weights in a matrix; smaller ones cost little, and need their precision
_HEADS = ("/metric/", "/classifier/", "/compression/", "/output/")  # these run once a shape
_MOST_ERROR = 0.1  # of a typical row of the input; usually it is near 0.03


def quantise(model: onnx.ModelProto, feed: Mapping[str, np.ndarray]) -> bytes:
    """`feed` is an input like real ones. `model` is changed."""
    weights = {weight.name: weight for weight in model.graph.initializer}
    products = [
        node
        for node in model.graph.node
        if node.op_type in ("MatMul", "Gemm")
        and node.input[1] in weights
        and np.prod(weights[node.input[1]].dims) >= _LEAST_QUANTISED
        and not any(head in node.name for head in _HEADS)
        and node.name.count("/") > 1  # in a layer of its own, as the patch filters are not
    ]
    if not products:
        return model.SerializeToString()
    chosen = []
    for node, rows in zip(products, _inputs_of(products, model, feed), strict=True):
        if _rounding_error(rows / _even_out(node, rows, model.graph)) <= _MOST_ERROR:
            chosen += [node.name, node.name + "_MatMul"]  # the latter for a Gemm that gets split
    if not chosen:  # to the quantiser, none means all
        return model.SerializeToString()
    with tempfile.TemporaryDirectory() as scratch:
        logging.disable(logging.WARNING)  # it advises on the root logger
        try:
            # 7-bit weights: with 8, the sums overflow on x86 processors that lack VNNI.
            quantize_dynamic(
                model,
                file := Path(scratch, "quantised.onnx"),
                op_types_to_quantize=["MatMul"],
                nodes_to_quantize=chosen,
                weight_type=QuantType.QInt8,
                per_channel=True,
                reduce_range=True,
            )
        finally:
            logging.disable(logging.NOTSET)
        return file.read_bytes()


def _inputs_of(
    nodes: Sequence[onnx.NodeProto], model: onnx.ModelProto, feed: Mapping[str, np.ndarray]
) -> list[np.ndarray]:
    """What each product multiplies, as (rows, channels)."""
    names = [node.input[0] for node in nodes]
    outputs, before = model.graph.output, len(model.graph.output)
    outputs.extend(onnx.ValueInfoProto(name=name) for name in set(names))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    run = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    del outputs[before:]
    found = run.run(names, {used.name: feed[used.name] for used in run.get_inputs()})
    return [values.reshape(-1, values.shape[-1]) for values in found]


def _even_out(product: onnx.NodeProto, rows: np.ndarray, graph: onnx.GraphProto) -> np.ndarray:
    """Move half of each channel's size from a layer norm into the matrix that follows it.

    The product stays the same (Xiao et al., "SmoothQuant", 2023). Returns the channels' divisors.
    """
    weights = {weight.name: weight for weight in graph.initializer}
    norm = next((node for node in graph.node if product.input[0] in node.output), None)
    if product.op_type != "MatMul" or not norm or norm.op_type != "LayerNormalization":
        return np.ones(1)
    names = [*norm.input[1:], product.input[1]]
    uses = [name for node in graph.node for name in node.input]
    if not weights.keys() >= set(names) or any(uses.count(n) > 1 for n in (*names, *norm.output)):
        return np.ones(1)
    matrix = to_array(weights[product.input[1]])
    divisors = np.sqrt(np.abs(rows).max(0).clip(1e-3) / np.abs(matrix).max(1).clip(1e-5))
    for name in norm.input[1:]:
        weights[name].CopyFrom(from_array(to_array(weights[name]) / divisors, name))
    weights[names[-1]].CopyFrom(from_array(matrix * divisors[:, None], names[-1]))
    return divisors


def _rounding_error(rows: np.ndarray) -> float:
    step = np.ptp(rows) / 255 + 1e-12
    errors = np.linalg.norm(np.round(rows / step) * step - rows, axis=1)
    return float(np.median(errors / (np.linalg.norm(rows, axis=1) + 1e-12)))
