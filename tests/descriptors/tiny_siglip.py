"""A SigLIP with seeded random weights and a few words, in the form of the published files."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from shapesearch_gui.descriptors.weights.sets import read_config, write_config

NETWORK, WIDTH = "tiny-siglip", 64
WORDS = ["<pad>", "</s>", "<unk>", "a", "box", "ring", "cone", "thin"]


def tensors():
    import torch

    random, state = torch.Generator().manual_seed(0), {}

    def add(name, *shape, scale=1.0):
        state[name] = torch.randn(shape, generator=random) * scale

    def linear(name, *shape):
        add(f"{name}weight", *shape, scale=shape[0] ** 0.5 / torch.Size(shape).numel() ** 0.5)
        add(f"{name}bias", shape[0], scale=0.02)

    def norm(name):
        state[f"{name}.weight"] = 1 + 0.1 * torch.randn(WIDTH, generator=random)
        add(f"{name}.bias", WIDTH, scale=0.02)

    def mlp(name):
        linear(f"{name}.mlp.fc1.", 512, WIDTH)
        linear(f"{name}.mlp.fc2.", WIDTH, 512)

    for tower, places in (("vision_model", 16), ("text_model", 64)):
        add(f"{tower}.embeddings.position_embedding.weight", places, WIDTH, scale=0.3)
        layer = f"{tower}.encoder.layers.0"
        for part in ("q", "k", "v", "out"):
            linear(f"{layer}.self_attn.{part}_proj.", WIDTH, WIDTH)
        norm(f"{layer}.layer_norm1")
        norm(f"{layer}.layer_norm2")
        mlp(layer)
    add("text_model.embeddings.token_embedding.weight", len(WORDS), WIDTH)
    norm("text_model.final_layer_norm")
    linear("text_model.head.", WIDTH, WIDTH)
    linear("vision_model.embeddings.patch_embedding.", WIDTH, 3, 16, 16)
    norm("vision_model.post_layernorm")
    add("vision_model.head.probe", 1, 1, WIDTH)
    linear("vision_model.head.attention.in_proj_", 3 * WIDTH, WIDTH)
    linear("vision_model.head.attention.out_proj.", WIDTH, WIDTH)
    norm("vision_model.head.layernorm")
    mlp("vision_model.head")
    return state


def with_siglip(weights, folder):
    """A copy of a set of weights that has the tiny SigLIP, which is put among the backbones."""
    from safetensors.torch import save_file
    from tokenizers import Tokenizer, models, pre_tokenizers

    home = Path(os.environ["SHAPESEARCH_BACKBONES"], NETWORK)
    if not home.exists():
        home.mkdir()
        save_file(tensors(), home / "model.safetensors")
        tokeniser = Tokenizer(models.WordLevel({w: i for i, w in enumerate(WORDS)}, "<unk>"))
        tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
        tokeniser.save(str(home / "tokenizer.json"))
    shutil.copytree(weights, folder)
    settings = {"network": NETWORK, "size": WIDTH, "image": 224}
    write_config(replace(read_config(folder / "config.json"), others={"siglip": settings}), folder)
    return folder
