import numpy as np
import pytest
import torch
from torch import nn

from shapesearch_gui.descriptors.inference.runners import TorchRunner, runner_for

WIDTH = 256


class Block(nn.Module):
    def __init__(self, before):
        super().__init__()
        self.before, self.linear = before, nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, tokens):
        return {"out": self.linear(self.before(tokens))}


def loud_channel():
    norm = nn.LayerNorm(WIDTH)
    block = Block(norm)
    norm.weight.data[0], norm.bias.data[1] = 300, 0.5
    block.linear.weight.data[:, 0] /= 300
    return block


@pytest.mark.parametrize(
    ("make", "first", "int8"),
    [
        (lambda: Block(nn.ReLU()), 1, True),
        (loud_channel, 1, True),
        (lambda: Block(nn.ReLU()), 900, False),
    ],
    ids=["ordinary", "one loud channel", "one huge value"],
)
def test_a_few_huge_values_do_not_drown_the_rest(make, first, int8):
    torch.manual_seed(0)
    network = make()
    tokens = np.random.default_rng(0).normal(size=(20, WIDTH)).astype(np.float32)
    tokens[0, 0] = first
    rounded = runner_for(network, [tokens], "cpu")([[tokens]])[0]["out"]
    exact = TorchRunner(network, "cpu")([[tokens]])[0]["out"]
    errors = np.linalg.norm(rounded - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert errors.max() < 0.03
    assert (errors.max() > 1e-4) == int8
