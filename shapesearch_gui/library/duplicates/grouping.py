"""From matching pairs to groups in which every two members match."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.duplicates.candidates import Signatures
from shapesearch_gui.library.duplicates.records import Group, Member, Model, seniority
from shapesearch_gui.library.records import Entry

Clique = dict[Model, Match]  # the original first
Matcher = Callable[[Model, Model], Match | None]
_EXACT = 1e-4  # a copy this close stands for the original, and needs no check of its own
_TRIES = 8  # originals that a model is held against


def connected(models: Sequence[Model], links: Iterable[tuple[int, int]]) -> Iterable[list[Model]]:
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
    models: Sequence[Model], match: Matcher, parted: Callable[[str, str], bool]
) -> list[Clique]:
    """Split a connected set, oldest first, so that no chain of small steps joins its ends."""
    found: dict[Model, Clique] = {}
    for model in models:
        originals = list(found)
        if len(originals) > _TRIES:
            originals = Signatures(originals).near(model)[:_TRIES]
        for original in originals:
            clique = found[original]
            if any(parted(model.hash, member.hash) for member in clique):
                continue
            own = match(original, model)
            inexact = (member for member, theirs in clique.items() if theirs.deviation > _EXACT)
            if own and (own.deviation <= _EXACT or all(match(one, model) for one in inexact)):
                clique[model] = own
                break
        else:
            found[model] = {model: Match("identical")}
    return list(found.values())


def groups(cliques: Iterable[Clique], entries: Iterable[Entry]) -> Iterator[Group]:
    files: dict[int | None, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: seniority(entry.path, entry.modified)):
        files[entry.content].append(entry)
    for clique in cliques:
        members = [
            Member(e, match) for model, match in clique.items() for e in files[model.content]
        ]
        if len(members) > 1 and members[0].match.relation == "identical":
            yield Group((Member(members[0].entry, Match("original")), *members[1:]))
