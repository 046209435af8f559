"""Builds the torch networks that a set of weights describes, and stores them."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.network import Network
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.weights.sets import START_PREFIX, Weights, tensor_file
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.progress import Progress
from shapesearch_gui.writing import replace_file


def build_network(config: Config, method: str, progress: Progress) -> Network:
    """A new network to train: random, but for any pretrained backbone."""
    network = descriptors_of(config)[method].build(progress)
    assert isinstance(network, Network)
    return network


def load_network(weights: Weights, method: str, progress: Progress | None = None) -> nn.Module:
    """A descriptor's network with its trained tensors, on the CPU and ready for inference."""
    network = weights.descriptors[method].build(progress or Progress())
    if isinstance(network, Network):
        state = read_state(weights, method)
        if _shapes(state) != _shapes(network.own_state()):
            raise WeightsError(f"{weights.file(method)} does not fit the config.json beside it.")
        network.load_state_dict(state, strict=False)
    return network.eval()


def read_state(weights: Weights, method: str) -> dict[str, torch.Tensor]:
    """The tensors of one network. Its file may also hold those of the starting network."""
    try:
        state = load_file(weights.file(method))
    except (SafetensorError, OSError) as error:
        raise WeightsError(f"{weights.file(method)} is damaged ({error}).") from error
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise WeightsError(f"{weights.file(method)} holds values that are not numbers.")
    return {
        name.removeprefix(weights.prefix): tensor
        for name, tensor in state.items()
        if name.startswith(START_PREFIX) == bool(weights.prefix)
    }


def save_network(
    network: Network, folder: Path, method: str, start: Mapping[str, torch.Tensor] | None = None
) -> None:
    """Matrices are stored in float16, which halves the files and changes no ranking.

    `start` holds the tensors of its starting network, which are stored as they are.
    """
    state = {
        name: (tensor.half() if tensor.numel() > 10_000 else tensor).cpu().contiguous()
        for name, tensor in network.own_state().items()
    }
    state |= {START_PREFIX + name: tensor for name, tensor in (start or {}).items()}
    replace_file(tensor_file(folder, method), save(state))


def _shapes(state: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in state.items()}
