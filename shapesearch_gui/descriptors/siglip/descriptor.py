"""SigLIP's row in the table of descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.siglip.metric import apply_metric
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import Camera

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.downloads.hub import HubFile
    from shapesearch_gui.descriptors.siglip.network import PictureTower
    from shapesearch_gui.geometry.pose import Pose

SIGLIP = "siglip"
_SHARE = 0.8  # beside 1 for GVCNN and DLAN together
_SHARE_BESIDE_CLASSES = 0.25  # Networks that were trained on the user's classes know them better.


@dataclass(frozen=True)
class SiglipConfig:
    network: str = "siglip-base-patch16-224"  # one of Google's on Hugging Face
    size: int = 768  # of its embeddings
    cameras: tuple[Camera, ...] = (Camera(305, 25),)
    image: int = 160  # pixels along a view's side


class SiglipDescriptor(Descriptor[SiglipConfig]):
    name, title, label = SIGLIP, "SigLIP", "Looks (SigLIP)"
    summary = "Compares what the models seem to be"
    settings_type = SiglipConfig
    near_copy_share, vote_share = 0.2, 0.7
    second_pass = True
    graph_suffix = "_rgb"

    @classmethod
    def settings_in(cls, config: Config) -> SiglipConfig | None:
        """It needs no training, so every set has it that does not say `"siglip": null`."""
        return super().settings_in(config) if cls.name in config.others else SiglipConfig()

    @property
    def share(self) -> float:
        return _SHARE_BESIDE_CLASSES if self.config.classes else _SHARE

    @property
    def download(self) -> "HubFile":
        from shapesearch_gui.descriptors.siglip.download import TENSORS, siglip_file

        return siglip_file(self.settings.network, TENSORS)

    def prepare(self, shape: Shape, pose: "Pose") -> np.ndarray:
        from shapesearch_gui.rendering.scene import Scene
        from shapesearch_gui.rendering.views import render_views

        return render_views(Scene.of(shape, pose), self.settings.cameras, self.settings.image)

    def arrays(self, prepared: np.ndarray) -> Sequence[np.ndarray]:
        """One network reads grey and coloured views, both as RGB."""
        return (prepared[..., None].repeat(3, axis=-1),)

    def in_colour(self, shape: Shape, pose: "Pose") -> Sequence[np.ndarray]:
        from shapesearch_gui.rendering.scene import Scene
        from shapesearch_gui.rendering.views import coloured_views

        standing = [c for c in self.settings.cameras if c.up == "z" and abs(c.elevation) <= 90]
        cameras = standing or self.settings.cameras
        return (coloured_views(Scene.of(shape, pose), cameras, self.settings.image),)

    def in_combination(self, rows: np.ndarray) -> np.ndarray:
        """The stored embeddings cannot have the metric built in, since words match them worse."""
        return apply_metric(self.settings.network, rows)

    def example(self) -> Sequence[np.ndarray]:
        from shapesearch_gui.rendering.views import trial_views

        return self.arrays(trial_views(self.settings.image))

    def build(self, progress: Progress) -> "PictureTower":
        from shapesearch_gui.descriptors.downloads.hub import fetch
        from shapesearch_gui.descriptors.siglip.network import PictureTower, read_tower

        state = read_tower(fetch(self.download, progress), "vision_model")
        return PictureTower(state, self.settings.image)

    def size(self, tensors: Path) -> int:
        return self.settings.size
