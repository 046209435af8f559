import pytest
import torch

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.loop import Stage, Trainer, epochs_and_batches
from shapesearch_gui.training.recipes import Schedule


def fit(folder, scores, tie=0.0, scale=1.0):
    """A weight that grows in every epoch: its value at each, and the one that was kept."""
    layer, seen = torch.nn.Linear(1, 1, bias=False), []

    def validate():
        seen.append(layer.weight.item())
        return scores[len(seen) - 1]

    schedule = Schedule(len(scores) - 1, 1, 0.1, decay=0)
    stage = Stage(
        "dlan",
        1,
        "toy",
        "Toy",
        schedule,
        2,
        layer,
        [(layer, 1)],
        lambda random: None,
        lambda batch: -scale * layer.weight.sum(),
        validate,
    )
    Trainer(folder, "cpu", 0, Progress(), tie=tie).fit(stage)
    return seen, layer.weight.item()


@pytest.mark.parametrize(
    ("scores", "tie", "best"),
    [([10, 50, 80, 79, 60], 0, 2), ([10, 50, 80, 79, 60], 2, 3), ([90, 50, 60], 2, 0)],
)
def test_the_best_epoch_is_kept(tmp_path, scores, tie, best):
    seen, kept = fit(tmp_path, scores, tie)
    assert seen.index(kept) == best


def test_a_loss_that_is_no_number_stops_the_run(tmp_path):
    with pytest.raises(TrainingError, match="not a number"):
        fit(tmp_path, [1, 2], scale=float("nan"))


def test_the_schedule_grows_with_the_data_and_has_a_floor():
    schedule = Schedule(epochs=10, batch=32, rate=1, least_steps=300)
    assert epochs_and_batches(schedule, 3200) == (10, 100)
    assert epochs_and_batches(schedule, 32) == (25, 12)
