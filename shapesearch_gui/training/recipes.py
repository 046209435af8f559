"""The settings of a training run. Every recipe runs the same code."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec

from shapesearch_gui.descriptors.config import DEFAULT_CAMERAS, DlanConfig, GvcnnConfig
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.rendering.cameras import Camera, ring

# Telling near classes apart takes more sides of a model than finding its kind does.
_MORE_CAMERAS = (
    Camera(125, 25),
    Camera(40, 25),
    Camera(100, -15),
    Camera(10, 10),
    Camera(200, 55),
    Camera(305, 25, "y"),
    Camera(305, 25, "x"),
)
# Seen square on, a sparse cloud's walls and shelves fall into sharp lines.
_CLOUD_CAMERAS = (
    *(Camera(azimuth, 25, clouds="discs") for azimuth in (305, 220, 125, 40)),
    *(Camera(*way, clouds="discs") for way in ((270, 0), (0, 0), (270, 90))),
    *(Camera(*way, clouds="dots") for way in ((270, 0), (0, 0), (270, 90))),
)


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a stage trains. It adds epochs until it has `least_steps`."""

    epochs: int
    batch: int  # models; grids in DLAN's first step
    rate: float
    least_steps: int = 0
    decay: float = 0.05
    optimiser: Literal["adamw", "adagrad"] = "adamw"  # AdamW's rate warms up and then falls


@dataclass(frozen=True)
class Recipe:
    """All the settings of a run. The defaults are the `fast` recipe."""

    name: str = "fast"
    init: str = "default"  # the starting weights, or "none"
    up: str = "auto"  # the models' up axis, as `evaluate --up` and `index --up` take it
    validation: float = 0.12  # the share of each class that is held out
    balance: float = 0.5  # a class is drawn by its size to this power
    smoothing: float = 0.05  # of the labels
    stretch: float = 0.08  # how much DLAN's shapes are distorted; they are mirrored too
    keep: float = 1.0  # the penalty for moving away from the starting weights' embeddings
    evidence: float = 3.0  # see Config.evidence
    probe: bool = True  # whether SigLIP gets a vote in that evidence
    backbone_rate: float = 0.3  # a factor on the rate in step 2, for GVCNN's backbone
    block_rate: float = 0.1  # the same for DLAN's EE-block, which otherwise overfits
    dlan: DlanConfig = field(default_factory=lambda: DlanConfig(hidden=256))
    grids: int = 16  # of each model, in an epoch of either step
    dlan_grids: Schedule = Schedule(68, 256, 3e-3, least_steps=300)
    dlan_whole: Schedule = Schedule(6, 32, 2e-3, least_steps=200)
    gvcnn: GvcnnConfig = field(
        default_factory=lambda: GvcnnConfig(
            cameras=(*DEFAULT_CAMERAS, *_MORE_CAMERAS),
            tuned=2,
            hidden=512,
        )
    )
    views: int = 4  # of each model in a batch, drawn at random; 0 for all
    gvcnn_head: Schedule = Schedule(20, 64, 2e-3, least_steps=500)
    gvcnn_tune: Schedule = Schedule(3, 32, 3e-4)
    gvcnn_metric: Schedule = Schedule(10, 128, 3e-4, least_steps=200, decay=0)

    def epoch_size(self, schedule: str, models: int) -> int:
        """How many examples an epoch of the named schedule has, given so many training models."""
        return models * self.grids if schedule == "dlan_grids" else models


_FAST = Recipe()
RECIPES = {
    "fast": _FAST,
    "long": replace(
        _FAST,
        name="long",
        dlan_grids=replace(_FAST.dlan_grids, epochs=260, least_steps=1200),
        dlan_whole=replace(_FAST.dlan_whole, epochs=20, least_steps=800),
        gvcnn=replace(_FAST.gvcnn, tuned=4),
        gvcnn_tune=replace(_FAST.gvcnn_tune, epochs=10, least_steps=100),
    ),
    "clouds": replace(
        _FAST,
        name="clouds",
        dlan_grids=replace(_FAST.dlan_grids, epochs=24),
        gvcnn=replace(_FAST.gvcnn, cameras=_CLOUD_CAMERAS, tuned=1),
        gvcnn_tune=replace(_FAST.gvcnn_tune, epochs=2),
    ),
    "paper": Recipe(
        name="paper",
        init="none",
        balance=1,
        smoothing=0,
        stretch=0,
        keep=0,
        evidence=0,
        dlan=DlanConfig(
            context=False,
            filters=(256, 512),
            layers=(3072, 2048, 512),
            batch_norm=False,
            dropout=0.5,
            linear_output=False,
        ),
        grids=100,
        # The published rate of 0.1 goes with the paper's weights of size 1; ours start smaller.
        dlan_grids=Schedule(200, 30, 1e-2, decay=0, optimiser="adagrad"),
        dlan_whole=Schedule(200, 30, 1e-2, decay=0, optimiser="adagrad"),
        gvcnn=GvcnnConfig(
            "inception_v3.tv_in1k",
            ring(12),
            224,
            patches=0,
            early=6,
            tuned=12,
            fusion="groups",
            size=128,
        ),
        views=0,
        gvcnn_head=Schedule(30, 32, 1e-3, least_steps=300),
        gvcnn_tune=Schedule(30, 8, 1e-4),
        backbone_rate=1,
        block_rate=1,
        gvcnn_metric=Schedule(30, 128, 1e-3, least_steps=200, decay=0),
    ),
}


def choose_recipe(name: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    """The named recipe, with `settings` changed. Their keys are those of `flat_settings`."""
    if name not in RECIPES:
        raise TrainingError(f"The recipe must be one of {', '.join(RECIPES)}, not {name!r}.")
    tree, known = msgspec.to_builtins(RECIPES[name]), flat_settings(RECIPES[name])
    for key, value in (settings or {}).items():
        if key not in known:
            raise TrainingError(f"There is no setting {key}. There are: {', '.join(known)}.")
        if key == "gvcnn.cameras" and isinstance(value, int):
            value = msgspec.to_builtins(ring(value))
        group, _, leaf = key.rpartition(".")
        (tree[group] if group else tree)[leaf] = value
    try:
        recipe = msgspec.convert(tree, Recipe)
    except msgspec.ValidationError as error:
        raise TrainingError(f"A setting has the wrong kind of value: {error}.") from error
    for key, value in flat_settings(recipe).items():
        needed = key.endswith(("batch", "grids", "points", "spheres", "size", "image", "cameras"))
        if (isinstance(value, int | float) and value < 0) or (needed and not value):
            raise TrainingError(f"The setting {key} cannot be {json.dumps(value)}.")
    return recipe


def flat_settings(recipe: Recipe) -> dict[str, Any]:
    """Every setting by its dotted name, such as `dlan_whole.epochs`, as JSON would hold it."""
    flat: dict[str, Any] = {}
    for name, value in msgspec.to_builtins(recipe).items():
        if isinstance(value, dict):
            flat |= {f"{name}.{leaf}": inner for leaf, inner in value.items()}
        elif name not in ("name", "init"):
            flat[name] = value
    return flat
