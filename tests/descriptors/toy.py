"""A third descriptor, whole: a histogram of the surface's distances from its centre."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.descriptor import Descriptor


@dataclass(frozen=True)
class ToyConfig:
    bins: int = 8


class Toy(Descriptor[ToyConfig]):
    name, title, label, summary = "toy", "Toy", "Distances (Toy)", "Compares distances"
    settings_type = ToyConfig
    share = near_copy_share = 0.5

    def prepare(self, shape, pose):
        centres = pose.apply(shape.vertices[shape.faces].mean(1))
        counts = np.histogram(np.linalg.norm(centres, axis=1), self.settings.bins, (0, 1))[0]
        return counts[None].astype(np.float32)

    def example(self):
        return [np.ones((1, self.settings.bins), np.float32)]

    def build(self, progress):
        import torch

        class Network(torch.nn.Module):
            def forward(self, counts):
                return {"embedding": torch.nn.functional.normalize(counts.sum(1), dim=-1)}

        return Network()

    def size(self, tensors):
        return self.settings.bins
