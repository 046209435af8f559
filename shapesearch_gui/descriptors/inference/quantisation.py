"""Rounds an ONNX graph's large matrix products to int8, which CPUs run about twice as fast.

One scale serves a product's whole input, so a few huge values can drown all the others, and
transformers have such values. A trial run finds them.
"""

import ast
from collections.abc import Mapping, Sequence

import numpy as np
import onnx_ir as ir
import onnxruntime

_LEAST_QUANTISED = 30_000  # weights in a matrix; smaller ones cost little, and need their precision
_HEADS = {"metric", "classifier", "compression", "output"}  # these run once a shape
_MOST_ERROR = 0.1  # of a typical row of the input; usually it is near 0.03
_LARGEST = 64  # of a rounded weight: at 127, the sums overflow on x86 processors that lack VNNI
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators


def quantise(model: ir.Model, feed: Mapping[str, np.ndarray]) -> None:
    """Change the model in place. `feed` is an input like real ones."""
    products = [node for node in model.graph if _is_large_product(node)]
    if not products:
        return
    model.opset_imports[_RUNTIME] = 1
    for node, rows in zip(products, _inputs_of(products, model, feed), strict=True):
        divisors = _channel_divisors(node, rows)
        if _rounding_error(rows / divisors) <= _MOST_ERROR:
            _round(node, divisors, model.graph)


def _is_large_product(node: ir.Node) -> bool:
    if node.op_type not in ("MatMul", "Gemm") or not _is_constant(node.inputs[1]):
        return False
    # The modules around it, from the network, which has no name, to the operator itself.
    modules = ast.literal_eval(node.metadata_props["pkg.torch.onnx.name_scopes"])[1:-1]
    return (
        _matrix(node).size >= _LEAST_QUANTISED
        and bool(modules)  # in a layer of its own, as the patch filters are not
        and _HEADS.isdisjoint(modules[0].split("."))
    )


def _inputs_of(
    nodes: Sequence[ir.Node], model: ir.Model, feed: Mapping[str, np.ndarray]
) -> list[np.ndarray]:
    """What each product multiplies, as (rows, channels)."""
    names = [node.inputs[0].name for node in nodes if node.inputs[0]]
    trial = ir.to_proto(model)
    for name in set(names) - {output.name for output in trial.graph.output}:
        trial.graph.output.add(name=name)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    run = onnxruntime.InferenceSession(trial.SerializeToString(), options, ["CPUExecutionProvider"])
    found = run.run(names, {used.name: feed[used.name] for used in run.get_inputs()})
    return [values.reshape(-1, values.shape[-1]) for values in found]


def _channel_divisors(product: ir.Node, rows: np.ndarray) -> np.ndarray:
    """The half of each channel's size that can move from a layer norm into the matrix after it.

    The product stays the same (Xiao et al., "SmoothQuant", 2023). With no such norm, one 1.
    """
    normed = product.inputs[0]
    norm = normed.producer() if normed else None
    if not (normed and norm and norm.op_type == "LayerNormalization"):
        return np.ones(1, np.float32)
    if len(normed.uses()) > 1 or normed.is_graph_output():
        return np.ones(1, np.float32)
    largest = np.abs(_matrix(product)).max(1)
    return np.sqrt(np.abs(rows).max(0).clip(1e-3) / largest.clip(1e-5))


def _rounding_error(rows: np.ndarray) -> float:
    step = np.ptp(rows) / 255 + 1e-12
    errors = np.linalg.norm(np.round(rows / step) * step - rows, axis=1)
    return float(np.median(errors / (np.linalg.norm(rows, axis=1) + 1e-12)))


def _round(product: ir.Node, divisors: np.ndarray, graph: ir.Graph) -> None:
    """Put an int8 product, with a scale for each column, in the place of this one and its bias."""

    def constant(role: str, array: np.ndarray) -> ir.Value:
        name = f"{product.outputs[0].name}.{role}"
        value = ir.Value(name=name, const_value=ir.tensor(np.ascontiguousarray(array), name=name))
        graph.register_initializer(value)
        return value

    rows = product.inputs[0]
    if len(divisors) > 1 and rows and (norm := rows.producer()):
        for i, value in enumerate(norm.inputs[1:], 1):
            norm.replace_input_with(i, constant(f"norm{i}", _array(value) / divisors))
    matrix = _matrix(product) * divisors[:, None]
    scales = np.abs(matrix).max(0).clip(1e-12) / _LARGEST
    rounded = np.rint(matrix / scales).astype(np.int8)
    last, bias = _bias_of(product)
    inputs = [rows, constant("matrix", rounded), constant("scales", scales), None, bias]
    new = ir.Node(_RUNTIME, "DynamicQuantizeMatMul", inputs, num_outputs=1)
    ir.convenience.replace_nodes_and_values(graph, last, [last], [new], last.outputs, new.outputs)


def _bias_of(product: ir.Node) -> tuple[ir.Node, ir.Value | None]:
    """The node that adds the product's bias, and that bias. With none, the product itself."""
    if product.op_type == "Gemm":
        return product, product.inputs[2] if len(product.inputs) > 2 else None
    users = product.outputs[0].consumers()
    if len(users) == 1 and users[0].op_type == "Add":
        bias = users[0].inputs[1]
        if _is_constant(bias) and _array(bias).shape == _matrix(product).shape[1:]:
            return users[0], bias
    return product, None


def _matrix(product: ir.Node) -> np.ndarray:
    """The constant factor, as (channels, columns)."""
    matrix = _array(product.inputs[1])
    return matrix.T if product.attributes.get_int("transB", 0) else matrix


def _is_constant(value: ir.Value | None) -> bool:
    return value is not None and ir.convenience.get_const_tensor(value) is not None


def _array(value: ir.Value | None) -> np.ndarray:
    tensor = ir.convenience.get_const_tensor(value) if value else None
    assert tensor is not None
    return tensor.numpy()
