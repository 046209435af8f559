"""Joins matching pairs into groups whose members all match their original."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.candidate import Candidate, seniority
from shapesearch_gui.library.duplicates.records import Group, GroupMember
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.store.verdicts import shape_key
from shapesearch_gui.library.verification.candidates import Signatures

Clique = dict[Candidate, Match]  # the original first
Matcher = Callable[[Candidate, Candidate], Match | None]
_EXACT = 1e-4  # a copy this close stands for the original, and needs no check of its own
_FARTHEST = 3  # remeshed members that a new one must match too, whatever the group's size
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

    `parted` gives, for a hash, the `shape_key`s of those that it is to be kept apart from.
    """
    found: dict[Candidate, Clique] = {}
    farthest: dict[Candidate, list[Candidate]] = defaultdict(list)  # by original
    original_of: dict[str, Candidate] = {}  # by `shape_key`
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
            clique[model], original_of[shape_key(model.hash)] = own, original
            if inexact:
                ranked = sorted([*farthest[original], model], key=lambda m: -clique[m].deviation)
                farthest[original] = ranked[:_FARTHEST]
            break
        else:
            found[model], original_of[shape_key(model.hash)] = {model: Match("identical")}, model
    return list(found.values())


def groups(cliques: Iterable[Clique], entries: Iterable[Entry]) -> Iterator[Group]:
    """Turn cliques of contents into groups of files, leaving out those with only one file."""
    files: dict[int | None, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: seniority(entry.path, entry.modified)):
        files[entry.content].append(entry)
    for clique in cliques:
        matches = [(e, match) for model, match in clique.items() for e in files[model.content]]
        if len(matches) > 1 and matches[0][1].relation == "identical":
            matches[0] = matches[0][0], Match("original")
            yield Group(tuple(GroupMember(*pair) for pair in matches))
