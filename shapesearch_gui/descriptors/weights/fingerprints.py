"""Fingerprints: short hashes of all that a descriptor's embeddings depend on."""

import hashlib
from dataclasses import MISSING, Field, fields, is_dataclass
from pathlib import Path
from typing import Any

import msgspec

from shapesearch_gui.descriptors.config import DlanConfig, GvcnnConfig
from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.locations import bundled
from shapesearch_gui.rendering.cameras import Camera

# The fields of format 1, which always count. A later field counts only where it is not at its
# default, so that default must mean "as before the field was added", and must never change.
_FIRST_FIELDS: dict[type, str] = {
    GvcnnConfig: "backbone cameras image patch patches early tuned fusion metric size hidden",
    DlanConfig: "points spheres radii rotation context filters layers compression size "
    "batch_norm dropout pooling linear_output hidden",
    Camera: "azimuth elevation up",
}


def fingerprint(descriptor: Descriptor, tensors: Path, preprocessing: int) -> str:
    """Covers the settings, the trained tensors, the preprocessing and the pretrained bytes."""
    pretrained = descriptor.download
    return _digest(descriptor, tensors, preprocessing, pretrained.sha256 if pretrained else "")


def first_fingerprint(descriptor: Descriptor, tensors: Path) -> str:
    """The fingerprint under which releases up to 0.2.0 stored its embeddings."""
    return _digest(descriptor, tensors, 1, "")


def _digest(descriptor: Descriptor, tensors: Path, preprocessing: int, pretrained: str) -> str:
    # A descriptor that is not trained has the same embeddings beside any trained weights.
    kind = descriptor.config.evidence if descriptor.trained else descriptor.name
    settings = (preprocessing, _settings(descriptor.settings), kind)
    digest = hashlib.sha256(msgspec.json.encode(settings))
    if descriptor.config.keeps_start(descriptor.name):
        start = getattr(descriptor.config.start, descriptor.name)
        digest.update(msgspec.json.encode(_settings(start)))
    if descriptor.trained:
        digest.update(tensors.read_bytes())
    if descriptor.posed:
        digest.update((bundled("models_weights") / "upright.safetensors").read_bytes())
    digest.update(pretrained.encode())
    return digest.hexdigest()[:16]


def _settings(value: Any) -> Any:
    """The value as plain data, less the later fields that are at their defaults."""
    if isinstance(value, tuple):
        return [_settings(item) for item in value]
    if not is_dataclass(value):
        return value
    first = " ".join(_FIRST_FIELDS.get(kind, "") for kind in type(value).__mro__).split()
    return {
        field.name: _settings(getattr(value, field.name))
        for field in fields(value)
        if field.name in first or getattr(value, field.name) != _default(field)
    }


def _default(field: Field[Any]) -> Any:
    return field.default if field.default_factory is MISSING else field.default_factory()
