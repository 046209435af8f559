"""Finds the models that are saved more than once, and moves spare copies to the trash."""

from shapesearch_gui.library.duplicates.finder import Duplicates
from shapesearch_gui.library.duplicates.records import (
    RELATIONS,
    Findings,
    Group,
    GroupMember,
    Move,
    Refusal,
    TrashList,
)

__all__ = [
    "RELATIONS",
    "Duplicates",
    "Findings",
    "Group",
    "GroupMember",
    "Move",
    "Refusal",
    "TrashList",
]
