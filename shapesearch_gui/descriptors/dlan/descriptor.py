"""DLAN's row in the table of descriptors."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors.config import Config, DlanConfig
from shapesearch_gui.descriptors.descriptor import Descriptor, tensor_shape
from shapesearch_gui.descriptors.dlan.layout import CHANNELS, CONTEXT, GRID, Spheres
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.dlan.network import Dlan
    from shapesearch_gui.geometry.pose import Pose


class DlanDescriptor(Descriptor[DlanConfig]):
    name, title, label = "dlan", "DLAN", "Surface (DLAN)"
    summary = "Compares local patches of the surfaces, whatever their pose"
    settings_type = DlanConfig
    near_copy_share, vote_share = 0.35, 0.3
    trained, posed = True, False

    @classmethod
    def settings_in(cls, config: Config) -> DlanConfig | None:
        return config.dlan

    @property
    def share(self) -> float:
        return self.config.dlan_weight

    def prepare(self, shape: Shape, pose: "Pose") -> Spheres:
        from shapesearch_gui.descriptors.dlan.spheres import oriented_points, sample_spheres

        points, normals = oriented_points(shape, self.settings.points)
        random = np.random.default_rng(0)
        return sample_spheres(points, normals, self.settings, self.settings.spheres, random)

    def arrays(self, prepared: Spheres) -> Sequence[np.ndarray]:
        return prepared.grids, prepared.context

    def example(self) -> Sequence[np.ndarray]:
        return [np.zeros((2, *s), np.float32) for s in ((*GRID, len(CHANNELS)), (CONTEXT,))]

    def build(self, progress: Progress) -> "Dlan":
        from shapesearch_gui.descriptors.dlan.network import Dlan

        return Dlan(
            self.settings, len(self.config.classes.get(self.name, ())), self.config.evidence
        )

    def size(self, tensors: Path) -> int:
        return tensor_shape(tensors, "output.0.weight")[0]
