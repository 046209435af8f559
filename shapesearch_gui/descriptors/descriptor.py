"""What the program needs to know about a descriptor. `registry` lists the descriptors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import msgspec
import numpy as np
from safetensors import safe_open

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from torch import nn

    from shapesearch_gui.descriptors.downloads.hub import HubFile
    from shapesearch_gui.geometry.pose import Pose

Settings = TypeVar("Settings")
COLOURED = " coloured"  # after a descriptor's name: the input and embedding from `in_colour`


class Descriptor(ABC, Generic[Settings]):
    """One way to embed a shape, with the settings that one set of weights gives it.

    It travels to worker processes, so its module imports torch and numba only inside methods.
    """

    name: ClassVar[str]  # in config.json, `--method`, and the names of files and arrays
    title: ClassVar[str]  # in messages
    label: ClassVar[str]  # in the window's lists
    summary: ClassVar[str]  # what it compares, as a tooltip
    settings_type: ClassVar[type]  # a frozen dataclass

    near_copy_share: ClassVar[float]  # its say in whether a hit is almost the query itself
    vote_share: ClassVar[float] = 0.0  # its say in the query's class, if it was trained on classes
    trained: ClassVar[bool] = False  # A set of weights holds a file of its tensors.
    posed: ClassVar[bool] = True  # Its input depends on which way is up.
    second_pass: ClassVar[bool] = False  # Indexing adds it after the others; it can be declined.
    graph_suffix: ClassVar[str] = ""  # Changing it has the network exported again.

    def __init__(self, config: Config, settings: Settings) -> None:
        self.config, self.settings = config, settings

    @classmethod
    def settings_in(cls, config: Config) -> Settings | None:
        """Its settings in this set of weights, or None if the set does without it."""
        stored = config.others.get(cls.name)
        return None if stored is None else msgspec.convert(stored, cls.settings_type)

    @property
    @abstractmethod
    def share(self) -> float:
        """Its weight in the combined similarity, relative to the other descriptors' shares."""

    @property
    def download(self) -> "HubFile | None":
        """The pretrained file that `build` needs."""
        return None

    @abstractmethod
    def prepare(self, shape: Shape, pose: "Pose") -> Any:
        """Make the network's input. The same shape and pose always give the same input."""

    def arrays(self, prepared: Any) -> Sequence[np.ndarray]:
        """The network's arguments for one prepared shape, with no batch axis."""
        return (prepared,)

    def in_colour(self, shape: Shape, pose: "Pose") -> Sequence[np.ndarray] | None:
        """Arguments that show the shape's colours, for a second embedding. Shapes never meet it."""
        return None

    def in_combination(self, rows: np.ndarray) -> np.ndarray:
        """A linear map of its embeddings (n, size), for comparing models by all descriptors."""
        return rows

    @abstractmethod
    def example(self) -> Sequence[np.ndarray]:
        """Arguments like real ones, with which the network is exported and quantised."""

    @abstractmethod
    def build(self, progress: Progress) -> "nn.Module":
        """Make the network, without its trained tensors. It returns `{"embedding": rows, ...}`."""

    @abstractmethod
    def size(self, tensors: Path) -> int:
        """The length of its embeddings, less any class evidence. `tensors` exists if `trained`."""


def tensor_shape(file: Path, name: str) -> list[int]:
    """Reading the header also proves that the file is whole, and of the right network."""
    with safe_open(file, "numpy") as tensors:
        return tensors.get_slice(name).get_shape()
