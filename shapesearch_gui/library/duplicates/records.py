"""Groups of duplicates."""

from dataclasses import dataclass

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.records import Entry


@dataclass(frozen=True)
class GroupMember:
    """A file in a group, and how it relates to the group's original."""

    entry: Entry
    match: Match  # to the group's original
    spare: bool = False  # an earlier member has its size and mirroring, and could replace it


@dataclass(frozen=True)
class Group:
    """Files that have the same shape."""

    members: tuple[GroupMember, ...]  # the original first

    @property
    def original(self) -> Entry:
        return self.members[0].entry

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

    @property
    def copies(self) -> int:
        """How many files are spare."""
        return sum(member.spare for group in self.groups for member in group.members)

    @property
    def variants(self) -> int:
        """How many files are scaled or mirrored versions of an original, and so not spare."""
        return sum(len(group.members) - 1 for group in self.groups) - self.copies

    @property
    def spare(self) -> int:
        return sum(group.spare for group in self.groups)

    def group_of(self, entry: Entry) -> Group | None:
        holding = (g for g in self.groups if any(m.entry.id == entry.id for m in g.members))
        return next(holding, None)
