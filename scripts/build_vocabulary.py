"""Embed the things that collections are named after, with SigLIP's text tower.

Run from the repository's root: python -m scripts.build_vocabulary
"""

import numpy as np

from shapesearch_gui.descriptors.inference.query_embedder import QueryEmbedder
from shapesearch_gui.descriptors.siglip.descriptor import SiglipConfig
from shapesearch_gui.descriptors.siglip.names import names_file
from shapesearch_gui.library.organising import vocabulary
from shapesearch_gui.progress import Progress
from shapesearch_gui.writing import replace_file


def main() -> None:
    network = SiglipConfig().network
    embedder = QueryEmbedder(network)
    vectors = np.array([embedder.words(thing, Progress()) for thing in vocabulary.things()])
    replace_file(names_file(network), vocabulary.packed(vectors))


if __name__ == "__main__":
    main()
