from pathlib import Path

import numpy as np
import pytest

from shapesearch_gui.descriptors import ranking
from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.fusion import fuse, unit
from shapesearch_gui.descriptors.ranking import SHORTLIST
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.weights.sets import Weights

TRAINED = Config(classes={"gvcnn": ("desk", "table"), "dlan": ("desk", "table")}, evidence=3)


def weights(config, size):
    return Weights(
        "made up", Path(), config, descriptors_of(config), {}, dict.fromkeys(config.methods, size)
    )


def rerank(query, candidates, copies):
    return ranking.rerank(weights(Config(), len(query)), ["gvcnn"], query, candidates, copies)


def with_votes(shapes, desk):
    """Embeddings of trained weights, from each model's chance of being a desk."""
    return unit(np.hstack([shapes, 3 * unit(np.float32([desk, 1 - np.array(desk)]).T)]))


def trained_order(gvcnn, dlan, desk):
    """The first model is the query."""
    both = {"gvcnn": with_votes(gvcnn, desk), "dlan": with_votes(dlan, desk)}
    query, *others = fuse(weights(TRAINED, 18), both, "combined")
    others, copies = np.array(others), np.zeros(len(others), bool)
    order, scores = ranking.rerank(weights(TRAINED, 18), list(both), query, others, copies)
    assert (np.diff(scores) < 0).all()
    return order + 1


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
    one, other = fuse(weights(Config(dlan_share=0.2), 16), embeddings, "combined")
    wanted = sum(share * np.dot(*embeddings[m]) for m, share in (("gvcnn", 0.8), ("dlan", 0.2)))
    assert one @ other == pytest.approx(wanted, abs=1e-5)
    assert fuse(weights(Config(), 16), {"dlan": embeddings["dlan"]}, "combined") == pytest.approx(
        embeddings["dlan"]
    )


def test_an_edited_copy_comes_first_though_its_pose_and_class_have_changed():
    gvcnn, dlan = vectors(60), vectors(60, seed=1)
    gvcnn[7], dlan[7] = unit(gvcnn[0] + 0.8 * gvcnn[7]), unit(dlan[0] + 0.1 * dlan[7])
    desk = np.where(np.arange(60) == 7, 0.1, 0.9)
    assert trained_order(gvcnn, dlan, desk)[0] == 7


def test_a_doubtful_desk_finds_sure_desks_before_other_doubtful_ones():
    shapes = np.eye(16, dtype=np.float32)[:4]
    assert trained_order(shapes, shapes, [0.65, 0.65, 0.05, 0.95]).tolist() == [3, 1, 2]


def test_among_sure_members_the_shape_decides():
    shapes = np.eye(16, dtype=np.float32)[:4]
    shapes[1:] = unit(shapes[1:] + np.float32([[0.2], [0.9], [0.5]]) * shapes[0])
    assert trained_order(shapes, shapes, [0.95, 0.96, 0.94, 0.95]).tolist() == [2, 3, 1]


def test_among_strangers_a_kind_that_passes_for_a_class_keeps_its_order():
    """Sports cars, which are taken for sedans less surely than sedans are, and then others."""
    shapes, trained = vectors(60), weights(TRAINED, 18)
    membership = np.r_[0.99, np.tile([0.5, 1.0], 15), np.zeros(29)]
    rows = unit(np.hstack([shapes, 0.45 * membership[:, None] * [1, 0]])).astype(np.float32)
    no_copies = np.zeros(59, bool)
    after = ranking.rerank(trained, ["gvcnn"], rows[0], rows[1:], no_copies, strangers=True)[0]
    before = rerank(shapes[0], shapes[1:], no_copies)[0]
    assert after[after < 30].tolist() == before[before < 30].tolist()
    assert np.flatnonzero(after < 30).mean() < np.flatnonzero(before < 30).mean()


def test_the_descriptors_vote_by_their_odds():
    shape = vectors(1)
    both = {"gvcnn": with_votes(shape, [0.8]), "dlan": with_votes(shape, [0.1])}
    row = fuse(weights(TRAINED, 18), both, "combined")[0]
    desk, table = row[-2:] / np.linalg.norm(row[:-2])
    assert desk / table == pytest.approx(4**0.7 / 9**0.3, rel=1e-4)
    assert np.hypot(desk, table) == pytest.approx(3, rel=1e-4)


def test_unlike_hits_of_a_small_library_keep_scores_of_their_own():
    query, *others = unit(np.random.default_rng(0).normal(size=(40, 16)).astype(np.float32))
    _, scores = rerank(query, np.array(others), np.zeros(39, bool))
    assert (np.diff(scores) < 0).all()
