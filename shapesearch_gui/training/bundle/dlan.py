"""DLAN with no labels: it learns to see the likenesses that GVCNN sees, through distortions."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from shapesearch_gui.progress import Progress
from shapesearch_gui.training.loop import Stage
from shapesearch_gui.training.recipes import Schedule
from shapesearch_gui.training.stages.dlan import SphereSource

_SCHEDULE = Schedule(epochs=9, batch=64, rate=2e-3)
_SPHERES = 12
_STRETCH = 0.15
_TEACHER_HEAT, _STUDENT_HEAT = 0.15, 0.1
_HELD = 20  # one model in this many validates
_NEAREST = 5


def distillation(source: SphereSource, teacher: Tensor) -> Stage:
    """`teacher` holds GVCNN's embedding of each of the source's models."""
    network, everyone = source.network, np.arange(len(teacher))
    held, taught = everyone[::_HELD], everyone[everyone % _HELD > 0]

    def loss(random: np.random.Generator) -> Tensor:
        models = random.permutation(taught)[: _SCHEDULE.batch]
        twice = source.batch(np.tile(models, 2), _SPHERES, random, _STRETCH)
        one, other = network(*twice)["shape"].chunk(2)
        wanted = (teacher[models] @ teacher[models].T / _TEACHER_HEAT).softmax(1)
        logits = one @ other.T / _STUDENT_HEAT
        return (cross_entropy(logits, wanted) + cross_entropy(logits.T, wanted)) / 2

    def validate() -> float:
        """How alike the teacher finds the student's nearest neighbours, in percent."""
        student = source.run(held, "shape", 2 * _SPHERES, Progress())
        nearest = (student @ student.T).topk(min(_NEAREST + 1, len(held))).indices
        return 100 * float(torch.gather(teacher[held] @ teacher[held].T, 1, nearest).mean())

    title, learners = "DLAN: learning from GVCNN", [(network, 1.0)]
    return Stage(
        "dlan", 2, "distil", title, _SCHEDULE, len(taught), network, learners, loss, validate
    )


@torch.no_grad()
def centre(source: SphereSource, models: np.ndarray) -> None:
    """Move the embeddings' mean to the origin, so that unrelated shapes score near 0."""
    last = source.network.output[0]
    assert isinstance(last, torch.nn.Linear)
    last.bias.sub_(last(source.run(models, "compressed", 4 * _SPHERES, Progress())).mean(0))
