"""How a copy or a revision relates to its original."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

Relation = Literal[
    "original", "identical", "same-shape", "scaled", "mirrored", "remeshed", "revision"
]
# What a mesh shows of a surface, against another mesh of it. With "other", each has something more.
Detail = Literal["same", "less", "more", "other"]

# Both are shares of a model's size: the diameter of its bounding sphere about its centroid.
TOLERANCE = 0.005  # the most that tessellation may explain
ROUNDING = 0.001  # how far saving may move a vertex

# The factors that a mistake about units brings.
UNIT_FACTORS = {25.4: "inches to mm", 10.0: "cm to mm", 100.0: "m to cm", 1000.0: "m to mm"}
UNIT_FACTORS |= {1 / f: " to ".join(text.split(" to ")[::-1]) for f, text in UNIT_FACTORS.items()}
# A model at any other scale may be another size of a series, as an M30 is ten times an M3.
PLAIN_FACTORS = (1.0, 25.4, 1 / 25.4, 1000.0, 1 / 1000.0)
_OPPOSITES: dict[Detail, Detail] = {"less": "more", "more": "less"}


@dataclass(frozen=True)
class Match:
    """How a model relates to an original: its kind of copy or revision, scale and mirroring."""

    relation: Relation
    scale: float = 1.0  # the copy's size over the original's
    mirrored: bool = False
    deviation: float = 0.0  # the largest distance found between the two, as a share of the size
    places: int = 0  # where a revision differs
    declared: bool = False  # both files declare a unit, so that `scale` is one of true sizes
    detail: Detail = "same"
    altered: bool = False  # by more than tessellation explains: decimated, repaired or marked

    @property
    def same_shape(self) -> bool:
        """Whether it has the original's shape, at any size, mirrored or not."""
        return self.relation != "revision"

    @property
    def is_copy(self) -> bool:
        """Whether it has the original's surface, hand and size, but for tessellation and units."""
        same_size = self.scale == 1 or bool(self.units)
        return self.same_shape and same_size and not self.mirrored and not self.altered

    @property
    def adds_nothing(self) -> bool:
        """Whether it is a copy whose geometry the original can replace."""
        return self.is_copy and self.detail in ("same", "less")

    def reversed(self) -> "Match":
        """The same match with the original and the copy swapped."""
        scale = round_scale(1 / self.scale, 1e-9) or 1 / self.scale
        return replace(self, scale=scale, detail=_OPPOSITES.get(self.detail, self.detail))

    @property
    def units(self) -> str | None:
        """The change of units that explains the scale, such as "inches to mm"."""
        explained = self.scale in PLAIN_FACTORS and not self.declared
        return UNIT_FACTORS.get(self.scale) if explained else None

    @property
    def factor(self) -> str:
        """The scale as people write it: a change of units that shrinks is a division."""
        if self.scale in UNIT_FACTORS and self.scale < 1:
            return f"\N{DIVISION SIGN}{1 / self.scale:.4g}"
        return f"\N{MULTIPLICATION SIGN}{self.scale:.4g}"

    @property
    def badge(self) -> str:
        """A label of a word or two, such as "Mirrored"."""
        name = self.relation.replace("-", " ").capitalize()
        if self.relation == "remeshed" and not self.is_copy:  # Show why it is not a copy.
            name = "Mirrored" if self.mirrored else "Scaled"
            if replace(self, altered=False).is_copy:
                name = f"{self.detail} detail".capitalize()
        return f"{name} {self.factor}" if name == "Scaled" else name

    @property
    def changes(self) -> str:
        """Where a revision differs, such as "differs at 4 places"."""
        return f"differs at {self.places} place{'s' * (self.places > 1)}"

    @property
    def description(self) -> str:
        """The badge, with all else that differs."""
        words = ["Remeshed" if self.relation == "remeshed" else self.badge]
        if self.altered:
            words.append(f"with {self.detail} detail")
        elif self.detail != "same":
            fineness = {"less": "coarser, ", "more": "finer, "}.get(self.detail, "")
            words.append(f"{fineness}within {ceil(self.deviation * 1e4) / 1e4:.2%}")
        if self.places:
            words.append(self.changes)
        if self.mirrored and self.relation != "mirrored":
            words.append("mirrored")
        if self.scale != 1 and self.relation != "scaled":
            words.append(f"scaled {self.factor}")
        units = UNIT_FACTORS.get(self.scale)
        return ", ".join(words) + (f" ({'' if self.units else 'perhaps '}{units})" if units else "")


def round_scale(scale: float, slack: float) -> float | None:
    """1 or a unit's factor, if `scale` is within a share `slack` of it."""
    return next((f for f in (1.0, *UNIT_FACTORS) if abs(scale / f - 1) <= slack), None)
