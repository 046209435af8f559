"""Runs a shape through the same steps as indexing, and keeps what indexing throws away."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from shapesearch_gui.descriptors.explanation.groups import ViewGroups
from shapesearch_gui.descriptors.explanation.regions import Regions
from shapesearch_gui.descriptors.inputs import draw_views, prepare
from shapesearch_gui.errors import DescriptorUnavailable, WeightsError
from shapesearch_gui.geometry.pose import Pose
from shapesearch_gui.geometry.shape import Shape
from shapesearch_gui.rendering.cameras import ring

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.inference.embedder import Embedder


class Explainer:
    """`call(function, *arguments)` runs the compiled steps, as a rule in a worker process."""

    def __init__(self, embedder: "Embedder", call: Callable[..., Any]) -> None:
        self.weights = embedder.weights
        self._embedder, self._call = embedder, call

    def regions(self, name: str, shape: Shape, pose: Pose) -> Regions:
        self._require("dlan")
        inputs = self._call(prepare, shape, replace(self.weights.config, gvcnn=None))
        [outputs] = self._embedder.run("dlan", [inputs.arrays("dlan")], hurry=True)
        return Regions.of(name, inputs.spheres, pose, outputs)

    def view_groups(self, name: str, shape: Shape, pose: Pose, cameras: int = 0) -> ViewGroups:
        """From a ring of so many `cameras`, or with 0 from those that search uses."""
        self._require("gvcnn")
        config = self.weights.config.gvcnn
        assert config is not None
        if cameras:
            config = replace(config, cameras=ring(cameras))
        views = self._call(draw_views, shape, pose, config)
        [outputs] = self._embedder.run("gvcnn", [(views,)], hurry=True)
        return ViewGroups.of(name, config, views, outputs)

    def described_part(self, shape: Shape) -> Shape:
        """What the networks see of a shape: all but its stray geometry."""
        return self._call(_without_strays, shape) or shape

    def _require(self, method: str) -> None:
        if method not in self.weights.methods:
            shown = {"dlan": "spheres", "gvcnn": "view groups"}[method]
            raise WeightsError(
                f'The weights "{self.weights.name}" have no {method.upper()}, so there are no '
                f"{shown} to show. Choose other weights to see them."
            )
        if method not in self._embedder.methods:
            cause = self._embedder.failures[method]
            raise DescriptorUnavailable(f"View groups need one download. {cause}")


def _without_strays(shape: Shape) -> Shape | None:
    """None for the whole shape, which a worker then need not send back."""
    from shapesearch_gui.geometry.strays import without_strays

    return None if (part := without_strays(shape)) is shape else part
