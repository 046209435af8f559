"""GVCNN's row in the table of descriptors."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors.config import Config, GvcnnConfig
from shapesearch_gui.descriptors.descriptor import Descriptor, tensor_shape
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.downloads.hub import HubFile
    from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
    from shapesearch_gui.geometry.pose import Pose


class GvcnnDescriptor(Descriptor[GvcnnConfig]):
    name, title, label = "gvcnn", "GVCNN", "Views (GVCNN)"
    summary = "Compares how the models look from all around"
    settings_type = GvcnnConfig
    near_copy_share, vote_share = 0.65, 0.7
    trained = True

    @classmethod
    def settings_in(cls, config: Config) -> GvcnnConfig | None:
        return config.gvcnn

    @property
    def share(self) -> float:
        return 1 - self.config.dlan_weight

    @property
    def download(self) -> "HubFile":
        from shapesearch_gui.descriptors.gvcnn.download import backbone_file

        return backbone_file(self.settings.backbone, self.config.backbone_sha256)

    def prepare(self, shape: Shape, pose: "Pose") -> np.ndarray:
        return draw_views(shape, pose, self.settings)

    def example(self) -> Sequence[np.ndarray]:
        from shapesearch_gui.rendering.views import trial_views

        return [trial_views(self.settings.image)]

    def build(self, progress: Progress) -> "Gvcnn":
        from shapesearch_gui.descriptors.gvcnn.backbone import load_backbone
        from shapesearch_gui.descriptors.gvcnn.network import Gvcnn

        config, classes = self.config, len(self.config.classes.get(self.name, ()))
        backbone = load_backbone(self.settings, progress, config.backbone_sha256)
        return Gvcnn(self.settings, backbone, classes, config.evidence)

    def size(self, tensors: Path) -> int:
        if self.settings.metric:
            return tensor_shape(tensors, "metric.weight")[0]
        return tensor_shape(tensors, "classifier.exemplars")[1]


def draw_views(shape: Shape, pose: "Pose", config: GvcnnConfig) -> np.ndarray:
    """Draw the (views, side, side) uint8 pictures that GVCNN reads."""
    from shapesearch_gui.rendering.scene import Scene
    from shapesearch_gui.rendering.views import render_views

    scene = Scene.of(shape, pose)
    return render_views(scene, config.cameras, config.image, config.patch, config.patches)
