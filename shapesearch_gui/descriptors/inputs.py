"""From a shape to what the networks read.

Nothing here needs torch, so workers start quickly. The compiled code loads on first use, so a
process that only receives `Inputs` never pays for numba.
"""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.config import Config, GvcnnConfig
from shapesearch_gui.descriptors.dlan.layout import Spheres
from shapesearch_gui.geometry.pose import Pose, find_pose
from shapesearch_gui.geometry.shape import Shape


@dataclass(frozen=True, eq=False)
class Inputs:
    pose: Pose
    views: np.ndarray | None  # (views, side, side) uint8
    spheres: Spheres | None

    def arrays(self, method: str) -> tuple[np.ndarray, ...]:
        """The arguments of a descriptor's network, for this one shape."""
        if method == "gvcnn":
            assert self.views is not None
            return (self.views,)
        assert self.spheres is not None
        return self.spheres.grids, self.spheres.context


def prepare(shape: Shape, config: Config, up: str = "auto") -> Inputs:
    """The same shape always gives the same inputs."""
    from shapesearch_gui.descriptors.dlan.spheres import oriented_points, sample_spheres

    pose = find_pose(shape, up)
    views = draw_views(shape, pose, config.gvcnn) if config.gvcnn else None
    spheres = None
    if config.dlan:
        points, normals = oriented_points(shape, config.dlan.points)
        random = np.random.default_rng(0)
        spheres = sample_spheres(points, normals, config.dlan, config.dlan.spheres, random)
    return Inputs(pose, views, spheres)


def draw_views(shape: Shape, pose: Pose, config: GvcnnConfig) -> np.ndarray:
    from shapesearch_gui.rendering.scene import Scene
    from shapesearch_gui.rendering.views import render_views

    scene = Scene.of(shape, pose)
    return render_views(scene, config.cameras, config.image, config.patch, config.patches)
