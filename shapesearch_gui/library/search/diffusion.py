"""Diffuse vectors over their graph of nearest neighbours.

This is the method of Zhou et al., "Ranking on Data Manifolds" (2003), applied to the vectors.
"""

import numpy as np

from shapesearch_gui.descriptors.fusion import unit

_NEIGHBOURS = 8
_ONE_WAY = 0.1  # the strength of a link between models of which only one names the other
_DIFFUSION = 0.9


def diffused_similarity(rows: np.ndarray) -> np.ndarray:
    """The other rows' similarities to the first, after each is mixed with its neighbours."""
    similar = rows @ rows.T
    np.fill_diagonal(similar, -1)
    count = min(_NEIGHBOURS, len(rows) // 8)  # in a tiny library everything is a neighbour
    if not count:
        return similar[0, 1:]
    named = similar >= np.partition(similar, -count, axis=1)[:, [-count]]
    links = np.where(named & named.T, 1, _ONE_WAY / 2 * (named | named.T)).astype(np.float32)
    clipped = np.maximum(similar, 1e-3)
    links *= clipped * clipped * clipped
    scale = links.sum(1) ** -0.5
    system = np.eye(len(rows), dtype=np.float32) - _DIFFUSION * links * scale * scale[:, None]
    mixed = unit(np.linalg.inv(system) @ rows)  # `solve` takes the rows to float64, slowly
    return mixed[1:] @ mixed[0]
