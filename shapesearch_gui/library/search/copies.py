"""Which hits are copies or revisions of the query: moments nominate, and alignment decides."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.search.queries import EmbeddedQuery
from shapesearch_gui.library.store import verdicts
from shapesearch_gui.library.store.database import Connection, Database
from shapesearch_gui.library.verification import alignment_tasks, candidates
from shapesearch_gui.library.verification.pairs import PairVerifier
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress

LEADING = 20  # the best hits, among which remeshed copies and revisions are looked for
# The work for one query, in pairs and in their faces. Models with the query's very moments are
# likely to be copies, and get more of it than those whose moments are only similar.
_SAME_FACES = 3_000_000
_SIMILAR_PAIRS, _SIMILAR_FACES = 6, 300_000
_MISSES = 8  # pairs of another shape, which are the slowest to align, end the work


@dataclass(frozen=True)
class Verdicts:
    """What is known of one query's hits."""

    query: EmbeddedQuery
    matches: dict[int, Match]  # by content
    dismissals: verdicts.Dismissals

    def match(self, entry: Entry) -> Match | None:
        """None if it is different, is unverified, or has been called "not a duplicate"."""
        match, own, dismissed = self.matches.get(entry.content), self.query.entry, self.dismissals
        if not match or dismissed.exclude(entry) or (own and dismissed.exclude(own)):
            return None
        parted = verdicts.shape_key(entry.hash) in dismissed.parted(self.query.hash)
        return None if parted else match


class Verifier:
    def __init__(self, database: Database, workers: Workers) -> None:
        self._database, self._workers = database, workers
        self._judge = PairVerifier(database, workers, revisions=True)

    def verify(
        self,
        query: EmbeddedQuery,
        path: Path,
        ranked: Sequence[int],
        same_moments: Collection[int],
        k: int,
        progress: Progress,
    ) -> Verdicts:
        """Align the likeliest of the `ranked` contents on the query, whose file is at `path`.

        Stored verdicts count for all of them. A pair whose file cannot be read gets no verdict.
        """
        likely = [content for content in ranked if content in same_moments]
        with self._database.read() as db:
            own = _model(db, query, path)
            models = {m.content: m for m in verdicts.models(db, {*likely, *ranked[:LEADING]})}
            known = verdicts.verdicts_of(db, query.content, revisions=True)
            dismissals = verdicts.Dismissals(db)
        same = [models[content] for content in likely if content in models]
        same.sort(
            key=lambda m: (not candidates.same_size(own, m), abs(m.signature - own.signature).max())
        )
        rest = [models[c] for c in ranked[:LEADING] if c in models and c not in same_moments]
        near = set(candidates.Signatures(rest).near(own))
        # Faces saved twice change the moments, but the best hit's outer size gives it away.
        similar = [m for m in rest if m in near or (m is rest[0] and candidates.same_size(own, m))]
        misses = 0
        for model in (
            *_affordable(own, same[: max(k, LEADING)], _SAME_FACES),
            *_affordable(own, similar[:_SIMILAR_PAIRS], _SIMILAR_FACES),
        ):
            assert model.content is not None
            if model.content not in known:
                with suppress(ReadError):
                    known[model.content] = self._judge.match(own, model, progress)
            match = known.get(model.content)
            misses += not (match and match.same_shape)
            if misses == _MISSES:
                break
        if query.content:
            known[query.content] = Match("identical")
        matches = {content: match for content, match in known.items() if match}
        return Verdicts(query, matches, dismissals)

    def warm_up(self, progress: Progress) -> None:
        self._workers.call(alignment_tasks.warm_up, progress=progress)


def _model(db: Connection, query: EmbeddedQuery, path: Path) -> Candidate:
    """The query, to be read from its own file or else from any other with its bytes."""
    stored = verdicts.models(db, [query.content] if query.content else [])
    if stored:
        absent = query.entry and query.entry.offline
        paths = stored[0].paths if absent else dict.fromkeys((path.absolute(), *stored[0].paths))
        return replace(stored[0], paths=tuple(paths))
    elements, area = query.amounts or verdicts.amounts(db, query.hash)
    return Candidate(
        None, query.hash, (path.absolute(),), elements, area, query.signature, (0, 0, "")
    )


def _affordable(query: Candidate, models: Sequence[Candidate], faces: int) -> Iterator[Candidate]:
    """The first models, until their pairs with the query have used up this many faces."""
    for model in models:
        pair = query.elements + model.elements
        if faces > 0 and pair <= _SAME_FACES and model.paths:
            faces -= pair
            yield model
