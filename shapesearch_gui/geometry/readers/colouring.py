"""Build `Colours` from the materials, vertex colours and images that formats store."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.colours import Colours, Texture
from shapesearch_gui.geometry.readers import refusals, sources

Rgba = tuple[int, ...]  # four bytes: sRGB and opacity
NONE, WHITE = (0, 0, 0, 0), (255, 255, 255, 255)


@dataclass(frozen=True)
class Material:
    colour: Rgba | None = None
    texture: Texture | None = None


class Images:
    """The image files that a model refers to, each read once."""

    def __init__(self, model: Path) -> None:
        self._model = model
        self._textures: dict[tuple[str, bool], Texture | None] = {}

    def texture(self, reference: str, opaque: bool = False) -> Texture | None:
        """None if the file is missing or lies outside the model's folder."""
        if (reference, opaque) not in self._textures:
            data = sources.read_optional(self._model, reference)
            self._textures[reference, opaque] = Texture(data, opaque) if data else None
        return self._textures[reference, opaque]


def if_valid() -> suppress:
    """Skip the rest of a block whose colours are damaged. A model is still a model without."""
    return suppress(ReadError, *refusals.MALFORMED)


def to_bytes(fractions: ArrayLike, linear: bool = False) -> np.ndarray:
    """(..., 4) uint8 from (..., 3 or 4) values between 0 and 1, which are sRGB unless `linear`."""
    given = np.clip(np.nan_to_num(np.asarray(fractions, np.float32)), 0, 1)
    rgb = given[..., :3]
    if linear:
        rgb = np.where(rgb <= 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    result = np.full((*given.shape[:-1], 4), 255, np.uint8)
    result[..., :3] = 255 * rgb + 0.5
    if given.shape[-1] > 3:  # an opacity of 0 would say that there is no colour
        result[..., 3] = np.maximum(255 * given[..., 3] + 0.5, 1)
    return result


def from_numbers(values: np.ndarray) -> np.ndarray:
    """(n, 4) uint8 from (n, 3) fractions, bytes or 16-bit numbers, told apart by their range."""
    highest = max(values.max(initial=0), 2 * (values.dtype.kind != "f"))
    return to_bytes(values / (65535 if highest > 255 else 255 if highest > 1 else 1))


def rgba(fractions: ArrayLike, linear: bool = False) -> Rgba:
    return tuple(to_bytes(fractions, linear).tolist())


def from_hex(text: str) -> Rgba | None:
    """The colour that #RRGGBB or #RRGGBBAA spells."""
    with suppress(ValueError):
        if len(values := bytes.fromhex(text.strip().removeprefix("#"))) in (3, 4):
            return rgba(np.array(list(values)) / 255)
    return None


def paint(
    count: int,
    materials: Sequence[Material],
    numbers: ArrayLike = 0,
    corners: np.ndarray | None = None,
    uv: np.ndarray | None = None,
) -> Colours | None:
    """The colours of `count` faces, or None if nothing gives them any.

    `numbers` picks each face's material; one out of range picks none. `corners`, (count, 3, 4)
    uint8, take the place of the materials' colours. Textures need `uv`, (count, 3, 2).
    """
    materials = [*materials, Material()]
    numbers = np.broadcast_to(np.asarray(numbers, np.int64), count)
    numbers = np.where((numbers >= 0) & (numbers < len(materials)), numbers, len(materials) - 1)
    used = {n: materials[n] for n in np.unique(numbers).tolist()}
    textures = list({m.texture: None for m in used.values() if m.texture and uv is not None})
    table = np.zeros((len(materials), 4), np.uint8)
    slots = np.full(len(materials), -1, np.int32)
    for number, material in used.items():
        if material.texture and textures:
            slots[number] = textures.index(material.texture)
        table[number] = material.colour or (WHITE if slots[number] >= 0 else NONE)
    if corners is None:
        if not table.any():
            return None
        corners = of_faces(table[numbers]).corners
    if uv is None or not textures:
        return Colours(corners)
    return Colours(corners, tuple(textures), slots[numbers], np.nan_to_num(uv.astype(np.float32)))


def of_points(colours: np.ndarray | None) -> Colours | None:
    """The colours of a cloud that has (n, 4) uint8 for its points."""
    return None if colours is None else Colours(colours[:, None])


def of_faces(colours: np.ndarray) -> Colours:
    """The colours of a mesh that has (m, 4) uint8 for its faces."""
    return Colours(colours[:, None].repeat(3, axis=1))


def filled(colours: Colours | None, rows: int, width: int, colour: Rgba) -> Colours:
    """`colours` with `colour` wherever they have none. A row has `width` corners."""
    fill = np.array(colour, np.uint8)
    if colours is None:
        return Colours(np.tile(fill, (rows, width, 1)))
    corners = np.where(colours.corners[..., 3:] == 0, fill, colours.corners)
    return Colours(corners, colours.textures, colours.texture_numbers, colours.uv)


def concatenate(pieces: Sequence[Colours]) -> Colours:
    corners = np.concatenate([piece.corners for piece in pieces])
    textures = tuple({texture: None for piece in pieces for texture in piece.textures})
    if not textures:
        return Colours(corners)
    numbers, uv = np.full(len(corners), -1, np.int32), np.zeros((len(corners), 3, 2), np.float32)
    start = 0
    for piece in pieces:
        rows = slice(start, start := start + len(piece.corners))
        if piece.textures:
            renumbered = np.array([*map(textures.index, piece.textures), -1])
            numbers[rows], uv[rows] = renumbered[piece.texture_numbers], piece.uv
    return Colours(corners, textures, numbers, uv)
