"""Saves a stage's state after each epoch, in a file that is replaced atomically."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.training.workspace import Epoch
from shapesearch_gui.writing import replace_file

State = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Checkpoint:
    """All that is needed to resume a stage: its history, tensors and optimiser."""

    history: list[Epoch]
    best: State
    latest: State
    optimiser: State  # keys are "<parameter's index>.<name>"

    def write(self, file: Path) -> None:
        parts = {"best": self.best, "latest": self.latest, "optimiser": self.optimiser}
        tensors = {f"{part}/{k}": v for part, state in parts.items() for k, v in state.items()}
        replace_file(file, save(tensors, {"history": msgspec.json.encode(self.history).decode()}))

    @classmethod
    def read(cls, file: Path) -> "Checkpoint":
        parts: dict[str, State] = {"best": {}, "latest": {}, "optimiser": {}}
        try:
            with safe_open(file, "pt") as stored:
                history = msgspec.json.decode(stored.metadata()["history"], type=list[Epoch])
                for key in stored.keys():  # noqa: SIM118 - it is no dict
                    part, name = key.split("/")
                    parts[part][name] = stored.get_tensor(key).clone()
        except (SafetensorError, msgspec.DecodeError) as error:
            raise TrainingError(f"{file} is damaged. Delete it to repeat that stage.") from error
        return cls(history, **parts)


def snapshot(state: State) -> State:
    """Copy tensors to the CPU."""
    return {
        name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in state.items()
    }


def optimiser_state(optimiser: torch.optim.Optimizer) -> State:
    """The optimiser's tensors, flattened for `Checkpoint.optimiser`."""
    nested = optimiser.state_dict()["state"]
    return snapshot({f"{i}.{name}": v for i, state in nested.items() for name, v in state.items()})


def restore_optimiser(optimiser: torch.optim.Optimizer, state: State) -> None:
    whole = optimiser.state_dict()
    for key, tensor in state.items():
        index, name = key.split(".")
        whole["state"].setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict(whole)
