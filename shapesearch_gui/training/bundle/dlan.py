"""Trains DLAN without labels, to reproduce GVCNN's similarities on distorted models."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from shapesearch_gui.progress import Progress
from shapesearch_gui.training.loop import Stage
from shapesearch_gui.training.recipes import Schedule
from shapesearch_gui.training.stages.dlan import SphereBatch, SphereSampler

_SCHEDULE = Schedule(epochs=9, batch=64, rate=2e-3)
_SPHERES = 12
_STRETCH = 0.15
_TEACHER_TEMPERATURE, _STUDENT_TEMPERATURE = 0.15, 0.1
_VALIDATE_EVERY = 20  # one model in this many validates
_NEAREST = 5


def distillation(sampler: SphereSampler, teacher: Tensor) -> Stage:
    """The training stage. `teacher` holds GVCNN's embedding of each of the sampler's models."""
    network, all_models = sampler.network, np.arange(len(teacher))
    validation_indices, train_indices = (
        all_models[::_VALIDATE_EVERY],
        all_models[all_models % _VALIDATE_EVERY > 0],
    )

    def draw(random: np.random.Generator) -> SphereBatch:
        models = random.permutation(train_indices)[: _SCHEDULE.batch]
        return sampler.batch(np.tile(models, 2), _SPHERES, random, _STRETCH)

    def loss(twice: SphereBatch) -> Tensor:
        one, other = network(*twice.on(sampler.device))["shape"].chunk(2)
        models = twice.models[: len(one)]
        wanted = (teacher[models] @ teacher[models].T / _TEACHER_TEMPERATURE).softmax(1)
        logits = one @ other.T / _STUDENT_TEMPERATURE
        return (cross_entropy(logits, wanted) + cross_entropy(logits.T, wanted)) / 2

    def validate() -> float:
        """The teacher's mean similarity for the student's nearest neighbours, in percent."""
        student = sampler.run(validation_indices, "shape", 2 * _SPHERES, Progress())
        nearest = (student @ student.T).topk(min(_NEAREST + 1, len(validation_indices))).indices
        return 100 * float(
            torch.gather(
                teacher[validation_indices] @ teacher[validation_indices].T, 1, nearest
            ).mean()
        )

    title, trainable = "DLAN: learning from GVCNN", [(network, 1.0)]
    return Stage(
        "dlan",
        2,
        "distil",
        title,
        _SCHEDULE,
        len(train_indices),
        network,
        trainable,
        draw,
        loss,
        validate,
    )


@torch.no_grad()
def centre_embeddings(sampler: SphereSampler, models: np.ndarray) -> None:
    """Move the embeddings' mean to the origin, so that unrelated shapes score near 0."""
    last = sampler.network.output[0]
    assert isinstance(last, torch.nn.Linear)
    last.bias.sub_(last(sampler.run(models, "compressed", 4 * _SPHERES, Progress())).mean(0))
