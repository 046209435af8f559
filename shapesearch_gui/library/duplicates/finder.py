"""The duplicates of one library."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from shapesearch_gui.descriptors.inference.device import cores
from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.geometry.signature import same
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.duplicates import grouping
from shapesearch_gui.library.duplicates.records import Findings, Group, GroupMember
from shapesearch_gui.library.export import write_csv
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store import verdicts
from shapesearch_gui.library.verification.candidates import Signatures, within_reach
from shapesearch_gui.library.verification.pairs import PairVerifier
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:  # The library itself imports this package, to verify hits.
    from shapesearch_gui.library.library import AnyPath, Library

_BY_SIGNATURE = 5  # candidates aligned for one model
# The index finds what the signature cannot: faces saved twice change a surface's moments.
_BY_INDEX, _SIMILARITY = 2, 0.97
_RUN = 16  # models that one thread checks in a row. They share candidates, which stay loaded.
_MOST_THREADS = 8


class Duplicates:
    """Finds, dismisses and exports the groups of duplicates in a library.

    Verdicts are stored, so only what is new to the library costs time. Creating this object is
    quick. Its methods may be slow, and may be called from any thread.
    """

    def __init__(self, library: Library) -> None:
        self._library, self._database = library, library.database
        # These workers are not the ones that a search waits for.
        self._verifier = PairVerifier(
            library.database, library.engine.index_workers, revisions=False
        )

    def pending(self) -> int:
        """How many models `find` has yet to check."""
        verdicts.prepare(self._database)
        return len(verdicts.unchecked(self._database))

    def find(self, progress: Progress | None = None) -> Findings:
        """Check what is new, and give all groups. What was checked before a cancel is kept."""
        progress = progress or Progress()
        verdicts.prepare(self._database)
        try:
            unchecked = self._check(verdicts.unchecked(self._database), progress)
            return self._gather(unchecked, progress)
        finally:
            self._library.engine.index_workers.trim()

    def dismiss(self, group: Group, entry: Entry) -> None:
        """Remember that `entry` is not a duplicate of the rest of its group."""
        others = {member.entry.hash for member in group.members} - {entry.hash}
        twins = [member for member in group.members if member.match.relation == "identical"]
        with self._database.write() as db:
            if twins and entry.hash == group.original.hash:
                verdicts.dismiss_file(db, entry)
            else:
                verdicts.dismiss_pairs(db, entry.hash, others)

    def restore(self, entry: Entry | None = None) -> None:
        """Undo `dismiss`, for one entry or for all."""
        verdicts.prepare(self._database)
        with self._database.write() as db:
            verdicts.restore(db, entry)

    def export(self, findings: Findings, file: AnyPath) -> None:
        """Write the groups as CSV, a row a file."""

        def cells(member: GroupMember) -> tuple[object, ...]:
            entry, match = member.entry, member.match
            mirrored, spare = ("yes" if flag else "no" for flag in (match.mirrored, member.spare))
            scale = f"{match.scale:.5g}"
            return match.relation, scale, mirrored, entry.size, entry.name, entry.path, spare

        header = ("group", "relation", "scale", "mirrored", "bytes", "name", "path", "spare")
        numbered = enumerate(findings.groups, 1)
        write_csv(Path(file), header, ((n, *cells(m)) for n, g in numbered for m in g.members))

    def _same_shape(self, original: Candidate, copy: Candidate, progress: Progress) -> Match | None:
        """The pair's match, unless it is a revision: those belong to no group."""
        match = self._verifier.match(original, copy, progress)
        return match if match and match.same_shape else None

    def _check(self, new: set[int], progress: Progress) -> set[int | None]:
        """Link each new content to an earlier one that it matches. Gives those left unchecked."""
        if not new:
            return set()
        with self._database.read() as db:
            if models := verdicts.models(db, new):
                models += verdicts.models(
                    db, set(within_reach(models, verdicts.signatures(db))) - new
                )
        signatures = Signatures(models)
        queue = [model for model in signatures.models if model.content in new]
        unchecked: set[int | None] = set()

        def candidates(model: Candidate, last: Candidate | None) -> Iterator[Candidate]:
            def earlier(other: Candidate) -> bool:
                return other.content not in new or other.age < model.age

            # The model before matched `last`. In a large group this spares ranking all the others.
            if last and earlier(last) and same(model.signature, last.signature):
                yield last
            yield from islice(filter(earlier, signatures.near(model)), _BY_SIGNATURE)
            assert model.content is not None
            neighbours = self._library.neighbours(model.content, _BY_INDEX)
            if close := [content for content, similarity in neighbours if similarity > _SIMILARITY]:
                with self._database.read() as db:
                    others = verdicts.models(db, close)
                yield from filter(earlier, others)

        def link(model: Candidate, last: Candidate | None) -> Candidate | None:
            for other in candidates(model, last):
                try:
                    if self._same_shape(other, model, progress):
                        unchecked.discard(model.content)
                        return other
                except ReadError:
                    unchecked.add(model.content)
            return None

        def check(run: list[Candidate]) -> int:
            progress.check()
            checks, last = [], None
            for model in run:
                last = link(model, last)
                checks.append((model.content, last.content if last else None))
            with verdicts.quietly(self._database) as db:
                verdicts.save_checks(db, [check for check in checks if check[0] not in unchecked])
            return len(run)

        progress.stage("Finding duplicates", len(queue))
        runs = [queue[start : start + _RUN] for start in range(0, len(queue), _RUN)]
        # Starting a process costs as much as several runs.
        pool = ThreadPoolExecutor(min(cores(), _MOST_THREADS, len(runs) // 8 + 1))
        try:
            for count in pool.map(check, runs):
                progress.advance(count)
        finally:
            pool.shutdown(cancel_futures=True)
        return unchecked

    def _gather(self, unchecked: set[int | None], progress: Progress) -> Findings:
        with self._database.read() as db:
            links, dismissals = verdicts.links(db), verdicts.Dismissals(db)
            contents = {*verdicts.repeated(db), *chain.from_iterable(links)}
            models = verdicts.models(db, contents)
        entries = [e for e in self._library.entries_of(contents) if not dismissals.exclude(e)]
        shown = {entry.content for entry in entries}

        def match(original: Candidate, copy: Candidate) -> Match | None:
            progress.check()
            try:
                return self._same_shape(original, copy, progress)
            except ReadError:
                unchecked.add(copy.content)
                return None

        cliques = (
            clique
            for linked in grouping.connected([m for m in models if m.content in shown], links)
            for clique in grouping.cliques(linked, match, dismissals.parted)
        )
        groups = sorted(grouping.groups(cliques, entries), key=lambda group: -group.spare)
        return Findings(tuple(groups), len(unchecked), len(dismissals))
