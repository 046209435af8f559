"""What a training run needs from each network. `training/networks.py` lists the subclasses."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.network import Network
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.training.data.training_set import TrainingSet
from shapesearch_gui.training.loop import Stage, Trainer
from shapesearch_gui.training.recipes import Recipe, Schedule

N = TypeVar("N", bound=Network)
Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Run:
    """What all the networks of one training run share."""

    recipe: Recipe
    data: TrainingSet
    init: Weights | None  # the starting weights
    cache: Path  # the folder for the models' features
    trainer: Trainer


class NetworkTraining(ABC, Generic[N]):
    """The stages that train one network, and its part of the weights' config."""

    descriptor: ClassVar[type[Descriptor]]
    # A cancelled run keeps the network only if this stage has finished an epoch.
    classifier_stage: ClassVar[str]

    def __init__(self, network: N, run: Run, config: Config, fresh: bool) -> None:
        """A `fresh` network took no tensors from the starting weights."""
        self.network, self.fresh = network, fresh
        self.data, self.recipe = run.data, run.recipe
        self.device, self.progress = run.trainer.device, run.trainer.progress
        self.labels = torch.from_numpy(run.data.labels).to(self.device)

    @classmethod
    @abstractmethod
    def configure(cls, config: Config, run: Run) -> Config:
        """Add the settings with which this run trains the network."""

    @classmethod
    def inherit(cls, config: Config, init: Config) -> Config:
        """Add the starting weights' settings, for a network that is copied and not trained."""
        name = cls.descriptor.name
        return replace(config, **{name: getattr(init, name)})

    @classmethod
    def compatible(cls, config: Config, init: Config) -> bool:
        """Whether training can start from `init`'s tensors, if they have the right sizes."""
        return True

    @abstractmethod
    def stages(self) -> Iterator[Stage]:
        """Yield the stages in order. Each must be trained before the next is asked for."""

    @abstractmethod
    def embed_shapes(self, models: np.ndarray) -> Tensor:
        """The embeddings of these models, without class evidence."""

    def make_stage(
        self,
        step: int,
        name: str,
        subject: str,
        schedule: Schedule,
        trainable: Sequence[tuple[nn.Module, float]],
        draw: Callable[[np.random.Generator], Batch],
        loss: Callable[[Batch], Tensor],
        validate: Callable[[], float],
    ) -> Stage:
        """A stage of this network. `subject` ends the title that its progress shows."""
        method, title = self.descriptor.name, f"{self.descriptor.title}, step {step}: {subject}"
        size = self.recipe.epoch_size(f"{method}_{name}", len(self.data.train_indices))
        return Stage(
            method, step, name, title, schedule, size, self.network, trainable, draw, loss, validate
        )
