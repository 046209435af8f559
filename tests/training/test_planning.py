"""What comes before and after a run: the request, the estimate and the comparison."""

from dataclasses import replace

import numpy as np
import pytest

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.progress import Progress
from shapesearch_gui.training import comparison
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.estimate import Phase, TimeEstimate, extrapolate
from shapesearch_gui.training.recipes import Recipe, Schedule
from shapesearch_gui.training.request import TrainingOptions, TrainingRequest


def family(label, count, part="train"):
    return [Example(f"{label}{part}{i}", label, part) for i in range(count)]


def test_a_request_is_stored_whole_and_a_newer_or_damaged_one_is_refused(tmp_path):
    file, examples = tmp_path / "order.json", [Example("é\udcff.stl", "a")]
    request = TrainingRequest(
        "Parts", examples, [], TrainingOptions("dlan", settings={"dlan.filters": [8, 8]})
    )
    request.write(file)
    assert TrainingRequest.read(file) == request
    replace(request, format=99).write(file)
    with pytest.raises(TrainingError, match="newer release"):
        TrainingRequest.read(file)
    file.write_text("{")
    with pytest.raises(TrainingError, match="damaged"):
        TrainingRequest.read(file)


def test_the_estimate_scales_each_phase_and_pays_for_loading_once(monkeypatch):
    monkeypatch.setattr("shapesearch_gui.training.estimate.cores", lambda: 1)
    few, many = family("a", 5) + family("b", 5), family("a", 50) + family("b", 50)
    recipe = Recipe(validation=0.2, dlan_whole=Schedule(10, 20, 1e-3))
    phases = [
        Phase("Downloading", 88, "", 0, [1.0] * 88, ended=1),
        Phase("Looking", 10, "", 0, [3 + i / 10 for i in range(1, 11)], ended=4),
        Phase("Learning", 4, "dlan_whole", 0, [5.0, 5.5, 7.0, 7.5], [6.5, 8.5], ended=8.5),
    ]
    # 80 models make 4 batches of 0.5 s, and validating 20 models takes twice as long as 10.
    expected = {"Looking": 3 + 100 / 10, "Learning": 10 * (4 * 0.5 + 2 * 1)}
    assert extrapolate(phases, recipe, few, many) == pytest.approx(expected)


def test_the_time_left_counts_the_phases_to_come():
    time_estimate, progress = (
        TimeEstimate({"a": 10, "b": 20, "c": 40}, 5, "cpu", ["cpu"]),
        Progress(),
    )
    assert time_estimate.left(progress) is None
    progress.stage("b", 4)
    assert time_estimate.left(progress) == 60
    progress.advance(4)
    assert time_estimate.left(progress) == 40


def test_a_test_part_is_preferred_to_the_validation_models():
    train_part, tests = (
        family("a", 4) + family("b", 4),
        family("a", 1, "test") + family("b", 1, "test"),
    )
    validation, repeats = [train_part[0], train_part[1], train_part[4]], [train_part[1].path]
    queries, among, validated = comparison.split_queries(
        TrainingRequest("", train_part + tests, repeats), validation
    )
    assert (queries, validated, len(among)) == (tests, False, 7)

    queries, among, validated = comparison.split_queries(
        TrainingRequest("", train_part + tests[:1], repeats), validation
    )
    assert validated and {q.path for q in queries} == {"atest0", "atrain0", "btrain0"}
    assert {e.path for e in among} == {"atrain2", "atrain3", "btrain1", "btrain2", "btrain3"}


def test_a_large_set_is_cut_down_without_losing_a_class():
    kept = comparison.limit_per_class(family("a", 5000) + family("b", 3))
    assert len(kept) <= comparison.MOST_MODELS
    assert kept[-3:] == family("b", 3)


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [
        ([10] * 8, "better"),
        ([10] * 3, "unsure"),
        ([60, 0, 0, 0, 0, 0, 0, 0], "unsure"),
        ([0.5] * 100, "same"),
        ([0, 0], "same"),
        ([5, -20, 0], "worse"),
    ],
)
def test_the_verdict_allows_for_chance(gains, verdict):
    assert comparison.verdict_from_gains(np.array(gains, float)) == verdict
