"""GVCNN's scorer and metric, learnt with no labels from each model seen twice."""

import zlib
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.gvcnn.network import Gvcnn
from shapesearch_gui.descriptors.inputs import draw_views
from shapesearch_gui.geometry.pose import UPS, Pose, find_pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import Camera
from shapesearch_gui.training.bundle.corpus import Corpus
from shapesearch_gui.training.features import Store
from shapesearch_gui.training.views import fill, view_store


def see_twice(
    network: Gvcnn, corpus: Corpus, cache: Path, device: str, progress: Progress
) -> Store:
    """Each model's views as it is, and then stretched, turned, and often stood up wrongly."""

    def draw(shape: Shape) -> np.ndarray:
        random = np.random.default_rng(zlib.crc32(shape.vertices.tobytes()))
        pose = find_pose(shape)
        altered = Shape(pose.apply(shape.vertices) * np.exp(random.normal(0, 0.12, 3)), shape.faces)
        other = find_pose(altered, "+z" if random.random() < 0.5 else str(random.choice(UPS)))
        turn = Camera(random.uniform(0, 360), 90).basis
        other = Pose(turn @ other.rotation, other.centre, other.radius)
        config = network.config
        return np.concatenate([draw_views(shape, pose, config), draw_views(altered, other, config)])

    store = view_store(
        network, draw, cache, ("twice", network.config.backbone, network.config.cameras), device
    )
    fill(store, corpus.paths, corpus.contents, progress)
    return store
