"""Runs a network over the bundled sample models."""

import numpy as np
import torch

from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.locations import bundled
from shapesearch_gui.training.metrics import retrieval

SAMPLES = bundled("resources") / "samples"


def run_network(weights, method, files):
    """The network's outputs, each with a row for each file. torch spares the export to ONNX."""
    inputs = [prepare(load(file), weights.select([method])).arrays[method] for file in files]
    batch = [torch.from_numpy(np.stack(column)) for column in zip(*inputs, strict=True)]
    with torch.no_grad():
        return {name: rows.numpy() for name, rows in load_network(weights, method)(*batch).items()}


def family_map(embeddings, files):
    """The mAP of searches for the other files in the same folder."""
    families = np.array([file.parent.name for file in files])
    return retrieval(embeddings, families).mean_average_precision
