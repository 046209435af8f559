"""Runs a shape through the same steps as indexing, and keeps the intermediate results."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.dlan.descriptor import DlanDescriptor
from shapesearch_gui.descriptors.explanation.groups import ViewGroups
from shapesearch_gui.descriptors.explanation.regions import Regions
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor, draw_views
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.cameras import ring

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inference.embedder import Embedder


class Explainer:
    """Computes what the inspectors show.

    `call(function, *arguments)` runs the compiled steps, as a rule in a worker process.
    """

    def __init__(
        self,
        embedder: "Embedder",
        call: Callable[..., Any],
        progress: Progress,
        download: bool = True,
    ) -> None:
        self._download = download
        self.weights = embedder.weights
        self._embedder, self._call, self._progress = embedder, call, progress

    def regions(self, name: str, shape: Shape, pose: Pose) -> Regions:
        """Run DLAN, and return its spheres with their local features."""
        dlan = self._loaded(DlanDescriptor, "spheres")
        spheres = self._call(dlan.prepare, shape, pose)
        [outputs] = self._embedder.run(dlan.name, [dlan.arrays(spheres)], hurry=True)
        return Regions.of(name, spheres, pose, outputs)

    def view_groups(self, name: str, shape: Shape, pose: Pose, cameras: int = 0) -> ViewGroups:
        """Run GVCNN on a ring of so many `cameras`, or with 0 on the views that search uses."""
        gvcnn = self._loaded(GvcnnDescriptor, "view groups")
        config = gvcnn.settings
        if cameras:
            config = replace(config, cameras=ring(cameras))
        views = self._call(draw_views, shape, pose, config)
        [outputs] = self._embedder.run(gvcnn.name, [(views,)], hurry=True)
        # The network gives only the fused descriptor, so each view is also run by itself.
        each = self._embedder.run(gvcnn.name, [(view[None],) for view in views], hurry=True)
        return ViewGroups.of(name, config, views, outputs, np.array([one["shape"] for one in each]))

    def described_part(self, shape: Shape) -> Shape:
        """The part of a shape that the networks read: all but its stray geometry."""
        return self._call(_without_strays, shape) or shape

    def _loaded(self, kind: type[Descriptor], shown: str) -> Descriptor:
        """Load the descriptor's network. `shown` is what its inspector shows."""
        if kind.name not in self.weights.methods:
            raise WeightsError(
                f'The weights "{self.weights.name}" have no {kind.title}, so there are no '
                f"{shown} to show. Choose other weights to see them."
            )
        available = self._embedder.check([kind.name], self._progress, self._download)
        available.require([kind.name], f"{shown.capitalize()} need one download.")
        self._embedder.load([kind.name], self._progress, hurry=True)
        return self.weights.descriptors[kind.name]


def _without_strays(shape: Shape) -> Shape | None:
    """Remove stray geometry. Returns None if there is none, which spares sending it back."""
    from shapesearch_gui.geometry.strays import without_strays

    return None if (part := without_strays(shape)) is shape else part
