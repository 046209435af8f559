import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from torch import nn

from shapesearch_gui.descriptors.fusion import fuse, unit
from shapesearch_gui.descriptors.inference.query_embedder import QueryEmbedder
from shapesearch_gui.descriptors.siglip import metric
from shapesearch_gui.descriptors.siglip.network import PictureTower, TextTower
from shapesearch_gui.descriptors.weights.saved_sets import save_weights
from shapesearch_gui.descriptors.weights.sets import open_weights, read_config, write_config
from shapesearch_gui.progress import Progress
from tests.descriptors.tiny_siglip import NETWORK, WIDTH, tensors, with_siglip


def within(state, prefix):
    return {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}


def norm(state, name, values):
    return nn.functional.layer_norm(values, [WIDTH], eps=1e-6, **within(state, f"{name}."))


def linear(state, name, values):
    return nn.functional.linear(values, **within(state, f"{name}."))


def mlp(state, values):
    hidden = nn.functional.gelu(linear(state, "mlp.fc1", values), approximate="tanh")
    return linear(state, "mlp.fc2", hidden)


def encoded(tower, tokens):
    """The tower's one layer, of one head, by torch's own attention."""
    layer = within(tower, "encoder.layers.0.")
    tokens = tokens + tower["embeddings.position_embedding.weight"]
    normed = norm(layer, "layer_norm1", tokens)
    parts = (linear(layer, f"self_attn.{part}_proj", normed) for part in "qkv")
    mixed = nn.functional.scaled_dot_product_attention(*parts)
    tokens = tokens + linear(layer, "self_attn.out_proj", mixed)
    return tokens + mlp(layer, norm(layer, "layer_norm2", tokens))


@torch.no_grad()
def test_the_picture_tower_is_the_published_one():
    tower = within(tensors(), "vision_model.")
    pictures = torch.from_numpy(np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8))
    pixels = pictures.permute(0, 3, 1, 2) / 127.5 - 1
    patches = nn.functional.conv2d(
        pixels, stride=16, **within(tower, "embeddings.patch_embedding.")
    )
    tokens = norm(tower, "post_layernorm", encoded(tower, patches.flatten(2).transpose(1, 2)))
    head, attention = within(tower, "head."), nn.MultiheadAttention(WIDTH, 1, batch_first=True)
    attention.load_state_dict(within(head, "attention."))
    pooled = attention(head["probe"].expand(2, 1, -1), tokens, tokens)[0][:, 0]
    expected = nn.functional.normalize(pooled + mlp(head, norm(head, "layernorm", pooled)))
    torch.testing.assert_close(PictureTower(tower, 64)(pictures[:, None])["embedding"], expected)


@torch.no_grad()
def test_the_text_tower_is_the_published_one():
    tower, ids = within(tensors(), "text_model."), torch.tensor([[3, 4] + [1] * 62, [5] + [1] * 63])
    last = encoded(tower, tower["embeddings.token_embedding.weight"][ids])[:, -1]
    expected = nn.functional.normalize(linear(tower, "head", norm(tower, "final_layer_norm", last)))
    found = TextTower(tower)(ids[:, None])["embedding"]
    torch.testing.assert_close(found, expected, atol=0.005, rtol=0)


@torch.no_grad()
def test_the_int8_graph_agrees_with_torch_and_any_text_is_taken(tiny_weights, tmp_path):
    with_siglip(tiny_weights, tmp_path / "weights")
    embedder, grey = QueryEmbedder(NETWORK), Image.radial_gradient("L").resize((224, 224))
    image = ImageOps.colorize(grey, "navy", "orange")
    tower = PictureTower(within(tensors(), "vision_model."), 224)
    exact = tower(torch.from_numpy(np.array(image))[None, None])["embedding"][0].numpy()
    assert embedder.picture(image, Progress()) @ exact > 0.995
    texts = ["box", "ring", "ring " * 100_000, "{0} \udcff 剑"]
    vectors = np.array([embedder.words(text, Progress()) for text in texts])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert len(np.unique(vectors, axis=0)) == len(texts)


def test_quick_has_the_defaults_networks_without_siglip():
    quick, default, thorough = map(open_weights, ("quick", "default", "thorough"))
    assert default.methods == thorough.methods == ("gvcnn", "dlan", "siglip")
    assert quick.methods == ("gvcnn", "dlan")
    assert all(quick.file(method) == default.file(method) for method in quick.methods)
    assert save_weights("quick", "mine").fingerprints == quick.fingerprints


def test_weights_that_do_not_mention_siglip_get_the_default_one(tiny_weights, tmp_path):
    older = shutil.copytree(tiny_weights, tmp_path / "older")
    write_config(replace(read_config(older / "config.json"), others={}), older)
    assert open_weights(older).fingerprint("siglip") == open_weights().fingerprint("siglip")


def test_the_metric_shrinks_what_varies_among_views(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    views = random.normal(size=(50, 1, 16)) + random.normal(size=(50, 4, 1)) * np.eye(16)[0]
    (tmp_path / "metric").write_bytes(metric.fit_metric(views))
    monkeypatch.setattr(metric, "metric_file", lambda name: tmp_path / name)
    assert metric.apply_metric("metric", np.eye(16)) == pytest.approx(
        np.diag([1 / 3] + [1] * 15), abs=0.01
    )


def test_the_bundled_metric_serves_the_combination_and_leaves_words_alone():
    weights, rows = open_weights(), {"siglip": unit(np.random.default_rng(0).normal(size=(3, 768)))}
    assert fuse(weights, rows, "siglip") == pytest.approx(rows["siglip"], abs=1e-6)
    assert fuse(weights, rows, "combined") != pytest.approx(rows["siglip"], abs=1e-3)
