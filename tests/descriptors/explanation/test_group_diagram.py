from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch

from shapesearch_gui.descriptors.config import GvcnnConfig
from shapesearch_gui.descriptors.explanation.group_diagram import lay_out_groups, share_rule
from shapesearch_gui.descriptors.explanation.groups import GroupStudy, ViewGroups
from shapesearch_gui.descriptors.gvcnn.grouping import group
from shapesearch_gui.rendering.cameras import ring
from shapesearch_gui.rendering.diagram import Bitmap, Polygon, Text


def grouped(scores, fusion="groups"):
    found = group(torch.tensor([scores]), counted=fusion == "counted")
    outputs = {name: value[0].numpy() for name, value in found.items()}
    outputs |= {"scores": np.array(scores), "shape": np.ones(1)}
    config = replace(GvcnnConfig(), cameras=ring(len(scores)), fusion=fusion)
    views = np.zeros((len(scores), 4, 4), np.uint8)
    return ViewGroups.of("car", config, views, outputs, np.eye(len(scores)))


@pytest.mark.parametrize(
    ("fusion", "shares"),
    [("groups", [8 / 15, 7 / 15]), ("counted", [48 / 62, 14 / 62]), ("max", [None, None])],
)
def test_the_papers_car(fusion, shares):
    car = grouped([0.8, 0.9, 0.95, 0.9, 0.85, 0.9, 0.99, 0.9], fusion)
    assert [(g.views, g.weight) for g in car.groups] == [((1, 2, 3, 5, 6, 7), 1), ((0, 4), 0.875)]
    assert [g.share for g in car.groups] == pytest.approx(shares)
    marks = lay_out_groups(GroupStudy((car,)), 900, 900).marks
    words = " ".join(mark.text for mark in marks if isinstance(mark, Text))
    assert words.index("Weight 1") < words.index("Weight 0.875")
    assert ("%" in words) == (fusion != "max")
    if fusion != "max":
        ends = np.array([m.corners[2][0] - m.corners[3][0] for m in marks if type(m) is Polygon])
        assert ends / ends.sum() == pytest.approx(shares)


def test_a_lighter_group_with_the_larger_share_is_explained():
    scores = [0.7, 0.5, 0.5, 0.75, 0.55]
    rule = share_rule([grouped(scores, "counted")]).replace("\N{MULTIPLICATION SIGN}", "x")
    assert "0.6 x 3 = 1.8 beats 0.8 x 2 = 1.6" in rule
    assert "beats" not in share_rule([grouped(scores, "groups")])


def test_a_views_counterpart_is_the_closest_view_of_the_other_model():
    one = grouped([0.2, 0.5, 0.9])
    models = one, replace(one, alone=one.alone[[2, 0, 1]])
    assert [GroupStudy(models, chosen=(0, v)).picks for v in range(3)] == [(0, 1), (1, 2), (2, 0)]
    assert GroupStudy(models, chosen=(1, 0)).picks == (2, 0)


@pytest.mark.parametrize("width", [308, 426, 1200])
@pytest.mark.parametrize("scores", [[0.5] * 12, np.linspace(0.04, 0.96, 12).tolist(), [0.3]])
def test_every_view_is_drawn_in_a_group_and_a_pair_inside_the_width(scores, width):
    diagram = lay_out_groups(GroupStudy((grouped(scores),) * 2), width, 240)
    rects = [mark.rect for mark in diagram.marks if isinstance(mark, Bitmap)]
    targets = sorted(hotspot.target for hotspot in diagram.hotspots if hotspot.target)
    assert targets == [
        (model, view) for model in (0, 1) for view in sorted([*range(len(scores))] * 2)
    ]
    assert max(mark.rect.x + mark.rect.width for mark in diagram.marks) <= width + 0.01
    assert all(
        max(abs(a.x - b.x), abs(a.y - b.y)) >= min(a.width, b.width) - 1e-6
        for a, b in combinations(rects, 2)
    )
