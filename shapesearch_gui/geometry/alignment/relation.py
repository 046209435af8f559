"""How a copy or a revision relates to its original."""

from dataclasses import dataclass, replace
from typing import Literal

Relation = Literal[
    "original", "identical", "same-shape", "scaled", "mirrored", "remeshed", "revision"
]

# Both are shares of a model's size: the diameter of its bounding sphere about its centroid.
TOLERANCE = 0.005  # the most that tessellation may explain
ROUNDING = 0.001  # how far saving may move a vertex

# The factors that a mistake about units brings.
UNIT_FACTORS = {25.4: "inches to mm", 10.0: "cm to mm", 100.0: "m to cm", 1000.0: "m to mm"}
UNIT_FACTORS |= {1 / f: " to ".join(text.split(" to ")[::-1]) for f, text in UNIT_FACTORS.items()}
# A model at any other scale may be the next size of a series, and is looked at more strictly.
PLAIN_FACTORS = (1.0, 25.4, 1 / 25.4, 1000.0, 1 / 1000.0)


@dataclass(frozen=True)
class Match:
    """How a model relates to an original: its kind of copy or revision, scale and mirroring."""

    relation: Relation
    scale: float = 1.0  # the copy's size over the original's
    mirrored: bool = False
    deviation: float = 0.0  # the largest distance found between the two, as a share of the size
    places: int = 0  # where a revision differs

    @property
    def same_shape(self) -> bool:
        """Whether it has the original's shape, at any size, mirrored or not."""
        return self.relation != "revision"

    @property
    def is_copy(self) -> bool:
        """Whether it can replace the original: the same shape and size, units aside, unmirrored."""
        return self.same_shape and not self.mirrored and (self.scale == 1 or bool(self.units))

    def reversed(self) -> "Match":
        """The same match with the original and the copy swapped."""
        return replace(self, scale=round_scale(1 / self.scale, 1e-9) or 1 / self.scale)

    @property
    def units(self) -> str | None:
        """The change of units that would explain the scale, such as "inches to mm"."""
        return UNIT_FACTORS.get(self.scale)

    @property
    def factor(self) -> str:
        """The scale as people write it: a change of units that shrinks is a division."""
        if self.units and self.scale < 1:
            return f"\N{DIVISION SIGN}{1 / self.scale:.4g}"
        return f"\N{MULTIPLICATION SIGN}{self.scale:.4g}"

    @property
    def badge(self) -> str:
        """A label of a word or two, such as "Mirrored"."""
        name = self.relation.replace("-", " ").capitalize()
        if self.relation == "remeshed" and not self.is_copy:  # Show why it is not a copy.
            name = "Mirrored" if self.mirrored else "Scaled"
        return f"{name} {self.factor}" if name == "Scaled" else name

    @property
    def changes(self) -> str:
        """Where a revision differs, such as "differs at 4 places"."""
        return f"differs at {self.places} place{'s' * (self.places > 1)}"

    @property
    def description(self) -> str:
        """The badge, with all else that differs."""
        words = ["Remeshed" if self.relation == "remeshed" else self.badge]
        if self.places:
            words.append(self.changes)
        if self.mirrored and self.relation != "mirrored":
            words.append("mirrored")
        if self.scale != 1 and self.relation != "scaled":
            words.append(f"scaled {self.factor}")
        return ", ".join(words) + (f" ({self.units})" if self.units else "")


def round_scale(scale: float, slack: float) -> float | None:
    """1 or a unit's factor, if `scale` is within a share `slack` of it."""
    return next((f for f in (1.0, *UNIT_FACTORS) if abs(scale / f - 1) <= slack), None)
