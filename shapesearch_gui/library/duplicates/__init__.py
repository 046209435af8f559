"""The same model saved again: finding it, and remembering what was found."""

from shapesearch_gui.library.duplicates.finder import Duplicates
from shapesearch_gui.library.duplicates.records import Findings, Group, GroupMember

__all__ = ["Duplicates", "Findings", "Group", "GroupMember"]
