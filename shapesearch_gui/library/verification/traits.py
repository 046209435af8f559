"""What a file holds beside its shape, which decides whether a copy of that shape can replace it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from shapesearch_gui.geometry.alignment.precision import decimal_step
from shapesearch_gui.geometry.readers import formats, load_model, sources
from shapesearch_gui.geometry.readers.extras import CAD_DATA, Extra, extras, is_compressed
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.verification.alignment_tasks import read_indexed

if TYPE_CHECKING:
    from pathlib import Path

    from shapesearch_gui.geometry.colour_summary import ColourSummary


@dataclass(frozen=True)
class Traits:
    """The traits of one content."""

    extras: frozenset[Extra] = frozenset()
    colours: tuple[bytes, bytes] | None = None  # the arrays of a `ColourSummary`, as float32
    parts: int = 1
    lossy: bool = False  # compressed, or rounded to few digits

    @property
    def is_cad(self) -> bool:
        return any(extra.name == CAD_DATA for extra in self.extras)

    @property
    def colour_key(self) -> str:
        """Equal for equal colours, unless a rounding error falls badly."""
        if not self._summary:
            return ""
        values = np.append(self._summary.areas, self._summary.layout).round(2) + 0.0
        return hashlib.sha256(values.tobytes()).hexdigest()[:16]

    def lacking_in(self, other: "Traits") -> str:
        """Name something that this holds and `other` does not, or else give ""."""
        if self.is_cad and not other.is_cad:
            return CAD_DATA
        if self.colours and self.colours != other.colours:
            from shapesearch_gui.geometry.colour_summary import same_colours

            if not same_colours(self._summary, other._summary):
                return "other colours" if other.colours else "colours"
        if missing := self.extras - other.extras:
            name = min(missing).name
            return f"other {name.removeprefix('further ')}" if other._holds(name) else name
        return "separate parts" if self.parts > other.parts else ""

    def encode(self) -> bytes:
        return msgspec.msgpack.encode((self.extras, self.colours, self.parts, self.lossy))

    @classmethod
    def decode(cls, stored: bytes) -> "Traits":
        fields = tuple[frozenset[Extra], tuple[bytes, bytes] | None, int, bool]
        return cls(*msgspec.msgpack.decode(stored, type=fields))

    def _holds(self, name: str) -> bool:
        return any(extra.name == name for extra in self.extras)

    @cached_property
    def _summary(self) -> "ColourSummary | None":
        if self.colours is None:
            return None
        from shapesearch_gui.geometry.colour_summary import ColourSummary

        areas, layout = (np.frombuffer(values, "<f4") for values in self.colours)
        return ColourSummary(areas.reshape((round(len(areas) ** (1 / 3)),) * 3), layout)


def read_traits(model: Candidate) -> Traits:
    """Read one of the model's files. Run it in a worker process."""
    return read_indexed(model, _read)


def _read(path: "Path") -> Traits:
    from shapesearch_gui.geometry.colour_summary import colour_summary

    model, data = load_model(path), sources.read_bytes(path)
    shape, reader = model.shape, formats.identify(data, path.suffix.lower())
    found = extras(data, reader)
    if shape.kind == "points":  # Scanners add intensities, normals and times.
        found.add(Extra("further data", hashlib.sha256(data).hexdigest()))
    # A summary cannot tell one small print from another, or a texture from its thumbnail.
    textures = shape.colours.textures if shape.colours else ()
    found.update(Extra("textures", texture.digest.hex()) for texture in textures)
    colours = None
    if summary := colour_summary(shape):
        colours = summary.areas.astype("<f4").tobytes(), summary.layout.astype("<f4").tobytes()
    parts = sum(part.count for part in model.parts)
    rounded = decimal_step(shape, float(np.linalg.norm(shape.extents))) > 0
    return Traits(frozenset(found), colours, parts, rounded or is_compressed(data, reader))
