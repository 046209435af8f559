"""Fit the metric by which SigLIP compares models. See models_weights/README.md.

Run from the repository's root: python -m scripts.build_siglip_metric DATA
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP, SiglipDescriptor
from shapesearch_gui.descriptors.siglip.metric import fit_metric, metric_file
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.rendering.cameras import Camera

# The last shows the model on its side, as a wrong pose would.
CAMERAS = (Camera(305, 25), Camera(130, 15), Camera(215, 30), Camera(305, 25, "y"))
SOURCES = (
    ("kenney", "*.obj", "+y", 400),
    ("quaternius", "*.obj", "+y", 400),
    ("freecad", "*.stl", "auto", 150),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds quaternius/, kenney/ and freecad/")
    data, random = parser.parse_args().data, np.random.default_rng(0)
    weights = open_weights("default")
    settings = replace(weights.descriptors[SIGLIP].settings, cameras=CAMERAS)
    drawing, embedder, found = SiglipDescriptor(weights.config, settings), Embedder(weights), []
    for folder, pattern, up, count in SOURCES:
        files = sorted((data / folder).rglob(pattern))
        for i in random.permutation(len(files))[:count]:
            (views,) = prepare(load(files[i]), [drawing], up).arrays[SIGLIP]
            each = embedder.run(SIGLIP, [[view[None]] for view in views])
            found.append([output["embedding"] for output in each])
    metric_file(settings.network).write_bytes(fit_metric(np.array(found)))


if __name__ == "__main__":
    main()
