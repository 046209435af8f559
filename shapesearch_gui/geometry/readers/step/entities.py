"""The numbered records of a STEP file. Each stays text until it is asked for."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from shapesearch_gui.geometry.readers import refusals

Point = tuple[float, float, float]

_COMMENT = re.compile(rb"(?s)('[^']*')|/\*.*?\*/")
_RECORD = re.compile(r"#0*(\d+)=([^;]*)")
_SWALLOWED = re.compile(rb";\s*#\d+\s*=")
_REFERENCE = re.compile(r"#0*(\d+)")
_NUMBERS = re.compile(r"\(([-+.\d][-+.,\dEe]*)\)")


class UnsureError(ValueError):
    """Something that we do not mesh ourselves, or that contradicts itself."""


# What a record raises when it is missing, or has other fields than its kind should.
DOUBTS = (ValueError, LookupError, ArithmeticError)


class Entities:
    """Records by number, as `CIRCLE('',#12,5.)`: without spaces, comments or strings' content."""

    def __init__(self, text: bytes) -> None:
        head, end, rest = text.rpartition(b"*/")
        pieces = (_COMMENT.sub(rb"\1", head + end) + rest).split(b"'")
        if len(pieces) % 2 == 0 or _SWALLOWED.search(b"".join(pieces[1::2])):
            raise UnsureError("an apostrophe in a name is not doubled")
        bare = b"''".join(pieces[::2]).translate(None, b" \t\r\n").decode("latin-1")
        self.records: dict[str, str] = dict(_RECORD.findall(bare))
        if len(self.records) != bare.count("="):
            raise UnsureError("a record is broken, or has another's number")

    def kind(self, key: str) -> str:
        """Empty for a record of several kinds at once."""
        return self.records[key].partition("(")[0]

    def of_kinds(self, *kinds: str) -> dict[str, list[str]]:
        found, openings = defaultdict(list), tuple(f"{kind}(" for kind in kinds)
        for key in [key for key, record in self.records.items() if record.startswith(openings)]:
            found[self.kind(key)].append(key)
        return found

    def references(self, key: str) -> list[str]:
        return _REFERENCE.findall(self.records[key])

    def is_forward(self, key: str) -> bool:
        """The flag by which an edge, a bound or a face agrees with what it is made from."""
        return ".F." not in self.records[key]

    def measures(self, key: str) -> list[float]:
        """What follows the name and the placement of a curve or a surface."""
        return list(map(float, self.records[key][:-1].split(",")[2:]))

    def lists(self, key: str) -> list[list[float]]:
        """The record's lists of numbers."""
        return [list(map(float, row.split(","))) for row in _NUMBERS.findall(self.records[key])]

    def point(self, key: str) -> Point:
        """A point or a direction."""
        x, y, z = self.records[key].rpartition("(")[2][:-2].split(",")
        return float(x), float(y), float(z)

    def frame(self, key: str) -> np.ndarray:
        """(4, 3): the x, y and z axes of a placement, and its origin."""
        kind, origin, z, x = self.records[key][:-1].split(",")
        if not kind.startswith("AXIS2_PLACEMENT_3D("):
            raise UnsureError(kind)
        axis = (0.0, 0.0, 1.0) if z == "$" else self.point(z[1:])
        along_x = (1.0, 0.0, 0.0) if axis[1] or axis[2] else (0.0, 1.0, 0.0)
        return frame(self.point(origin[1:]), axis, along_x if x == "$" else self.point(x[1:]))

    def excerpt(
        self, keys: Iterable[str], rewrite: Callable[["Entities", str], str] | None = None
    ) -> dict[str, str]:
        """These records, and all that they refer to once they are rewritten."""
        found, pending = {}, list(keys)
        while pending:
            if (key := pending.pop()) not in found:
                # Open CASCADE would leave out the faces that need it. #0 is some writers' "none".
                if key not in self.records and key != "0":
                    raise refusals.damaged(f"its record #{key} is missing")
                found[key] = rewrite(self, key) if rewrite else self.records[key]
                pending += _REFERENCE.findall(found[key])
        return found


def frame(origin: Point, z: Point, near_x: Point) -> np.ndarray:
    z = _unit(z)
    y = _unit(_cross(z, near_x))
    return np.array([_cross(y, z), y, z, origin])


def _cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def _unit(vector: Point) -> Point:
    length = math.hypot(*vector)
    return vector[0] / length, vector[1] / length, vector[2] / length
