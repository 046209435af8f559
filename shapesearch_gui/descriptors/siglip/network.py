"""SigLIP's two towers: Zhai et al., "Sigmoid Loss for Language Image Pre-Training", ICCV 2023.

Both are pretrained and never changed. They are built from the tensors of the published file, whose
shapes give every size. Our departures: the position embedding is resampled to the picture's size,
and the embeddings of several pictures of one model are averaged.
"""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate, normalize

State = Mapping[str, Tensor]
_HEAD_WIDTH = 64
_EPSILON = 1e-6
_LEAST_SCALE = 0.2  # GELU falls to -0.17


class PictureTower(nn.Module):
    """Embeds square RGB pictures of `side` pixels.

    The patch filters are split into those of green and those of red and blue less green. The sum is
    the same, and a grey view loses nothing to the rounding of filters for colour.
    """

    positions: Tensor

    def __init__(self, state: State, side: int) -> None:
        super().__init__()
        filters = state["embeddings.patch_embedding.weight"]  # (width, 3, patch, patch)
        self.patch, self.grid = filters.shape[-1], side // filters.shape[-1]
        bias = state["embeddings.patch_embedding.bias"]
        self.patches = _linear(filters.sum(1).flatten(1), bias)
        self.tints = _linear(filters[:, ::2].permute(0, 2, 3, 1).flatten(1), torch.zeros_like(bias))
        positions = _resampled(state["embeddings.position_embedding.weight"], self.grid)
        self.register_buffer("positions", positions)
        self.layers = _layers(state)
        self.norm = _norm(state, "post_layernorm")
        self.output = _AttentionPooling(_within(state, "head"))

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        """`pictures` is (batch, pictures, side, side, 3) uint8."""
        grid, patch = self.grid, self.patch
        pixels = (pictures.float() / 127.5 - 1).reshape(-1, grid, patch, grid, patch * 3)
        pixels = pixels.transpose(2, 3).reshape(-1, grid * grid, patch * patch, 3)
        tints = (pixels[..., ::2] - pixels[..., 1:2]).flatten(2)
        tokens = self.patches(pixels[..., 1]) + self.tints(tints) + self.positions
        tokens = self.norm(self.layers(tokens))
        return _averaged(self.output(tokens), pictures.shape[0], self.positions.shape[1])


class TextTower(nn.Module):
    """Embeds texts, given as the tokeniser's ids."""

    words: Tensor
    steps: Tensor
    positions: Tensor

    def __init__(self, state: State) -> None:
        super().__init__()
        words = state["embeddings.token_embedding.weight"]  # in int8 they load more quickly
        self.register_buffer("steps", words.abs().amax(1, keepdim=True).clamp(min=1e-9) / 127)
        self.register_buffer("words", (words / self.steps).round().to(torch.int8))
        self.register_buffer("positions", state["embeddings.position_embedding.weight"])
        self.layers = _layers(state)
        self.norm = _norm(state, "final_layer_norm")
        self.output = _named_linear(state, "head")

    def forward(self, ids: Tensor) -> dict[str, Tensor]:
        """`ids` is (batch, texts, tokens), padded to full length. The texts are averaged."""
        length, width = self.positions.shape
        rows = ids.reshape(-1, length)
        tokens = self.words[rows].float() * self.steps[rows] + self.positions
        each = self.output(self.norm(self.layers(tokens)[:, -1]))
        return _averaged(each, ids.shape[0], width)


def read_tower(file: Path, name: str) -> State:
    """The tensors of "vision_model" or "text_model" in the published file."""
    with safe_open(file, "pt") as tensors:
        names = [key for key in tensors.keys() if key.startswith(name)]  # noqa: SIM118 (no dict)
        return _within({key: tensors.get_tensor(key) for key in names}, name)


class _Layer(nn.Module):
    """A transformer layer with its norms first."""

    def __init__(self, state: State) -> None:
        super().__init__()
        weight, bias = (
            torch.cat([state[f"self_attn.{part}_proj.{kind}"] for part in "qkv"])
            for kind in ("weight", "bias")
        )
        self.norm1, self.qkv = _norm(state, "layer_norm1"), _linear(weight, bias)
        self.projection = _named_linear(state, "self_attn.out_proj")
        self.norm2, self.mlp = _norm(state, "layer_norm2"), _Mlp(state)

    def forward(self, tokens: Tensor) -> Tensor:
        length, width = int(tokens.shape[1]), self.projection.in_features
        qkv = self.qkv(self.norm1(tokens)).reshape(-1, length, 3, width // _HEAD_WIDTH, _HEAD_WIDTH)
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind()  # (n, heads, length, head width)
        attention = (query @ key.transpose(2, 3) * _HEAD_WIDTH**-0.5).softmax(-1)
        mixed = (attention @ value).transpose(1, 2).reshape(-1, length, width)
        tokens = tokens + self.projection(mixed)
        return tokens + self.mlp(self.norm2(tokens))


class _Mlp(nn.Module):
    def __init__(self, state: State) -> None:
        super().__init__()
        self.fc1, self.fc2 = _named_linear(state, "mlp.fc1"), _named_linear(state, "mlp.fc2")

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = gelu(self.fc1(tokens), approximate="tanh")
        # A few tokens have huge values here. With each on its own scale, all survive int8.
        scale = hidden.amax(-1, keepdim=True).clamp(min=_LEAST_SCALE)
        return (hidden / scale) @ self.fc2.weight.T * scale + self.fc2.bias


class _AttentionPooling(nn.Module):
    """Attention with one learnt query, which is folded into the keys' matrix."""

    probes: Tensor
    values: Tensor
    value_bias: Tensor

    def __init__(self, state: State) -> None:
        super().__init__()
        width = state["probe"].shape[-1]
        query, key, value = state["attention.in_proj_weight"].reshape(3, -1, _HEAD_WIDTH, width)
        query_bias, _, value_bias = state["attention.in_proj_bias"].reshape(3, -1, _HEAD_WIDTH)
        asked = (query @ state["probe"].flatten() + query_bias) * _HEAD_WIDTH**-0.5
        self.register_buffer("probes", torch.einsum("hd,hdw->wh", asked, key).contiguous())
        self.register_buffer("values", value.transpose(1, 2).contiguous())
        self.register_buffer("value_bias", value_bias.flatten())
        self.projection = _named_linear(state, "attention.out_proj")
        self.norm, self.mlp = _norm(state, "layernorm"), _Mlp(state)

    def forward(self, tokens: Tensor) -> Tensor:
        pooled = (tokens @ self.probes).transpose(1, 2).softmax(-1) @ tokens  # (n, heads, width)
        mixed = (pooled.transpose(0, 1) @ self.values).transpose(0, 1).flatten(1)
        found = self.projection(mixed + self.value_bias)
        return found + self.mlp(self.norm(found))


def _averaged(each: Tensor, batch: int, width: int) -> dict[str, Tensor]:
    """From (batch * parts, width), the mean direction of each member's parts."""
    parts = normalize(each.float(), dim=-1).reshape(batch, -1, width)
    return {"embedding": normalize(parts.mean(1), dim=-1)}


def _layers(state: State) -> nn.Sequential:
    count = sum(name.endswith("layer_norm1.bias") for name in state)
    return nn.Sequential(*(_Layer(_within(state, f"encoder.layers.{i}")) for i in range(count)))


def _resampled(positions: Tensor, grid: int) -> Tensor:
    """A square grid of position embeddings (n, width), as (grid * grid, width)."""
    side = round(len(positions) ** 0.5)
    square = positions.T.reshape(1, -1, side, side)
    return interpolate(square, (grid, grid), mode="bilinear")[0].flatten(1).T.contiguous()


def _within(state: State, prefix: str) -> State:
    start = prefix + "."
    return {name.removeprefix(start): v for name, v in state.items() if name.startswith(start)}


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight), device="meta")
    layer.load_state_dict({"weight": weight, "bias": bias}, assign=True)
    return layer


def _named_linear(state: State, name: str) -> nn.Linear:
    return _linear(state[f"{name}.weight"], state[f"{name}.bias"])


def _norm(state: State, name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(state[f"{name}.bias"]), _EPSILON)
    layer.load_state_dict(_within(state, name))
    return layer
