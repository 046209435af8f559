"""Finds the models that are saved more than once, and stores the results."""

from shapesearch_gui.library.duplicates.finder import Duplicates
from shapesearch_gui.library.duplicates.records import Findings, Group, GroupMember

__all__ = ["Duplicates", "Findings", "Group", "GroupMember"]
