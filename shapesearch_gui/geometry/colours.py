"""The colours and textures of a shape."""

import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF", "DDS", "PSD", "AVIF", "PPM", "SGI", "TGA")


@dataclass(frozen=True, eq=False)
class Texture:
    """A base-colour image. It stays encoded, as its file holds it, until its pixels are used."""

    data: bytes
    opaque: bool = False  # Its material ignores its fourth channel.
    _reduced: dict[int, np.ndarray | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def pixels(self) -> np.ndarray | None:
        """(height, width, 4) uint8, top row first. None if the image is damaged or too large."""
        return _decoded(self.data, self.opaque, None)

    def fitted(self, side: int) -> np.ndarray | None:
        """Like `pixels`, at most `side` pixels each way, and not kept."""
        return _decoded(self.data, self.opaque, side)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.data).digest()

    def reduced(self, side: int) -> np.ndarray | None:
        """Like `fitted`, and kept."""
        if side not in self._reduced:
            self._reduced[side] = _shared(self.data, self.opaque, side)
        return self._reduced[side]


@dataclass(frozen=True, eq=False)
class Colours:
    """The colours of a shape, with one row for each of its faces, or for each point of a cloud.

    Material, face and vertex colours all end up in `corners`. A texture multiplies them.
    """

    corners: np.ndarray  # (m, 3, 4) uint8 sRGB and opacity, (n, 1, 4) for a cloud; opacity 0: none
    textures: tuple[Texture, ...] = ()
    texture_numbers: np.ndarray | None = None  # (m,) int32 into `textures`, or -1
    uv: np.ndarray | None = None  # (m, 3, 2) float32 from the image's bottom left; they repeat

    @property
    def digest(self) -> bytes:
        """The same for equal colours in the same order. `colour_summary` allows for re-export."""
        digest = hashlib.sha256(self.corners.tobytes())
        if self.texture_numbers is not None and self.uv is not None:
            used, numbers = np.unique(self.texture_numbers, return_inverse=True)
            digest.update(numbers.tobytes() + self.uv.tobytes())
            for number in used[used >= 0]:
                digest.update(self.textures[number].digest)
        return digest.digest()

    def take(self, rows: np.ndarray) -> "Colours":
        """The colours of some faces or points, given as indices or as a mask."""
        if self.texture_numbers is None or self.uv is None:
            return Colours(self.corners[rows])
        return Colours(self.corners[rows], self.textures, self.texture_numbers[rows], self.uv[rows])


def _decoded(data: bytes, opaque: bool, side: int | None) -> np.ndarray | None:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as file:
            if side:
                file.draft("RGB", (side, side))
            image = (file.convert("RGB") if opaque else file).convert("RGBA")
    except (OSError, ValueError, SyntaxError, NotImplementedError, Image.DecompressionBombError):
        return None
    if side and max(image.size) > side:
        image = image.reduce((-(-image.width // side), -(-image.height // side)))
    return np.array(image)


_shared = lru_cache(maxsize=2)(_decoded)  # A kit's models mostly share one large image.
