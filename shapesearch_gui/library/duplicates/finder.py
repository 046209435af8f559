"""The duplicates of one library."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from shapesearch_gui.descriptors.inference.device import cores
from shapesearch_gui.errors import LibraryError, ReadError
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.geometry.signature import same
from shapesearch_gui.library.candidate import Candidate
from shapesearch_gui.library.duplicates import grouping
from shapesearch_gui.library.duplicates.evidence import Evidence
from shapesearch_gui.library.duplicates.keepers import KeeperChoice
from shapesearch_gui.library.duplicates.records import (
    RELATIONS,
    Findings,
    Group,
    GroupMember,
    TrashList,
)
from shapesearch_gui.library.duplicates.trash import Trash
from shapesearch_gui.library.export import write_csv
from shapesearch_gui.library.records import EVERYTHING, Entry, Filter
from shapesearch_gui.library.store import verdicts
from shapesearch_gui.library.verification.candidates import Signatures, within_reach
from shapesearch_gui.library.verification.traits import Traits
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:  # The library itself imports this package, to verify hits.
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.library.paths import AnyPath

_BY_SIGNATURE = 5  # candidates aligned for one model
# The index finds what the signature cannot: faces saved twice change a surface's moments.
_BY_INDEX, _SIMILARITY = 2, 0.97
_RUN = 16  # models that one thread checks in a row. They share candidates, which stay loaded.
_MOST_THREADS = 8


class Duplicates:
    """Finds, dismisses and exports a library's groups of duplicates, and trashes spare copies.

    Verdicts are stored, so only what is new to the library costs time. Creating this object is
    quick. Its methods may be slow, and may be called from any thread.
    """

    def __init__(self, library: Library) -> None:
        self._library, self._database = library, library.database
        # These workers are not the ones that a search waits for.
        self._evidence = Evidence(library.database, library.engine.index_workers)
        self._trash = Trash(library, self._evidence)

    def pending(self) -> int:
        """How many models `find` has yet to check."""
        verdicts.prepare(self._database)
        return len(verdicts.unchecked(self._database))

    def find(self, progress: Progress | None = None, keep: Iterable[int] = ()) -> Findings:
        """Check what is new, and give all groups. What was checked before a cancel is kept.

        The entries whose ids are in `keep` are never spare, and are the first choice as keepers.
        """
        progress = progress or Progress()
        verdicts.prepare(self._database)
        try:
            unchecked = self._check(verdicts.unchecked(self._database), progress)
            return self._gather(unchecked, set(map(int, keep)), progress)
        finally:
            self._library.engine.index_workers.trim()

    def narrow(
        self, findings: Findings, where: Filter = EVERYTHING, relation: str | None = None
    ) -> Findings:
        """The groups in which some member passes both filters. Only such members are `spares`."""
        if relation and relation not in RELATIONS:
            raise LibraryError(f"A relation is one of {', '.join(RELATIONS)}, not {relation!r}.")
        if where == EVERYTHING and not relation:
            return findings
        members = (m for group in findings.groups for m in group.members if findings.passes(m))
        passing = frozenset(m.entry.id for m in members if not relation or m.has_relation(relation))
        if where != EVERYTHING:
            passing = passing.intersection(self._library.ids(where).tolist())
        groups = (g for g in findings.groups if any(m.entry.id in passing for m in g.members))
        return replace(findings, groups=tuple(groups), passing=passing)

    def plan_trash(
        self, members: Iterable[GroupMember], progress: Progress | None = None
    ) -> TrashList:
        """List which of these files may go to the trash, and why others may not. Nothing moves."""
        return self._trash.plan(members, progress or Progress())

    def trash(self, plan: TrashList, progress: Progress | None = None) -> TrashList:
        """Move a list's files to the system's trash, and give their marks to their keepers.

        Each file is checked again just before it goes. The result lists those that went, and those
        that stayed after all. A cancel stops between two files.
        """
        return self._trash.carry_out(plan, progress or Progress())

    def dismiss(self, group: Group, entry: Entry) -> None:
        """Remember that `entry` is not a duplicate of the rest of its group."""
        keys = [verdicts.shape_key(member.entry.hash) for member in group.members]
        own = verdicts.shape_key(entry.hash)
        with self._database.write() as db:
            if own == keys[0] and own in keys[1:]:
                verdicts.dismiss_file(db, entry)
            else:
                verdicts.dismiss_pairs(db, own, set(keys) - {own})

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
            facts = match.relation, scale, mirrored, entry.size, entry.name, entry.path, spare
            return *facts, member.keeper.path if member.keeper else "", member.reason

        header: tuple[str, ...]
        header = ("group", "relation", "scale", "mirrored", "bytes", "name", "path", "spare")
        header += ("keeper", "reason")
        numbered = enumerate(findings.groups, 1)
        write_csv(Path(file), header, ((n, *cells(m)) for n, g in numbered for m in g.members))

    def _same_shape(self, original: Candidate, copy: Candidate, progress: Progress) -> Match | None:
        """The pair's match, unless it is a revision: those belong to no group."""
        match = self._evidence.verifier.match(original, copy, progress)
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

    def _gather(self, unchecked: set[int | None], keep: set[int], progress: Progress) -> Findings:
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

        def traits(entry: Entry) -> Traits:
            try:
                return self._evidence.traits(entry, progress)
            except ReadError:
                unchecked.add(entry.content)
                raise

        choice = KeeperChoice(traits, partial(self._evidence.match, progress=progress), keep)
        cliques = (
            clique
            for linked in grouping.connected([m for m in models if m.content in shown], links)
            for clique in grouping.cliques(linked, match, dismissals.parted)
        )
        groups, decided = list(grouping.groups(cliques, entries)), []
        progress.stage("Choosing the files to keep", len(groups))
        for group in groups:
            decided.append(choice.decide(group))
            progress.advance()
        decided.sort(key=lambda group: -group.spare)
        return Findings(tuple(decided), len(unchecked), len(dismissals))
