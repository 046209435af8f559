"""A pretrained timm network, cut into stages so that its end can be trained alone."""

from typing import Any

import timm
import torch
from safetensors.torch import load_file
from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, max_pool2d

from shapesearch_gui.descriptors.config import GvcnnConfig
from shapesearch_gui.descriptors.gvcnn.download import pretrained_file
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.progress import Progress

_RAW_GRID = 4  # a CNN's raw view descriptor keeps this much position, along each side


class Backbone(nn.Module):
    """An image network. `stem`, each of `stages` and `describe` in turn make a view descriptor."""

    mean: Tensor
    std: Tensor
    stages: nn.Sequential

    def __init__(self, model: Any) -> None:
        super().__init__()
        for name in ("mean", "std"):
            values = torch.tensor(model.pretrained_cfg[name]).view(3, 1, 1)
            self.register_buffer(name, values, persistent=False)

    def stem(self, views: Tensor) -> Tensor:
        """Turn views (n, 1, side, side), in 0..1, into the first stage's input."""
        return (views - self.mean) / self.std

    def raw(self, features: Tensor) -> Tensor:
        """An early stage's output as one vector a view."""
        raise NotImplementedError

    def describe(self, features: Tensor) -> Tensor:
        """The last stage's output as one vector a view."""
        raise NotImplementedError


class Convolutional(Backbone):
    """A backbone that runs its children in order, as Inception-v3 and ResNets do."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        names = [name for name, _ in model.named_children()]
        self.stages = nn.Sequential(*list(model.children())[: names.index("global_pool")])

    def raw(self, features: Tensor) -> Tensor:
        cell = max(int(features.shape[-1]) // _RAW_GRID, 1)
        return avg_pool2d(features, cell).flatten(1)

    def describe(self, features: Tensor) -> Tensor:
        return features.mean((2, 3))


class Transformer(Backbone):
    """A vision transformer that reads only the patches where the shape is."""

    def __init__(self, model: Any, patches: int) -> None:
        super().__init__(model)
        self.patches, self.patch = patches, model.patch_embed.patch_size[0]
        self.patch_embed, self.stages, self.norm = model.patch_embed.proj, model.blocks, model.norm
        self.cls_token, self.pos_embed = model.cls_token, model.pos_embed

    def stem(self, views: Tensor) -> Tensor:
        count, side = views.shape[0], int(views.shape[-1]) // self.patch
        tiles = views.reshape(count, side, self.patch, side, self.patch).transpose(2, 3)
        tiles = tiles.reshape(count, side * side, -1)  # (n, all patches, pixels)
        places = self.pos_embed[0, 1:]
        if self.patches:
            chosen = self._patch_priority(tiles, side).topk(self.patches).indices
            tiles = tiles.gather(1, chosen[..., None].expand(-1, -1, tiles.shape[-1]))
            places = places[chosen]
        # The three colour channels are equal, so their filters fold into one.
        filters = self.patch_embed.weight / self.std
        bias = self.patch_embed.bias - (filters * self.mean).sum((1, 2, 3))
        tokens = tiles @ filters.sum(1).flatten(1).T + bias + places
        return torch.cat(
            [(self.cls_token + self.pos_embed[:, :1]).expand(count, -1, -1), tokens], 1
        )

    @staticmethod
    def _patch_priority(tiles: Tensor, side: int) -> Tensor:
        """Rank the patches by whole numbers with no ties, so that every device picks the same.

        Patches that show the shape come first, by contrast, and then the blank ones beside them.
        """
        ink = ((1 - tiles.float()) * 255).round()
        darkest = ink.amax(-1)
        contrast = (darkest - ink.amin(-1) + 1) * (darkest > 0)
        beside = max_pool2d(darkest.reshape(-1, 1, side, side), 3, 1, 1).flatten(1)
        return (contrast * 256 + beside).long() * side**2 + torch.arange(side**2, device=ink.device)

    def raw(self, features: Tensor) -> Tensor:
        return torch.cat([features[:, 0], features[:, 1:].mean(1)], 1)

    def describe(self, features: Tensor) -> Tensor:
        return self.raw(self.norm(features))


def load_backbone(config: GvcnnConfig, progress: Progress, sha256: str = "") -> Backbone:
    """Build the backbone with its pretrained weights, which are downloaded if need be."""
    if not timm.is_model(config.backbone):
        raise WeightsError(f"timm has no backbone called {config.backbone}.")
    transformer = "vit" in config.backbone
    sizes: dict[str, Any] = {"img_size": config.image, "patch_size": config.patch}
    model: Any = timm.create_model(config.backbone, num_classes=0, **(sizes if transformer else {}))
    state = load_file(pretrained_file(config.backbone, progress, sha256))
    if transformer:
        plain = isinstance(model, VisionTransformer) and model.num_prefix_tokens == 1
        if not plain or model.no_embed_class or not isinstance(model.norm_pre, nn.Identity):
            raise WeightsError(f"{config.backbone} is not a plain ViT with one class token.")
        state = checkpoint_filter_fn(state, model)  # resamples the position embedding
    if model.load_state_dict(state, strict=False).missing_keys:
        raise WeightsError(f"The file for the backbone {config.backbone} holds another network.")
    return Transformer(model, config.patches) if transformer else Convolutional(model)
