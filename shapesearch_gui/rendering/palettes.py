"""The colours that stand for numbers in the inspectors. All suit colour-blind eyes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

# Ramps whose lightness runs one way (from the middle, for SIGNED), so that hue is never needed.
AMOUNT = ("#dcefd0", "#86ccb6", "#2fa1be", "#2a62a8", "#222a78")
SIGNED = ("#1f5fa6", "#7fb4d8", "#e9e6e2", "#ef9a6e", "#ad1f2d")
HEAT = ("#4a3a94", "#9a3f9c", "#dc5d6c", "#f9993d", "#fbe561")
NO_VALUE = "#aab2bf"

# Okabe and Ito's seven, then five of Paul Tol's. Neighbours differ most.
GROUPS = (
    *("#cc79a7", "#009e73", "#e69f00", "#0072b2", "#d55e00", "#56b4e9", "#f0e442"),
    *("#882255", "#bbbbbb", "#332288", "#99ddff", "#666633"),
)
AXES = ("#d55e00", "#009e73", "#0072b2")


@dataclass(frozen=True)
class ColourScale:
    """Maps the values from `low` to `high` onto a ramp of colours."""

    ramp: tuple[str, ...]
    low: float
    high: float

    def colours(self, values: np.ndarray) -> np.ndarray:
        """Colour values, as (..., 3) uint8. Those beyond an end take its colour; NaN is grey."""
        stops = np.linspace(self.low, max(self.high, self.low + 1e-9), len(self.ramp))
        tones = np.array([rgb(colour) for colour in self.ramp])
        mixed = np.stack([np.interp(values, stops, tone) for tone in tones.T], -1)
        return np.where(np.isnan(mixed), rgb(NO_VALUE), mixed).round().astype(np.uint8)


def rgb(colour: str) -> np.ndarray:
    """Convert "#rrggbb" to three uint8."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


def as_hex(colour: np.ndarray) -> str:
    """Convert three uint8 to "#rrggbb"."""
    return "#" + colour.tobytes().hex()


def group_colour(group: int) -> str:
    return GROUPS[group % len(GROUPS)]


@cache
def legible_on(colour: str) -> str:
    """Black or white, whichever has the greater contrast."""
    luminance = (rgb(colour) / 255) ** 2.2 @ (0.2126, 0.7152, 0.0722)
    return "#000000" if luminance > 0.2 else "#ffffff"
