"""What comes before and after a run: the survey, the order, the estimate and the comparison."""

from dataclasses import replace

import numpy as np
import pytest

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.geometry.signature import SIGNATURE_SIZE
from shapesearch_gui.progress import Progress
from shapesearch_gui.training import comparison
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.data.vetting import Look, survey
from shapesearch_gui.training.estimate import Forecast, Phase, extrapolate
from shapesearch_gui.training.recipes import Recipe, Schedule
from shapesearch_gui.training.request import Options, TrainingRequest


def family(label, count, part="train"):
    return [Example(f"{label}{part}{i}", label, part) for i in range(count)]


def surveyed(examples, **copies):
    """Every model differs, but for `copies`, which map a path to the one that it repeats."""
    shapes = {e.path: np.full(SIGNATURE_SIZE, float(i)) for i, e in enumerate(examples)}
    looks = {path: Look(shapes[copies.get(path, path)], path) for path in shapes}
    return survey(examples, looks, lambda original, other: True)


def test_a_test_model_that_copies_a_training_model_is_left_out():
    examples = family("a", 2, "test") + family("a", 3) + family("b", 3)
    found = surveyed(examples, atest0="atrain1")
    assert [(f.kind, f.path) for f in found.findings] == [("leak", "atest0")]
    assert set(found.examples) == set(examples[1:])


def test_copies_do_not_make_a_class_large_enough():
    found = surveyed(
        family("a", 3) + family("b", 3) + family("c", 4), atrain2="atrain0", ctrain3="ctrain0"
    )
    assert found.small == ["a"] and found.repeats == ["ctrain3"]
    assert not found.obstacle


def test_a_shape_in_two_classes_is_left_out_of_both():
    found = surveyed(family("a", 4) + family("b", 3), btrain0="atrain0")
    assert {f.path for f in found.findings if f.kind == "ambiguous"} == {"atrain0", "btrain0"}
    assert found.sizes == {"a": 3} and found.small == ["b"]
    assert "only one" in found.obstacle


def test_nothing_readable_is_an_obstacle():
    examples = family("a", 3)
    found = survey(examples, {e.path: Look(reason="It is empty.") for e in examples}, pytest.fail)
    assert len(found.findings) == 3 and "none" in found.obstacle


def test_an_order_is_stored_whole_and_a_newer_or_damaged_one_is_refused(tmp_path):
    file, examples = tmp_path / "order.json", [Example("é\udcff.stl", "a")]
    order = TrainingRequest(
        "Parts", examples, [], Options("dlan", settings={"dlan.filters": [8, 8]})
    )
    order.write(file)
    assert TrainingRequest.read(file) == order
    replace(order, format=99).write(file)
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
    forecast, progress = Forecast({"a": 10, "b": 20, "c": 40}, 5, "cpu", ["cpu"]), Progress()
    assert forecast.left(progress) is None
    progress.stage("b", 4)
    assert forecast.left(progress) == 60
    progress.advance(4)
    assert forecast.left(progress) == 40


def test_a_test_part_is_preferred_to_the_validation_models():
    taught, tests = family("a", 4) + family("b", 4), family("a", 1, "test") + family("b", 1, "test")
    validation, repeats = [taught[0], taught[1], taught[4]], [taught[1].path]
    queries, among, validated = comparison.sides(
        TrainingRequest("", taught + tests, repeats), validation
    )
    assert (queries, validated, len(among)) == (tests, False, 7)

    queries, among, validated = comparison.sides(
        TrainingRequest("", taught + tests[:1], repeats), validation
    )
    assert validated and {q.path for q in queries} == {"atest0", "atrain0", "btrain0"}
    assert {e.path for e in among} == {"atrain2", "atrain3", "btrain1", "btrain2", "btrain3"}


def test_a_large_set_is_cut_down_without_losing_a_class():
    kept = comparison.capped(family("a", 5000) + family("b", 3))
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
    assert comparison.judge(np.array(gains, float)) == verdict
