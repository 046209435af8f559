import numpy as np
import pytest

from shapesearch_gui.descriptors.diffusion import NeighbourGraph
from shapesearch_gui.descriptors.fusion import unit


def kinds(count, noise):
    """Five kinds of `count` vectors each, and the flags of the pairs that are of one kind."""
    random, labels = np.random.default_rng(0), np.repeat(np.arange(5), count)
    rows = random.normal(size=(5, 64))[labels] + noise * random.normal(size=(len(labels), 64))
    return unit(rows).astype(np.float32), labels[:, None] == labels


def test_the_graph_brings_a_kind_together():
    rows, same = kinds(20, noise=1.3)

    def right(similar):
        return np.take_along_axis(same, np.argsort(-similar)[:, :20], 1).mean()

    graph = NeighbourGraph(rows)
    smoothed = graph.smoothed(rows, 0.8)
    assert right(rows @ rows.T) < 0.95 < right(graph.similarities())
    assert right(smoothed @ smoothed.T) > 0.95


@pytest.mark.parametrize("count", [1, 2, 50])
def test_copies_and_tiny_shortlists_keep_their_similarities(count):
    rows, same = kinds(count, noise=0)
    assert NeighbourGraph(rows).similarities()[same] == pytest.approx(1, abs=1e-3)
    assert NeighbourGraph(rows).similarities()[~same].max() < 0.6
