"""Keep VRML's long lists of numbers from its parser, which takes 35 bytes for each of theirs."""

import re
from typing import Any

import numpy as np

from shapesearch_gui.geometry.readers import tokens

_LONG_LIST = re.compile(
    r"\b(point|vector|color|(?:coord|color|normal|texCoord)Index)\s*\[([-+.\deE\s,]{200,}+)\]"
)
_MARK = 8388599  # begins a list that stands for another; a float32 holds it exactly
_SCALES = {"color": 2.0**-23}  # The parser clamps colours to between 0 and 1.
# The lists that a mesh uses: the geometry's node that owns each, its field, and a row's length
_USED = [("coord", "point", 3), ("texCoord", "point", 2), ("color", "color", 3)] + [
    ("", f"{kind}Index", 1) for kind in ("coord", "color", "texCoord")
]


class LongLists:
    """`text` has a short list with a mark and a number in the place of each long one."""

    def __init__(self, text: str) -> None:
        self._contents: list[str] = []
        self.text = _LONG_LIST.sub(self._take, text)

    def _take(self, match: re.Match[str]) -> str:
        self._contents.append(match[2])
        mark, number = (n * _SCALES.get(match[1], 1) for n in (_MARK, len(self._contents) - 1))
        return f"{match[1]} [{mark} {number} 0 0 0 0]"  # whole rows of 2 or 3

    def restore(self, geometry: Any) -> None:
        """Give a parsed geometry node its long lists back."""
        for child, field, width in _USED:
            owner = getattr(geometry, child, None) if child else geometry
            values = np.ravel(getattr(owner, field, ())) / _SCALES.get(field, 1)
            if len(values) == 6 and values[0] == _MARK:
                numbers = tokens.numbers(self._contents[int(values[1])].replace(",", " "))
                setattr(owner, field, numbers.reshape(-1, width) if child else numbers.astype("i"))
