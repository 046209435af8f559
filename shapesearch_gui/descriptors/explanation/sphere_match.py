"""Why DLAN finds two shapes alike: each sphere's part in the similarity, and its counterpart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from safetensors import safe_open

from shapesearch_gui.descriptors.explanation.regions import Regions
from shapesearch_gui.descriptors.fusion import unit
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.rendering.palettes import HEAT, ColourScale

_CHUNK = 512  # places at a time, so that the (places, spheres) temporaries stay in the cache


@dataclass(frozen=True, eq=False)
class SphereMatch:
    """How DLAN's similarity of two shapes divides among their spheres.

    Each pair holds the first shape's values, then the second's.
    """

    similarity: float  # the cosine of the two descriptors
    contributions: tuple[np.ndarray, np.ndarray]  # (s,); either sums to `similarity`
    cosines: tuple[np.ndarray, np.ndarray]  # (s, the other's s): cosines of the local features
    scale: ColourScale  # spans what `interpolate` gives on the two surfaces

    @classmethod
    def of(cls, weights: Weights, models: Sequence[Regions]) -> "SphereMatch":
        one, other = models
        parts = contributions(weights, one, other.shape), contributions(weights, other, one.shape)
        cosines = unit(one.local) @ unit(other.local).T
        values = [
            interpolate(model, detrended(model, part), model.spheres.points)
            for model, part in zip(models, parts, strict=True)
        ]
        low, high = np.nanpercentile(np.concatenate(values), (1, 99)).tolist()
        similarity = float(one.shape @ other.shape)
        return cls(similarity, parts, (cosines, cosines.T), ColourScale(HEAT, low, high))

    def counterpart(self, model: int, sphere: int) -> int:
        """The other shape's sphere whose local feature is closest."""
        return int(self.cosines[model][sphere].argmax())


def contributions(weights: Weights, regions: Regions, target: np.ndarray) -> np.ndarray:
    """Split the similarity `regions.shape @ target` exactly among the spheres.

    With its ReLUs held open or shut as they were for this shape, the AC-block is affine. The
    similarity is then `slope @ pooled` plus a constant, and `pooled` is a sum over the spheres.
    The constant, which comes from the biases, is shared equally.
    """
    config = weights.config.dlan
    assert config is not None
    with safe_open(weights.file("dlan"), "numpy") as tensors:
        first, first_bias, second, second_bias = (
            tensors.get_tensor(f"{layer}.0.{part}").astype(np.float64)
            for layer in ("compression", "output")
            for part in ("weight", "bias")
        )
    hidden = np.maximum(first @ regions.pooled + first_bias, 0)
    output = second @ hidden + second_bias
    if not config.linear_output:
        output, target = np.maximum(output, 0), target * (output > 0)
    target = target / max(float(np.linalg.norm(output)), 1e-12)
    slope = (target @ second * (hidden > 0)) @ first
    constant = target @ output - slope @ regions.pooled
    # A maximum belongs to the spheres that reach it, and a mean to all of them.
    local = regions.local
    owners = local == local.max(0) if config.pooling == "max" else np.ones_like(local)
    return (local * owners / owners.sum(0)) @ slope + constant / len(local)


def detrended(regions: Regions, values: np.ndarray) -> np.ndarray:
    """Remove from `values` their trend with the spheres' size, keeping their sum.

    Large spheres add more than small ones wherever they are. Without this, the surface would be
    dark just where small spheres happened to fall.
    """
    powers = np.vander(regions.spheres.radii.astype(np.float64), 3)
    return values - powers @ np.linalg.lstsq(powers, values)[0] + values.mean()


def interpolate(regions: Regions, values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """At each of `places` (n, 3), average the `values` of the spheres that hold it, or give NaN.

    A sphere has less weight towards its surface, and less the larger it is.
    """
    centres, squares = regions.spheres.centres, regions.spheres.radii**2
    means = np.full(len(places), np.nan)
    for start in range(0, len(places), _CHUNK):
        some = places[start : start + _CHUNK]
        apart = (some**2).sum(1)[:, None] - 2 * some @ centres.T + (centres**2).sum(1)
        votes = np.maximum(1 - apart / squares, 0) ** 2 / squares
        total = votes.sum(1)
        np.divide(votes @ values, total, out=means[start : start + _CHUNK], where=total > 0)
    return means
