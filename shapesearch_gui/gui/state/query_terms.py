"""What the user is searching with, in the form that the window edits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shapesearch_gui.gui.wording import name_of
from shapesearch_gui.library.records import Picture
from shapesearch_gui.rendering.pictures import is_picture

Term = Path | Picture  # a path is a model's


@dataclass(frozen=True)
class QueryTerms:
    """The words, and the models and pictures that the hits should be like or unlike."""

    like: tuple[Term, ...] = ()
    unlike: tuple[Term, ...] = ()
    words: str = ""
    part: int | None = None  # the number of the part that stands for the first model of `like`
    shared: bool = False  # Files are ranked by the parts that they share with that model.
    contains: bool = False  # The hits should contain that model: see `piece`.

    @classmethod
    def of(cls, terms: Iterable[Term]) -> Self:
        """A query by these files and pictures. A picture's path becomes a `Picture`."""
        return cls(tuple(Picture(t) if isinstance(t, Path) and is_picture(t) else t for t in terms))

    @property
    def models(self) -> tuple[Path, ...]:
        """The models on both sides."""
        return tuple(term for term in self.like + self.unlike if isinstance(term, Path))

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return tuple(term for term in self.like if isinstance(term, Picture))

    @property
    def piece(self) -> Path | None:
        """The model that the hits should contain. Words, a part or a further term end that."""
        alone = self.contains and not (self.words or self.part or self.like[1:] or self.unlike)
        return self.models[0] if alone else None

    @property
    def has_size(self) -> bool:
        """Whether the hits should be like some model, and so can be near to it in size."""
        return not (self.shared or self.piece) and any(isinstance(term, Path) for term in self.like)

    @property
    def only_words(self) -> bool:
        return not self.like and not self.unlike

    def adding(self, terms: Iterable[Term], wanted: bool) -> Self:
        """Add terms to `like`, or else to `unlike`, and take them off the other side."""
        added = tuple(terms)
        rest = self.without(*added)
        if wanted:
            return replace(rest, like=rest.like + added)
        return replace(rest, unlike=rest.unlike + added)

    def without(self, *terms: Term | str) -> Self:
        """Take out these models and pictures, or the words."""
        like, unlike = (
            tuple(t for t in side if t not in terms) for side in (self.like, self.unlike)
        )
        words = "" if self.words in terms else self.words
        part = self.part if like[:1] == self.like[:1] else None
        return type(self)(like, unlike, words, part)

    def replacing(self, old: Term, new: Term) -> Self:
        return replace(self, like=tuple(new if term == old else term for term in self.like))


def term_name(term: Term) -> str:
    """The name to show for a model or a picture."""
    source = term.source if isinstance(term, Picture) else term
    return name_of(source) if isinstance(source, Path) else "Pasted picture"
