"""Trains the network that says which way is up, on models that are known to stand upright."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from shapesearch_gui.geometry.moments import moments
from shapesearch_gui.geometry.sampling import sample_points
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.geometry.upright import orientation_features
from shapesearch_gui.progress import Progress

_STRETCHES = 3  # altered copies of each model, itself included
_STEPS = 2500


def examples(shape: Shape, random: np.random.Generator) -> np.ndarray:
    """Features (copies, 6, n) of stretched copies of a shape that lies along its file's axes."""
    rows = []
    for copy in range(_STRETCHES):
        stretch = np.exp(random.normal(0, 0.2 if copy else 0, 3))
        altered = Shape(shape.vertices * stretch, shape.faces)
        centre, _, radius = moments(altered)
        points, normals = sample_points(altered, 2000, seed=copy)
        rows.append(orientation_features((points - centre) / radius, normals))
    return np.array(rows)


def train_upright(
    stacked: np.ndarray, ups: Sequence[int], chances: np.ndarray, out: Path, progress: Progress
) -> None:
    """Train the network and save it as `out`.

    `stacked` holds each model's `examples`, `ups` index `pose.UPS`, and `chances` weigh the models.
    """
    features, truth = torch.from_numpy(stacked), torch.tensor(ups)
    mean, spread = features.mean((0, 1, 2)), features.std((0, 1, 2)) + 0.02
    layers = [nn.Linear(features.shape[-1], 192), nn.Linear(192, 64), nn.Linear(64, 1)]
    network = nn.Sequential(
        nn.Dropout(0.15), layers[0], nn.ReLU(), nn.Dropout(0.2), layers[1], nn.ReLU(), layers[2]
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=_STEPS)
    progress.stage("Learning which way is up", _STEPS)
    for _ in range(_STEPS):
        models = torch.multinomial(torch.from_numpy(chances), 96, replacement=True)
        batch = features[models, torch.randint(_STRETCHES, models.shape)]
        logits = network((batch - mean) / spread)[..., 0]
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, truth[models], label_smoothing=0.05).backward()
        optimiser.step()
        schedule.step()
        progress.advance()
    with torch.no_grad():  # fold the standardisation into the first layer
        layers[0].weight.div_(spread)
        layers[0].bias.sub_(layers[0].weight @ mean)
    save_file(nn.Sequential(*layers).state_dict(), out)
