"""The vectors that words and pictures meet: SigLIP's of each model in its own colours.

A model without colours stands in with its grey view.
"""

import numpy as np

from shapesearch_gui.descriptors.descriptor import COLOURED
from shapesearch_gui.descriptors.fusion import Embeddings
from shapesearch_gui.descriptors.ranking import Space
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.library.store.setups import Setup

VIEW = SIGLIP + COLOURED  # like a descriptor's name, for the store and the index


def spaces(setup: Setup) -> dict[str, int]:
    """What to ask the store for. Nothing if the setup lacks SigLIP."""
    return {VIEW: setup.spaces[SIGLIP]} if SIGLIP in setup.spaces else {}


def project(space: Space, embeddings: Embeddings) -> np.ndarray:
    """Unit rows, less the centre of the library's grey views."""
    return space.project({SIGLIP: embeddings[VIEW]}, SIGLIP)
