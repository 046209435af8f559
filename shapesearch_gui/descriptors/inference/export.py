"""Turns a torch network into an int8 ONNX graph."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from shapesearch_gui.descriptors.inference.quantisation import quantise


def export(network: torch.nn.Module, example: Sequence[np.ndarray]) -> bytes:
    """`network` returns named tensors. `example` is its input for one shape, with no batch axis.

    The graph takes a batch of one with any number of views or spheres.
    """
    feed = {f"input{i}": array[None] for i, array in enumerate(example)}
    tensors = tuple(torch.from_numpy(array) for array in feed.values())
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer remarks on every fixed size
        torch.onnx.export(
            network.eval(),
            tensors,
            file := Path(scratch, "exact.onnx"),
            input_names=list(feed),
            output_names=list(network(*tensors)),
            dynamic_axes={name: {1: "parts"} for name in feed},
            opset_version=20,
            dynamo=False,  # the tracer takes a tenth of the time
        )
        return quantise(onnx.load(file), feed)
