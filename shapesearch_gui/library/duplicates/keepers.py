"""Decides which files of a group to keep, and which are spare because a kept one replaces them."""

import os
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isclose, log
from pathlib import Path

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.alignment.relation import PLAIN_FACTORS, Match
from shapesearch_gui.geometry.readers import sources
from shapesearch_gui.library.candidate import seniority
from shapesearch_gui.library.duplicates.records import Group, GroupMember
from shapesearch_gui.library.records import Entry
from shapesearch_gui.library.verification.traits import Traits

_SAME_SCALE = 1e-4  # members whose scales differ by about this share are of one size
_ALWAYS_METRES = (".gltf", ".glb")  # whatever their numbers meant, so their unit tells little
_KEEPERS, _ALIGNED = 40, 2  # kept files that one file is held against, and aligned with, at most


def loss(match: Match | None, own: Traits, keepers: Traits) -> str:
    """What a file has that its keeper lacks, or "". `match` is how it relates to the keeper."""
    if match is None or not match.same_shape:
        return "another shape"
    if not replace(match, altered=False).is_copy:
        return "the other hand" if match.mirrored else "another size"
    return own.lacking_in(keepers) or ("" if match.adds_nothing else f"{match.detail} detail")


def link_between(spare: Entry, keeper: Entry) -> bool:
    """Whether the one is a link, or the two paths lead to one file. Trashing it frees nothing."""
    with suppress(OSError):
        return spare.path.is_symlink() or spare.path.samefile(keeper.path)
    return False


def in_archive(entry: Entry) -> bool:
    return sources.container(entry.path) != entry.path


def in_trash(entry: Entry) -> bool:
    """Whether it lies in a trash folder, which an added folder may hold."""
    return any(
        folder.name == "files" and "trash" in str(folder).lower() and (folder / "../info").is_dir()
        for folder in Path(os.path.realpath(entry.path)).parents
    )


@dataclass(frozen=True)
class KeeperChoice:
    """Both functions may raise `ReadError`. A file that they fail on is kept."""

    traits: Callable[[Entry], Traits]
    match: Callable[[Entry, Entry], Match | None]  # how the second relates to the first
    chosen: Container[int]  # the ids of the entries that the user wants kept

    def decide(self, group: Group) -> Group:
        """Give each member its keeper, or its reason to stay."""
        decided = {
            member.entry.id: member
            for alike in _by_size_and_hand(group.members)
            if len(alike) > 1
            for member in self._among(alike, group.original)
        }
        return Group(tuple(decided.get(member.entry.id, member) for member in group.members))

    def _among(self, members: list[GroupMember], original: Entry) -> Iterable[GroupMember]:
        traits = {member.entry.content: Traits() for member in members}
        if len(traits) > 1:
            traits = {}
            for content, entry in {m.entry.content: m.entry for m in members}.items():
                with suppress(ReadError):
                    traits[content] = self.traits(entry)
        kept: dict[int, GroupMember] = {}  # by content, the best first
        judged = []
        for member in sorted(members, key=lambda m: self._rank(m, traits.get(m.entry.content))):
            judged.append(member := self._judged(member, kept, traits, original))
            if not member.spare:
                kept.setdefault(member.entry.content, member)
        # The best has been held against none, but why it stays beside the next is worth telling.
        best = [traits[content] for content in list(kept)[:2] if content in traits]
        if len(best) == 2 and (lacking := best[0].lacking_in(best[1])):
            judged[0] = replace(judged[0], reason=f"has {lacking}")
        return judged

    def _rank(self, member: GroupMember, traits: Traits | None) -> tuple[object, ...]:
        """The least is the best to keep."""
        entry, match, traits = member.entry, member.match, traits or Traits(lossy=True)
        return (
            entry.id not in self.chosen,
            entry.offline or in_trash(entry),
            in_archive(entry),
            traits.lossy,
            not traits.is_cad,
            -len(traits.extras) - bool(traits.colours),
            -traits.parts,
            ("more", "other", "same", "less").index(match.detail),
            -entry.faces * (match.detail != "same"),
            not entry.unit or entry.path.suffix.lower() in _ALWAYS_METRES,
            entry.path.is_symlink(),
            seniority(entry.path, entry.modified),
        )

    def _judged(
        self,
        member: GroupMember,
        kept: dict[int, GroupMember],
        traits: dict[int, Traits],
        original: Entry,
    ) -> GroupMember:
        entry = member.entry
        if entry.id in self.chosen or not kept:
            return member
        if in_archive(entry):
            return replace(member, reason="is in an archive")
        if twin := kept.get(entry.content):
            return _spare(member, twin.entry, Match("identical"))
        if (own := traits.get(entry.content)) is None:
            return replace(member, reason="cannot be read now")
        reasons, aligned = [], 0
        for content, keeper in list(kept.items())[:_KEEPERS]:
            if (theirs := traits.get(content)) is None:
                continue
            lacking, match = own.lacking_in(theirs), _inferred(keeper, member, original)
            if not lacking and not match and aligned < _ALIGNED:
                aligned += 1
                with suppress(ReadError):
                    match = self.match(keeper.entry, entry)
            if not (lacking := lacking or (loss(match, own, theirs) if match else "other detail")):
                assert match is not None
                return _spare(member, keeper.entry, match)
            reasons.append(f"has {lacking}")
        return replace(member, reason=next(iter(reasons), ""))


def _spare(member: GroupMember, keeper: Entry, match: Match) -> GroupMember:
    if link_between(member.entry, keeper):
        return replace(member, reason="is a link")
    return replace(member, keeper=keeper, to_keeper=match)


def _inferred(keeper: GroupMember, member: GroupMember, original: Entry) -> Match | None:
    """How a member relates to a keeper, if their matches with the group's original tell that."""
    one, other = keeper.match, member.match
    if keeper.entry.content == original.content:
        return other
    if member.entry.content == original.content:
        return one.reversed()
    if one.scale != other.scale or {one.detail, other.detail} != {"same"}:
        return None
    # An original without a unit matches both a file in metres and one in millimetres.
    declared = bool(keeper.entry.unit and member.entry.unit)
    if declared and not isclose(keeper.entry.area, member.entry.area, rel_tol=0.5):
        return None
    remeshed = "remeshed" in (one.relation, other.relation)
    return Match("remeshed" if remeshed else "same-shape", declared=declared)


def _by_size_and_hand(members: Iterable[GroupMember]) -> Iterable[list[GroupMember]]:
    """The sets of members that have one size and hand, but for a change of units."""
    sets: dict[tuple[bool, int], list[GroupMember]] = {}
    for member in members:
        match = member.match
        steps = (round(log(match.scale * factor) / _SAME_SCALE) for factor in PLAIN_FACTORS)
        keys = [(match.mirrored, step + near) for step in steps for near in (0, -1, 1)]
        sets.setdefault(next((key for key in keys if key in sets), keys[0]), []).append(member)
    return sets.values()
