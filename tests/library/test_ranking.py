import numpy as np
import pytest

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.fusion import fuse, unit
from shapesearch_gui.library.ranking import SHORTLIST, rerank


def vectors(count, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, 16)).astype(np.float32) + 0.5)


@pytest.mark.parametrize("count", [1, 2, 3, 20, SHORTLIST, SHORTLIST + 50])
def test_every_candidate_is_ranked_once_with_falling_scores(count):
    query, *others = vectors(count + 1)
    order, scores = rerank(query, np.array(others), np.zeros(count, bool))
    assert sorted(order) == list(range(count))
    assert (np.diff(scores) <= 0).all()
    assert 0 <= scores[-1] <= scores[0] <= 1


def test_copies_and_then_near_copies_come_first():
    query, *others = vectors(100)
    others[40], others[60] = unit(query + 0.2 * others[40]), -query
    order, _ = rerank(query, np.array(others), np.arange(99) == 60)
    assert order[:2].tolist() == [60, 40]


def test_a_model_linked_to_the_query_overtakes_a_nearer_one_of_another_kind():
    random = np.random.default_rng(0)
    arc = np.radians(np.linspace(0, 70, 31))
    chain = np.stack([np.cos(arc), np.sin(arc), 0 * arc], 1)
    cluster = np.array([np.cos(1.0), 0, np.sin(1.0)]) + random.normal(0, 0.01, (40, 3))
    candidates = unit(np.vstack([chain[1:], cluster]).astype(np.float32))
    order, _ = rerank(chain[0].astype(np.float32), candidates, np.zeros(70, bool))
    farther = np.flatnonzero(candidates[:30, 0] < candidates[30:, 0].min())[0]
    assert list(order).index(farther) < min(list(order).index(i) for i in range(30, 70))


def test_the_combined_similarity_is_the_weighted_mean_of_the_two():
    embeddings = {"gvcnn": vectors(2), "dlan": vectors(2, seed=1)}
    one, other = fuse(Config(dlan_share=0.2), embeddings, "combined")
    wanted = sum(share * np.dot(*embeddings[m]) for m, share in (("gvcnn", 0.8), ("dlan", 0.2)))
    assert one @ other == pytest.approx(wanted, abs=1e-5)
    assert fuse(Config(), {"dlan": embeddings["dlan"]}, "combined") == pytest.approx(
        embeddings["dlan"]
    )
