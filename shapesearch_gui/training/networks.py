"""The table of networks that can be trained. Importing it does not load torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shapesearch_gui.descriptors import registry
from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.dlan.descriptor import DlanDescriptor
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor
from shapesearch_gui.errors import TrainingError

if TYPE_CHECKING:
    from shapesearch_gui.training.stages.base import NetworkTraining


@dataclass(frozen=True)
class TrainableNetwork:
    """A descriptor that can be trained: the code that trains it, and the wizard's words for it."""

    descriptor: type[Descriptor]
    load_training: "Callable[[], type[NetworkTraining]]"  # imports torch
    summary: str  # what it learns
    steps: tuple[str, ...]  # what each step of its training does


def _gvcnn_training() -> "type[NetworkTraining]":
    from shapesearch_gui.training.stages.gvcnn import GvcnnTraining

    return GvcnnTraining


def _dlan_training() -> "type[NetworkTraining]":
    from shapesearch_gui.training.stages.dlan import DlanTraining

    return DlanTraining


_ROWS = (  # in the order in which they are trained
    TrainableNetwork(
        GvcnnDescriptor,
        _gvcnn_training,
        "Learns how the models look from all around.",
        (
            "The grouping and head learn which views tell your classes apart.",
            "Tunes the network, then learns a metric that draws each class together.",
        ),
    ),
    TrainableNetwork(
        DlanDescriptor,
        _dlan_training,
        "Learns from patches of the surface, whatever the pose.",
        (
            "The EE-block, which extracts and encodes one patch of surface, learns to tell "
            "the class from that patch alone.",
            "The whole network learns to classify a model by all its patches together.",
        ),
    ),
)
NETWORKS = {row.descriptor.name: row for row in _ROWS}


def networks_for(method: str) -> tuple[str, ...]:
    """The names of the networks that `method` selects. Refuses one that cannot be trained."""
    if method == registry.COMBINED:
        return tuple(NETWORKS)
    if method in NETWORKS:
        return (method,)
    *others, last = registry.COMBINED, *NETWORKS
    choices = f"The method must be {', '.join(others)} or {last}"
    if method in registry.methods():
        raise TrainingError(f"{registry.named(method).title} cannot be trained. {choices}.")
    raise TrainingError(f"{choices}, not {method!r}.")
