"""What the comparison of weights says about the models of no trained class."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from shapesearch_gui.gui.wizard.pages.result import about_others
from shapesearch_gui.training.comparison import WeightsComparison
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.other_models import (
    MOST_OTHERS,
    NO_FOLDER,
    measure_others,
    sample_others,
)
from tests.training.test_planning import family

LABELS = np.repeat(["bird", "fish", NO_FOLDER], 6)
OTHERS = np.arange(6, 18)


def ranked(*orders):
    """The rankings by the fish and by the loose models, from the order of the three kinds."""
    rows = [np.arange(18).reshape(3, 6)[list(order)].ravel() for order in orders]
    return np.array(
        [row[row != query] for query, row in zip(OTHERS, np.repeat(rows, 6, 0), strict=True)]
    )


def test_the_sample_has_no_trained_model_and_enough_of_each_folder():
    birds = family("bird", 8)
    sample = sample_others([*birds, *family("fish", 500), *family("car", 4)], birds[:5])
    assert Counter(e.label for e in sample) == {NO_FOLDER: 3, "fish": MOST_OTHERS // 3, "car": 4}
    many = [Example(f"{i}", f"folder {i // 20}") for i in range(4000)]
    assert set(Counter(e.label for e in sample_others(many, birds)).values()) == {10}
    assert len(sample_others(many, birds)) == MOST_OTHERS


def test_fish_that_now_find_birds_first_spoil_the_verdict():
    before, after = ranked((1, 0, 2), (2, 0, 1)), ranked((0, 1, 2), (2, 0, 1))
    others = measure_others(LABELS, OTHERS, before, after, claimed=6)
    fallen = 100 * np.mean(np.arange(1, 6) / np.arange(7, 12))
    assert others.folders == {"fish": (100, pytest.approx(fallen, abs=0.01))}
    assert others.same_hits == pytest.approx(95)
    assert "worse in 1 of 1 folder, most in “fish”: mAP 100.0 → 31.6" in about_others(others)

    old, new = (SimpleNamespace(per_query=np.full(9, score)) for score in (70.0, 90.0))
    comparison = WeightsComparison(old, new, [], 18, [], False, False, True, [], {}, others)
    assert comparison.verdict == "mixed"
    unchanged = measure_others(LABELS, OTHERS, before, before, claimed=0)
    assert replace(comparison, others=unchanged).verdict == "better"
