import numpy as np
import pytest

from shapesearch_gui.geometry.signature import SIGNATURE_SIZE
from shapesearch_gui.training.data.vetting import FileSummary, vet_examples
from tests.training.test_planning import family


def vetted(examples, **copies):
    """Every model differs, but for `copies`, which map a path to the one that it repeats."""
    shapes = {e.path: np.full(SIGNATURE_SIZE, float(i)) for i, e in enumerate(examples)}
    summaries = {path: FileSummary(shapes[copies.get(path, path)], path) for path in shapes}
    return vet_examples(examples, summaries, lambda original, other: True)


def test_a_test_model_that_copies_a_training_model_is_left_out():
    examples = family("a", 2, "test") + family("a", 3) + family("b", 3)
    found = vetted(examples, atest0="atrain1")
    assert [(f.kind, f.path) for f in found.warnings] == [("leak", "atest0")]
    assert set(found.examples) == set(examples[1:])


def test_copies_do_not_make_a_class_large_enough():
    found = vetted(
        family("a", 3) + family("b", 3) + family("c", 4), atrain2="atrain0", ctrain3="ctrain0"
    )
    assert found.small == ["a"] and found.repeats == ["ctrain3"]
    assert not found.error


def test_a_shape_in_two_classes_is_left_out_of_both():
    found = vetted(family("a", 4) + family("b", 3), btrain0="atrain0")
    assert {f.path for f in found.warnings if f.kind == "ambiguous"} == {"atrain0", "btrain0"}
    assert found.sizes == {"a": 3} and found.small == ["b"]
    assert "only one" in found.error


def test_nothing_readable_is_an_error():
    examples = family("a", 3)
    found = vet_examples(
        examples, {e.path: FileSummary(reason="It is empty.") for e in examples}, pytest.fail
    )
    assert len(found.warnings) == 3 and "none" in found.error
