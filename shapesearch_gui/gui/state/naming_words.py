"""Which models a search by words lists first, for having those words in a name or a tag."""

import re

from shapesearch_gui.library.paths import folded, shown
from shapesearch_gui.library.records import Entry

_ARTICLES = {"a", "an", "the"}
_SHORT = re.compile("[a-z]{1,4}")  # Such words lie inside many others, as car does in carrot.
_BREAK = re.compile("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")  # in "RedCar" and "M8HEXNut"


def naming_words(words: str) -> str:
    """The words that a name must hold: all but articles, unless there are no others."""
    return " ".join(word for word in words.split() if word.lower() not in _ARTICLES) or words


def holds_whole(entry: Entry, words: str) -> bool:
    """Whether the entry's path or tags hold each of the short words as a word, or in its plural."""
    text = folded(_BREAK.sub(" ", " ".join([shown(entry.path), *entry.tags])))
    short = filter(_SHORT.fullmatch, folded(words).split())
    return all(re.search(f"(?<![a-z]){word}(e?s)?(?![a-z])", text) for word in short)
