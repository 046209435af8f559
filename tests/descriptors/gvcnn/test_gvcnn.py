import math
from dataclasses import replace

import pytest
import timm
import torch
from safetensors.torch import load_file

from shapesearch_gui.descriptors.gvcnn.backbone import load_backbone
from shapesearch_gui.descriptors.gvcnn.grouping import agreement, discrimination, group
from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.weights.loading import load_network
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.progress import Progress
from tests.conftest import TINY, random_backbone


def test_equation_1():
    outputs = [-3.0, 0.25, 1.0, 40.0]
    wanted = [1 / (1 + math.exp(-math.log(abs(output)))) for output in outputs]
    assert discrimination(torch.tensor(outputs)).tolist() == pytest.approx(wanted)


def test_equations_2_to_4_worked_by_hand():
    # Four views: sub-ranges of a quarter. The groups are {0}, {1, 2} and {3}.
    found = group(torch.tensor([[0.1, 0.55, 0.7, 0.9]]))
    assert found["groups"].tolist() == [[0, 2, 2, 3]]
    assert found["weights"].tolist() == [[0.25, 0.75, 0.75, 1]]
    descriptors = torch.tensor([8.0, 2, 4, 1])
    assert found["shares"][0] @ descriptors == pytest.approx((0.25 * 8 + 0.75 * 3 + 1) / 2)
    counted = group(torch.tensor([[0.1, 0.55, 0.7, 0.9]]), counted=True)
    assert counted["shares"][0] @ descriptors == pytest.approx((0.25 * 8 + 0.75 * 6 + 1) / 2.75)


def test_the_papers_weight_of_seven_eighths():
    assert group(torch.tensor([[0.8] * 2 + [0.95] * 6]))["weights"][0, :3].tolist() == [
        0.875,
        0.875,
        1,
    ]


@pytest.mark.parametrize("views", [1, 2, 8, 12])
def test_the_views_can_fill_every_group(views):
    middles = (torch.arange(views) + 0.5) / views
    found = group(discrimination(middles / (1 - middles))[None])
    assert found["groups"].tolist() == [list(range(views))]
    assert found["shares"].sum() == pytest.approx(1)


def test_agreement_is_the_mean_cosine_with_the_other_views():
    keys = torch.tensor([[[2.0, 0], [1, 0], [0, 3]]])
    assert agreement(keys)[0].tolist() == pytest.approx([0.5, 0.5, 0])
    assert agreement(keys[:, :1]).item() == 0


def test_the_raw_descriptor_may_lie_among_the_tuned_stages():
    random_backbone(TINY.gvcnn.backbone)
    backbone, views = load_backbone(TINY.gvcnn, Progress()), 255 * torch.rand(1, 2, 48, 48)
    shallow, deep = (Gvcnn(replace(TINY.gvcnn, early=4, tuned=n), backbone) for n in (1, 4))
    (raw, features), (same_raw, other_features) = shallow.trunk(views), deep.trunk(views)
    assert torch.equal(raw, same_raw)
    assert torch.equal(shallow.tail(features), deep.tail(other_features))


def test_extreme_scores_stay_in_range():
    found = group(torch.tensor([[0.0, 1.0]]))
    assert found["groups"].tolist() == [[0, 1]]
    assert found["shares"][0].tolist() == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("fusion", ["groups", "counted"])
def test_the_scorer_learns_to_prefer_the_telling_view(tiny_weights, fusion):
    network = load_network(open_weights(tiny_weights), "gvcnn")
    network.config = replace(network.config, fusion=fusion)
    torch.manual_seed(0)
    raw = (
        network.standardise.mean
        + network.standardise.spread * torch.randn(1, 8, network.scorer.in_features) / 4
    )
    descriptors = torch.randn(1, 8, network.metric.in_features)
    optimiser = torch.optim.Adam(network.scorer.parameters(), 0.005)
    for _ in range(150):
        found = network.head(raw, descriptors)
        optimiser.zero_grad()
        (found["pooled"] - descriptors[:, 5]).square().mean().backward()
        optimiser.step()
    assert found["scores"].argmax() == 5
    assert found["shares"][0, 5] > 0.35


def test_our_stem_and_stages_are_timms_network():
    folder = random_backbone(TINY.gvcnn.backbone)
    reference = timm.create_model(TINY.gvcnn.backbone).eval()
    reference.load_state_dict(load_file(folder / "model.safetensors"))
    config = replace(TINY.gvcnn, image=160, patch=16, patches=100)  # all of them, reordered
    backbone, views = load_backbone(config, Progress()).eval(), torch.rand(2, 1, 160, 160)
    tokens = reference.forward_features((views - backbone.mean) / backbone.std)
    ours = backbone.describe(backbone.stages(backbone.stem(views)))
    assert torch.allclose(ours, torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], 1), atol=1e-4)


def test_the_patches_with_ink_are_the_ones_read():
    random_backbone(TINY.gvcnn.backbone)
    backbone = load_backbone(replace(TINY.gvcnn, patches=2), Progress())
    views = torch.ones(1, 1, 48, 48)
    views[..., 3, 44], views[..., 41, 10] = 0.2, 0.6
    chosen = backbone.stem(views)[0, 1:]
    backbone.patches = 0
    assert torch.allclose(chosen, backbone.stem(views)[0, [1 + 5, 1 + 5 * 6 + 1]], atol=1e-5)
