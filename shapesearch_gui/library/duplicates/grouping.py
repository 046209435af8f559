"""Joins matching pairs into groups whose members all match their original."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from math import log

from shapesearch_gui.geometry.alignment.relation import UNIT_FACTORS, Match
from shapesearch_gui.library.candidate import Candidate, seniority
from shapesearch_gui.library.duplicates.records import Group, GroupMember
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.verification.candidates import Signatures

Clique = dict[Candidate, Match]  # the original first
Matcher = Callable[[Candidate, Candidate], Match | None]
_EXACT = 1e-4  # a copy this close stands for the original, and needs no check of its own
_FARTHEST = 3  # remeshed members that a new one must match too, whatever the group's size
_SAME_SCALE = 1e-4  # members whose scales differ by about this share are of one size
_TRIES = 8  # originals that a model is compared with


def connected(
    models: Sequence[Candidate], links: Iterable[tuple[int, int]]
) -> Iterable[list[Candidate]]:
    """The sets of models that links join, each in the order given."""
    parents: dict[int | None, int | None] = {}

    def root(content: int | None) -> int | None:
        while (parent := parents.get(content, content)) != content:
            parents[content] = parents.get(parent, parent)
            content = parent
        return content

    for one, other in links:
        parents[root(one)] = root(other)
    sets = defaultdict(list)
    for model in models:
        sets[root(model.content)].append(model)
    return sets.values()


def cliques(
    models: Sequence[Candidate], match: Matcher, parted: Callable[[str], set[str]]
) -> list[Clique]:
    """Split a connected set, oldest first, so that no chain of small steps joins its ends.

    `parted` gives the hashes that one is to be kept apart from.
    """
    found: dict[Candidate, Clique] = {}
    farthest: dict[Candidate, list[Candidate]] = defaultdict(list)  # by original
    original_of: dict[str, Candidate] = {}  # by hash
    for model in models:
        originals = list(found)
        if len(originals) > _TRIES:
            originals = list(islice(Signatures(originals).near(model), _TRIES))
        excluded = {original_of.get(digest) for digest in parted(model.hash)}
        for original in originals:
            if original in excluded or not (own := match(original, model)):
                continue
            inexact = own.relation == "remeshed" and own.deviation > _EXACT
            if inexact and not all(match(member, model) for member in farthest[original]):
                continue
            clique = found[original]
            clique[model], original_of[model.hash] = own, original
            if inexact:
                ranked = sorted([*farthest[original], model], key=lambda m: -clique[m].deviation)
                farthest[original] = ranked[:_FARTHEST]
            break
        else:
            found[model], original_of[model.hash] = {model: Match("identical")}, model
    return list(found.values())


def groups(cliques: Iterable[Clique], entries: Iterable[Entry]) -> Iterator[Group]:
    """Turn cliques of contents into groups of files, leaving out those with only one file."""
    files: dict[int | None, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: seniority(entry.path, entry.modified)):
        files[entry.content].append(entry)
    for clique in cliques:
        matches = [(e, match) for model, match in clique.items() for e in files[model.content]]
        if len(matches) > 1 and matches[0][1].relation == "identical":
            yield Group(tuple(_members([(matches[0][0], Match("original")), *matches[1:]])))


def _members(matches: Iterable[tuple[Entry, Match]]) -> Iterator[GroupMember]:
    """Mark as spare each file whose size and mirroring, units aside, an earlier one has."""
    kept: set[tuple[bool, int]] = set()
    for entry, match in matches:
        steps = [round(log(match.scale * f) / _SAME_SCALE) for f in (1, *UNIT_FACTORS)]
        spare = any((match.mirrored, step + i) in kept for step in steps for i in (-1, 0, 1))
        if not spare:
            kept.add((match.mirrored, steps[0]))
        yield GroupMember(entry, match, spare)
