"""Adds the starting network's embedding to that of a trained one.

Training on a few classes changes how all other shapes are described, and re-ranking turns even a
change as small as int8 rounding into other hits. So trained weights keep the network that they
began with. It runs by itself on its own inputs, and gives exactly the embedding that it gave then.
"""

from collections.abc import Mapping

import numpy as np

from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.registry import descriptors_of

START = " start"  # after a descriptor's name: the input and embedding of its starting network


def starting_descriptor(trained: Descriptor) -> Descriptor | None:
    """The descriptor as training found it, if the weights keep that."""
    start = trained.config.start
    return descriptors_of(start)[trained.name] if start and trained.name in start.methods else None


def join_starts(embeddings: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Append each of one shape's `START` embeddings to its descriptor's, at unit length in all."""
    joined = {name: row for name, row in embeddings.items() if not name.endswith(START)}
    for name, row in joined.items():
        if (start := embeddings.get(name + START)) is not None:
            both = np.concatenate([row, start * np.linalg.norm(row[: len(start)])])
            joined[name] = both / np.linalg.norm(both)
    return joined
