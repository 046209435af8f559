"""The inspectors' numbers as plain data. Spheres and views count from 1, as in the pictures."""

from dataclasses import asdict
from typing import Any

import numpy as np

from shapesearch_gui.descriptors.explanation.groups import GroupStudy
from shapesearch_gui.descriptors.explanation.sphere_study import SphereStudy

FORMAT = 1


def sphere_numbers(study: SphereStudy, model: int) -> list[dict[str, Any]]:
    """A JSON record for each sphere of one model."""
    regions, match, rows = study.models[model], study.match, []
    for sphere in range(len(regions)):
        row = {
            "sphere": sphere + 1,
            "centre": regions.spheres.centres[sphere].tolist(),
            "radius": float(regions.spheres.radii[sphere]),
            "points": int(regions.inside(sphere).sum()),
            "axes": regions.spheres.axes[sphere].tolist(),
            "adds": float(study.adds[model][sphere]),
        }
        if match:
            row["counterpart"] = match.counterpart(model, sphere) + 1
            row["likeness"] = float(match.cosines[model][sphere].max())
        rows.append(row)
    return rows


def group_numbers(study: GroupStudy, model: int) -> dict[str, list[dict[str, Any]]]:
    """JSON records of a model's views and groups."""
    grouped, views = study.models[model], []
    for view, camera in enumerate(grouped.cameras):
        row = {"view": view + 1, **asdict(camera), "score": float(grouped.scores[view])}
        if len(study.models) == 2:
            other, cosine = study.counterpart(model, view)
            row |= {"counterpart": other + 1, "likeness": cosine}
        views.append(row)
    groups = [
        {"views": [view + 1 for view in group.views], "weight": group.weight, "share": group.share}
        for group in grouped.groups
    ]
    return {"views": views, "groups": groups}


def arrays(
    study: SphereStudy | None, grouped: GroupStudy | None, model: int
) -> dict[str, np.ndarray]:
    """The networks' inputs and features for one model, which are too large for JSON."""
    found: dict[str, np.ndarray] = {}
    if study:
        regions = study.models[model]
        found |= vars(regions.spheres) | {
            "local": regions.local,
            "pooled": regions.pooled,
            "dlan": regions.shape,
        }
    if grouped:
        one = grouped.models[model]
        found |= {"views": one.views, "view_descriptors": one.alone, "gvcnn": one.shape}
    return found
