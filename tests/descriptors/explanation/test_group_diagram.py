from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch

from shapesearch_gui.descriptors.config import GvcnnConfig
from shapesearch_gui.descriptors.explanation.group_diagram import lay_out_groups
from shapesearch_gui.descriptors.explanation.groups import ViewGroups
from shapesearch_gui.descriptors.gvcnn.grouping import group
from shapesearch_gui.rendering.cameras import ring
from shapesearch_gui.rendering.diagram import Bitmap, Text


def grouped(scores, fusion="groups"):
    found = group(torch.tensor([scores]), counted=fusion == "counted")
    outputs = {name: value[0].numpy() for name, value in found.items()}
    outputs |= {"scores": np.array(scores), "shape": np.ones(1)}
    config = replace(GvcnnConfig(), cameras=ring(len(scores)), fusion=fusion)
    return ViewGroups.of("car", config, np.zeros((len(scores), 4, 4), np.uint8), outputs)


@pytest.mark.parametrize(
    ("fusion", "shares"),
    [("groups", [7 / 15, 8 / 15]), ("counted", [14 / 62, 48 / 62]), ("max", [None, None])],
)
def test_the_papers_car(fusion, shares):
    car = grouped([0.8, 0.9, 0.95, 0.9, 0.85, 0.9, 0.99, 0.9], fusion)
    assert [(g.views, g.weight) for g in car.groups] == [((0, 4), 0.875), ((1, 2, 3, 5, 6, 7), 1)]
    assert [g.share for g in car.groups] == pytest.approx(shares)
    words = " ".join(m.text for m in lay_out_groups([car], 900, 900).marks if isinstance(m, Text))
    assert "Weight 0.875" in words
    assert ("Share" in words) == (fusion != "max")


@pytest.mark.parametrize("width", [308, 426, 1200])
@pytest.mark.parametrize("scores", [[0.5] * 12, np.linspace(0.04, 0.96, 12).tolist(), [0.3]])
def test_every_view_is_drawn_once_inside_the_width(scores, width):
    diagram = lay_out_groups([grouped(scores)] * 2, width, 240)
    rects = [mark.rect for mark in diagram.marks if isinstance(mark, Bitmap)]
    targets = sorted(hotspot.target for hotspot in diagram.hotspots if hotspot.target)
    assert targets == [(model, view) for model in (0, 1) for view in range(len(scores))]
    assert max(mark.rect.x + mark.rect.width for mark in diagram.marks) <= width + 1e-6
    assert all(max(abs(a.x - b.x), abs(a.y - b.y)) >= a.width for a, b in combinations(rects, 2))
