"""Folding a list of entries into stacks: of copies, or also of the sizes of one family."""

from typing import get_args

import numpy as np

from shapesearch_gui.descriptors import fusion
from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library.records import Fold
from shapesearch_gui.library.store import contents, marks, setups, stacking, verdicts, visible
from shapesearch_gui.library.store.database import Connection
from shapesearch_gui.progress import Progress

_FEW = 10_000  # A longer list is folded by what was found for the whole library, which is kept.
# Two models of one folder are sizes of a family if one is among the other's nearest by signature,
# and each descriptor sees nearly the same shape in them. Chains of such pairs are one family.
_NEIGHBOURS, _SIGNATURES, _COSINE = 8, 0.15, 0.9
_PAGE = 2000
_NO_PAIRS = np.empty((0, 2), np.int64)


class Stacker:
    """Finds stacks, and keeps the whole library's until it changes."""

    def __init__(self) -> None:
        self._kept: tuple[object, np.ndarray] = None, np.empty(0, np.int64)

    def tops(self, db: Connection, ids: np.ndarray, fold: Fold, progress: Progress) -> np.ndarray:
        """For each entry, the position in `ids` of the first of its stack."""
        if fold not in get_args(Fold):
            raise LibraryError(f"Fold one of {', '.join(get_args(Fold))}, not {fold!r}.")
        positions = np.arange(len(ids))
        if fold == "none" or not len(ids):
            return positions
        apart = sorted(verdicts.Dismissals(db).files)
        if len(ids) <= _FEW:
            listed = stacking.contents_of(db, ids)
            by_id = _labels(db, *listed, fold, verdicts.copy_pairs(db, listed[1]), apart, progress)
        else:
            copies = verdicts.copy_pairs(db)  # New verdicts make no new edition.
            key, kept = (marks.edition(db), fold, copies, apart), self._kept
            if kept[0] != key:
                listed = visible.entries_and_contents(db)
                self._kept = kept = key, _labels(db, *listed, fold, copies, apart, progress)
            by_id = kept[1]
        labels = by_id[np.where((ids > 0) & (ids < len(by_id)), ids, 0)]
        first = np.full(labels.max() + 1, len(ids))
        np.minimum.at(first, labels, positions)
        return np.where(labels > 0, first[labels], positions)


def _labels(
    db: Connection,
    ids: np.ndarray,
    their_contents: np.ndarray,
    fold: Fold,
    copies: list[tuple[int, int]],
    apart: list[int],
    progress: Progress,
) -> np.ndarray:
    """By id, a number that the entries of one stack share, or 0 for one that stands alone."""
    sizes = _sizes(db, ids, their_contents, progress) if fold == "sizes" else _NO_PAIRS
    by_id = np.zeros(ids.max(initial=0) + 1, np.int64)
    by_id[ids] = _joined(
        their_contents, np.vstack([np.array(copies, np.int64).reshape(-1, 2), sizes])
    )
    by_id[ids[np.isin(ids, apart)]] = 0
    return by_id


def _joined(members: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Each of the contents, or the lowest that a chain of `pairs` joins it to."""
    if not len(pairs):
        return members
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes, ends = np.unique(pairs.ravel(), return_inverse=True)
    graph = coo_array((np.ones(len(pairs), bool), (ends[::2], ends[1::2])), (len(nodes),) * 2)
    groups = connected_components(graph, directed=False)[1]
    lowest = nodes[np.unique(groups, return_index=True)[1]]
    at = np.searchsorted(nodes, members).clip(max=len(nodes) - 1)
    return np.where(nodes[at] == members, lowest[groups[at]], members)


def _sizes(
    db: Connection, ids: np.ndarray, their_contents: np.ndarray, progress: Progress
) -> np.ndarray:
    """(n, 2): pairs of contents that are sizes of one family."""
    from scipy.spatial import KDTree

    setup = setups.stored(db).current
    if not setup.spaces or not len(ids):
        return _NO_PAIRS
    progress.stage("Finding families of sizes", len(ids))
    weights = setups.open_weights(setup, exact=False)
    spaces = {
        m: space for m, space in setup.spaces.items() if not weights.descriptors[m].second_pass
    }
    directories, signatures = stacking.places_and_signatures(db, ids)
    points = np.column_stack([directories, np.nan_to_num(signatures)])
    tree, confirmed = KDTree(points), []
    # In the tree's order a page's models are near each other, and so share their neighbours.
    for page in np.array_split(tree.indices, len(ids) // _PAGE + 1):
        near = tree.query(points[page], _NEIGHBOURS + 1, p=np.inf, distance_upper_bound=_SIGNATURES)
        rows, columns = np.nonzero(np.isfinite(near[0]))
        pairs = np.column_stack(
            [their_contents[page[rows]], their_contents[near[1][rows, columns]]]
        )
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        found, embeddings = contents.embeddings(db, np.unique(pairs), spaces or setup.spaces)
        pairs = pairs[np.isin(pairs, found).all(1)]
        for method, vectors in embeddings.items():
            shapes = fusion.parts(weights.config, method, vectors)[0][np.searchsorted(found, pairs)]
            pairs = pairs[np.einsum("nd,nd->n", shapes[:, 0], shapes[:, 1]) > _COSINE]
        confirmed.append(pairs)
        progress.advance(len(page))
    return np.vstack(confirmed)
