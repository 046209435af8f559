"""One search with a piece: stored features give a shortlist, and the files verify it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.alignment.motion import Motion
from shapesearch_gui.geometry.alignment.relation import UNIT_FACTORS
from shapesearch_gui.geometry.pieces.records import Check, Outline, Piece, Placing, Samples
from shapesearch_gui.geometry.readers.formats import CAD_SUFFIXES
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.pieces import tasks
from shapesearch_gui.library.records import PieceFit
from shapesearch_gui.library.store import verdicts
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.piece_features import FeatureCache
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

_LISTED, _GOOD, _SURE = 0.5, 0.7, 0.9  # shares of the piece that lie on a model
_GOOD_RESCALED = 0.85  # With eight scales to choose from, more fits by chance.
_TIGHT, _TIGHT_STORED = 0.85, 0.88  # A model that only resembles the piece seldom lies this near.
_ALWAYS, _RIVALS = 8, 32  # the models that are checked in any case, and if they fit nearly best
_CLOSE = 0.04  # to the best placing's fit
_MISSES = 6  # in a row end the checking
_PLACINGS = 3  # on one file: on the whole, or on its parts
_FACES = 3_000_000  # are read for one shortlist. Stored points stand in for the rest.
_SLOW_FACES = 200_000  # A larger file, or a CAD file, is read only if it fits nearly best.
_DOUBT = 0.85  # times the score of a fit in other units, or on stored points
_LARGER = 0.997  # the same for each doubling of the model's size, which only settles ties
_SAME = 0.02  # in score: a part that fits as well as its whole file is named


@dataclass(frozen=True, eq=False)
class Found:
    """The piece on one content, or on one of its parts."""

    content: int
    part: int
    check: Check
    verified: bool
    room: float  # as in `Placing`

    @property
    def score(self) -> float:
        doubts = (not self.verified) + (self.check.motion.scale != 1)
        return self.check.score * _DOUBT**doubts * _LARGER**self.room

    @property
    def good(self) -> bool:
        least = _GOOD if self.check.motion.scale == 1 else _GOOD_RESCALED
        tight = _TIGHT if self.verified else _TIGHT_STORED
        return self.check.surface_share >= least and self.check.tightness >= tight

    @property
    def listed(self) -> bool:
        """A loose fit is worth showing only if it is on the real surface, at the true size."""
        plain = self.verified and self.check.motion.scale == 1
        return self.good or (plain and self.check.surface_share >= _LISTED)

    @property
    def without_base(self) -> bool:
        return self.check.base_share < _LISTED

    def fit(self, outline: Outline) -> PieceFit:
        check, base = self.check, 0 if self.without_base else outline.base_share
        return PieceFit(
            tuple(map(tuple, check.motion.matrix.tolist())),
            base * check.base_share + (1 - base) * check.surface_share,
            check.tolerance,
            check.motion.scale,
            self.verified,
            self.without_base,
        )


class Finder:
    """Looks for `k` models that hold a piece, among `shapes` of `piece_features.SHAPE`.

    `origin` is a content on which the piece is known to lie, and the motion that takes it there.
    """

    def __init__(
        self,
        database: Database,
        workers: Workers,
        piece: Piece,
        shapes: np.ndarray,
        origin: tuple[int, Motion] | None,
        k: int,
        progress: Progress,
    ) -> None:
        self._database, self._cache = database, FeatureCache.of(database)
        self._call = partial(workers.call, progress=progress)
        self._piece, self._shapes, self._origin, self._k = piece, shapes, origin, k
        self._found: list[Found] = []

    def find(self) -> list[Found]:
        """Each content's best fit, in falling order.

        The piece is tried with and without its base, and only then in other units.
        """
        piece, origin = self._piece, self._origin
        whole, *rest = piece.versions
        if rest and piece.outline.base_share > _LISTED:  # The base may well be a table.
            if not any(one.without_base for one in self._attempt(rest, [1.0])):
                self._attempt([whole], [1.0])
        else:
            checks = [one.check for one in self._attempt([whole], [1.0])]
            if rest and all(min(one.surface_share, one.base_share) < _SURE for one in checks):
                self._attempt(rest, [1.0])
        if not self._good() and not piece.plain:
            self._attempt(piece.versions[-1:], list(UNIT_FACTORS))
        if origin:
            own = self._shapes[(self._shapes["content"] == origin[0]) & (self._shapes["part"] == 0)]
            self._found += self._checked([Placing(n, origin[1], 1) for n in own["id"].tolist()])
        best: dict[int, Found] = {}
        for one in sorted(self._found, key=lambda one: -one.score - _SAME * bool(one.part)):
            if one.listed:
                best.setdefault(one.content, one)
        return sorted(best.values(), key=lambda one: -one.score)

    def _attempt(self, versions: Sequence[Samples], scales: Sequence[float]) -> list[Found]:
        if len(self._shapes):
            arguments = self._cache, versions, scales, self._shapes, self._k
            self._found += self._checked(self._call(tasks.shortlist, *arguments))
        return self._good()

    def _good(self) -> list[Found]:
        """That the piece fits where it came from is no reason to stop looking."""
        own = self._origin and self._origin[0]
        return [one for one in self._found if one.good and one.content != own]

    def _checked(self, placings: Sequence[Placing]) -> Iterator[Found]:
        """Hold the best placings against the models, for as long as that finds hits."""
        placed = self._shapes[np.isin(self._shapes["id"], [one.shape for one in placings])]
        rows = dict(zip(placed["id"].tolist(), placed, strict=True))
        with self._database.read() as db:
            models = {model.content: model for model in verdicts.models(db, placed["content"])}
        files: dict[int, list[tuple[np.void, Placing]]] = {}
        for placing in placings:
            row = rows[placing.shape]
            files.setdefault(int(row["content"]), []).append((row, placing))
        good, misses, faces = 0, 0, _FACES
        for rank, (content, own) in enumerate(files.items()):
            rival = rank < _RIVALS and own[0][1].fit > placings[0].fit - _CLOSE
            if rank >= _ALWAYS and not rival and (good >= self._k or misses >= _MISSES):
                break
            model = models.get(content)
            if not (model and model.paths and faces > 0 and (rival or not _is_slow(model))):
                model = None
            faces -= model.elements if model else 0
            found = self._check(content, model, own[:_PLACINGS])
            good, misses = (good + 1, 0) if any(one.good for one in found) else (good, misses + 1)
            yield from found

    def _check(
        self, content: int, model: Candidate | None, placings: list[tuple[np.void, Placing]]
    ) -> list[Found]:
        """Against the model's file or, without that, its stored points."""
        starts = [(int(row["rung"]), placing) for row, placing in placings]
        checks = None
        if model:
            with suppress(ReadError):
                checks = self._call(tasks.check_file, self._piece.outline, model, starts)
        either = checks or self._call(tasks.check_stored, self._piece.outline, self._cache, starts)
        return [
            Found(content, int(row["part"]), check, bool(checks), placing.room)
            for (row, placing), check in zip(placings, either, strict=True)
        ]


def _is_slow(model: Candidate) -> bool:
    return model.elements > _SLOW_FACES or model.paths[0].suffix.lower() in CAD_SUFFIXES
