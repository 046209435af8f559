"""Groups of duplicates, and lists of files for the trash."""

from dataclasses import dataclass
from functools import cached_property

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.records import Entry

RELATIONS = ("identical", "same-shape", "scaled", "mirrored", "remeshed")  # to filter by


@dataclass(frozen=True)
class GroupMember:
    """A file in a group, and how it relates to the group's original."""

    entry: Entry
    match: Match  # to the group's original
    keeper: Entry | None = None  # a file that stays, and holds all that this one does
    to_keeper: Match | None = None
    reason: str = ""  # why it stays beside a file of its size and hand, such as "has colours"

    @property
    def spare(self) -> bool:
        return self.keeper is not None

    def has_relation(self, relation: str) -> bool:
        """Whether it has this relation to the original or to its keeper."""
        return any(match and match.relation == relation for match in (self.match, self.to_keeper))


@dataclass(frozen=True)
class Group:
    """Files that have the same shape."""

    members: tuple[GroupMember, ...]  # the original first

    @property
    def original(self) -> Entry:
        return self.members[0].entry

    @cached_property
    def keepers(self) -> frozenset[int]:
        """The ids of the entries that replace a spare one."""
        return frozenset(member.keeper.id for member in self.members if member.keeper)

    @property
    def spare(self) -> int:
        """The bytes that the spare copies take."""
        return sum(member.entry.size for member in self.members if member.spare)


@dataclass(frozen=True)
class Findings:
    """The result of a search for duplicates."""

    groups: tuple[Group, ...]  # those that waste the most space first
    unchecked: int  # models that could not be compared, since a file is out of reach or has changed
    dismissed: int  # how often the user has said "not a duplicate"
    passing: frozenset[int] | None = None  # the ids of the entries that pass a filter, if any

    def passes(self, member: GroupMember) -> bool:
        return self.passing is None or member.entry.id in self.passing

    @property
    def spares(self) -> list[GroupMember]:
        """The spare members that pass the filter."""
        return [m for group in self.groups for m in group.members if m.spare and self.passes(m)]

    @property
    def copies(self) -> int:
        """How many they are."""
        return len(self.spares)

    @property
    def spare(self) -> int:
        """The bytes that they take."""
        return sum(member.entry.size for member in self.spares)

    @property
    def variants(self) -> int:
        """How many files stay beside the first of their group, since they differ in some way."""
        return sum(sum(not m.spare for m in group.members) - 1 for group in self.groups)

    def group_of(self, entry: Entry) -> Group | None:
        holding = (g for g in self.groups if any(m.entry.id == entry.id for m in g.members))
        return next(holding, None)


@dataclass(frozen=True)
class Move:
    """A file for the trash, and the one that is kept in its place."""

    entry: Entry
    keeper: Entry
    match: Match  # to the keeper


@dataclass(frozen=True)
class Refusal:
    """A file that stays where it is."""

    entry: Entry
    reason: str


@dataclass(frozen=True)
class TrashList:
    """The files that would go to the trash, or have gone, and those that a guard holds back."""

    moves: tuple[Move, ...]
    refused: tuple[Refusal, ...]

    @property
    def size(self) -> int:
        """The bytes of the `moves`."""
        return sum(move.entry.size for move in self.moves)
