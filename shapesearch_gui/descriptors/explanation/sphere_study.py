"""What the Spheres inspector shows: one shape or two, and the choices that the user has made."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.dlan.layout import CHANNELS
from shapesearch_gui.descriptors.explanation.regions import Regions
from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
from shapesearch_gui.descriptors.explanation.sphere_match import (
    SphereMatch,
    contributions,
    detrended,
    interpolate,
)
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.rendering.palettes import AMOUNT, SIGNED, ColourScale

SHOWN = 8  # spheres, unless the user asks for more
_MOST_PLACES = 200_000  # that are each given a colour of their own
_CELLS = 200  # across the unit sphere: a thirtieth of the radius of the smallest usual sphere
_LEAST_RANGE = 0.02  # of a scale, so that rounding on a flat face is not coloured as structure


@dataclass(frozen=True, eq=False)
class SphereStudy:
    """The state of the Spheres inspector, from which the window and the figure are drawn."""

    models: tuple[Regions, ...]
    match: SphereMatch | None  # if there are two
    # For each model, what its spheres add to the match, or without one to its own descriptor.
    adds: tuple[np.ndarray, ...]
    pooling: str  # as in `DlanConfig`
    score: ScoreBreakdown | None = None  # if the second model is a hit of the first
    shown: int = SHOWN  # so many spheres are drawn: those that add most
    chosen: tuple[int, int] | None = None  # a model, and a sphere of it
    channel: int = 0

    @classmethod
    def of(cls, weights: Weights, models: Sequence[Regions]) -> "SphereStudy":
        assert weights.config.dlan is not None
        match = SphereMatch.of(weights, models) if len(models) == 2 else None
        first = models[0]
        adds = match.contributions if match else (contributions(weights, first, first.shape),)
        return cls(tuple(models), match, adds, weights.config.dlan.pooling)

    def leading(self, model: int) -> np.ndarray:
        """The spheres that are drawn on a model, the one that adds most first."""
        return np.argsort(-self.adds[model], kind="stable")[: self.shown]

    @property
    def charted(self) -> int:
        """The model whose spheres the charts show."""
        return self.chosen[0] if self.chosen else 0

    @property
    def picks(self) -> tuple[int, ...]:
        """The chosen sphere and its counterpart, in the order of `models`. Empty without one."""
        if self.chosen is None:
            return ()
        model, sphere = self.chosen
        if self.match is None:
            return (sphere,)
        other = self.match.counterpart(model, sphere)
        return (other, sphere) if model else (sphere, other)

    @property
    def suggested(self) -> tuple[int, int]:
        """The sphere to select by default: the one that adds most."""
        return 0, int(self.adds[0].argmax())

    @property
    def scale(self) -> ColourScale:
        """The channel's colour scale, which is the same for both `picks`."""
        kind, _, axes = CHANNELS[self.channel].partition(" ")
        top = max(float(np.abs(self.grid(model)).max()) for model in range(len(self.models)))
        top = max(top, _LEAST_RANGE)
        if kind == "density":
            return ColourScale(AMOUNT, 0, top)
        if kind == "normals" and axes[0] == axes[1]:  # the mean square of a unit vector's part
            return ColourScale(AMOUNT, 0, 1)
        return ColourScale(SIGNED, -top, top)

    def grid(self, model: int) -> np.ndarray:
        """The chosen channel (7, 6, 3) of a model's selected sphere."""
        return self.models[model].spheres.grids[self.picks[model], ..., self.channel]

    def cell_colours(self, model: int) -> np.ndarray:
        """The colours (cells, 3) for `Regions.cell_faces`."""
        return self.scale.colours(self.grid(model)[self.models[model].occupied(self.picks[model])])

    def surface_colours(self, model: int, places: np.ndarray) -> np.ndarray:
        """Colours (n, 3) that show how much the spheres around each place add to the match."""
        assert self.match is not None
        regions = self.models[model]
        representatives, own = _grid_subsample(places)
        values = interpolate(
            regions, detrended(regions, self.match.contributions[model]), representatives
        )
        return self.match.scale.colours(values)[own]


def _grid_subsample(places: np.ndarray) -> tuple[np.ndarray, np.ndarray | slice]:
    """Keep one of very many places in each small cell. Also gives each place's index in those."""
    if len(places) <= _MOST_PLACES:
        return places, slice(None)
    x, y, z = np.clip((places.T + 1) * (_CELLS / 2), 0, _CELLS - 1).astype(np.int32)
    cells, holder = (x * _CELLS + y) * _CELLS + z, np.full(_CELLS**3, -1, np.int32)
    holder[cells] = np.arange(len(places))
    held = np.flatnonzero(holder >= 0)
    representatives = places[holder[held]]
    holder[held] = np.arange(len(held))
    return representatives, holder[cells]


def channel_title(channel: int) -> str:
    """The name of a POD channel, as users see it."""
    kind, _, axes = CHANNELS[channel].partition(" ")
    if kind == "density":
        return "Density of points"
    if kind == "offset":
        return f"Offset along axis {axes}"
    if axes[0] == axes[1]:
        return f"Normals along axis {axes[0]}"
    return f"Normals, axis {axes[0]} \N{MULTIPLICATION SIGN} axis {axes[1]}"
