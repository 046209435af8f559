"""Says which file holds a backbone's pretrained weights, and fetches it."""

from pathlib import Path

from shapesearch_gui.descriptors.downloads.hub import HubFile, fetch
from shapesearch_gui.progress import Progress

# The revision and SHA-256 of the backbones that the bundled weights and the recipes use. Stored
# weights were trained on these very bytes, so an entry never changes.
PINNED = {
    "vit_small_patch14_dinov2.lvd142m": (
        "4610ca143709d58a633b6397a74412c2c3842454",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
    "vit_base_patch14_dinov2.lvd142m": (
        "4685c99dabffe5affac90bd99dbffd25801ae58d",
        "55cbb5d887b336d430e649c277b85a1429e724871f9d02ac16203235886d8c7b",
    ),
    "inception_v3.tv_in1k": (
        "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
        "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
    ),
}


def backbone_file(name: str, sha256: str = "") -> HubFile:
    """The file of timm's model `name`. One that is not pinned must have the given `sha256`."""
    revision, sha256 = PINNED.get(name, ("main", sha256))
    return HubFile("GVCNN's backbone", f"timm/{name}", revision=revision, sha256=sha256)


def pretrained_file(name: str, progress: Progress, sha256: str = "") -> Path:
    """The path of a backbone's pretrained weights, which are downloaded if need be."""
    return fetch(backbone_file(name, sha256), progress)
