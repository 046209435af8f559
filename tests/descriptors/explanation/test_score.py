from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
from shapesearch_gui.descriptors.explanation.score_diagram import score_rows
from shapesearch_gui.descriptors.fusion import fuse
from shapesearch_gui.descriptors.weights.sets import open_weights


def test_class_evidence_makes_up_what_the_descriptors_leave():
    weights = open_weights(Path(__file__).parents[1] / "format_1")
    random = np.random.default_rng(0)
    embeddings = {name: random.random((2, weights.size(name))) for name in weights.methods}
    rows = fuse(weights, embeddings, "combined")

    score = ScoreBreakdown.of(weights, embeddings, rows, rows)

    assert score.evidence > 0.01
    assert sum(p.adds for p in score.parts) + score.evidence == pytest.approx(
        score.similarity, 1e-5
    )
    assert [p.centred for p in score.parts] == pytest.approx([p.cosine for p in score.parts], 1e-5)
    names = [row[0] for row in score_rows(replace(score, score=1.0, copy=True))]
    assert names[-3:] == ["Class evidence", "Sum", "Score of a verified copy"]
