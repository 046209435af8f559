"""A SigLIP with seeded random weights and a few words, in the form of the published files."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from shapesearch_gui.descriptors.weights.sets import read_config, write_config

NETWORK, WIDTH = "tiny-siglip", 64
WORDS = ["<pad>", "</s>", "<unk>", "a", "box", "ring", "cone", "thin"]


def tensors(width=WIDTH, hidden=512, layers=1):
    import torch

    random, state = torch.Generator().manual_seed(0), {}

    def add(name, *shape, scale=1.0):
        state[name] = torch.randn(shape, generator=random) * scale

    def linear(name, *shape):
        add(f"{name}weight", *shape, scale=shape[0] ** 0.5 / torch.Size(shape).numel() ** 0.5)
        add(f"{name}bias", shape[0], scale=0.02)

    def norm(name):
        state[f"{name}.weight"] = 1 + 0.1 * torch.randn(width, generator=random)
        add(f"{name}.bias", width, scale=0.02)

    def mlp(name):
        linear(f"{name}.mlp.fc1.", hidden, width)
        linear(f"{name}.mlp.fc2.", width, hidden)

    for tower, places in (("vision_model", 16), ("text_model", 64)):
        add(f"{tower}.embeddings.position_embedding.weight", places, width, scale=0.3)
        for layer in (f"{tower}.encoder.layers.{n}" for n in range(layers)):
            for part in ("q", "k", "v", "out"):
                linear(f"{layer}.self_attn.{part}_proj.", width, width)
            norm(f"{layer}.layer_norm1")
            norm(f"{layer}.layer_norm2")
            mlp(layer)
    add("text_model.embeddings.token_embedding.weight", len(WORDS), width)
    norm("text_model.final_layer_norm")
    linear("text_model.head.", width, width)
    linear("vision_model.embeddings.patch_embedding.", width, 3, 16, 16)
    norm("vision_model.post_layernorm")
    add("vision_model.head.probe", 1, 1, width)
    linear("vision_model.head.attention.in_proj_", 3 * width, width)
    linear("vision_model.head.attention.out_proj.", width, width)
    norm("vision_model.head.layernorm")
    mlp("vision_model.head")
    return state


def save_random_siglip(network=NETWORK, **sizes):
    """Put it where the product looks for pretrained networks."""
    from safetensors.torch import save_file
    from tokenizers import Tokenizer, models, pre_tokenizers

    home = Path(os.environ["SHAPESEARCH_BACKBONES"], network)
    if not home.exists():
        home.mkdir()
        save_file(tensors(**sizes), home / "model.safetensors")
        tokeniser = Tokenizer(models.WordLevel({w: i for i, w in enumerate(WORDS)}, "<unk>"))
        tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
        tokeniser.save(str(home / "tokenizer.json"))


def with_siglip(weights, folder):
    """A copy of a set of weights that has the tiny SigLIP."""
    save_random_siglip()
    shutil.copytree(weights, folder)
    settings = {"network": NETWORK, "size": WIDTH, "image": 224}
    write_config(replace(read_config(folder / "config.json"), others={"siglip": settings}), folder)
    return folder
