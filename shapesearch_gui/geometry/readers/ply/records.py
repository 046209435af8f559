"""The records of a PLY file's body, taken one element after another."""

from dataclasses import dataclass, field

import numpy as np
from numba import njit

from shapesearch_gui.geometry.readers import polygons, refusals, tokens
from shapesearch_gui.geometry.readers.wrapping import as_records

_TRIPLE = np.dtype([("a", "u4"), ("b", "u4"), ("c", "u4")])  # the usual triangle


@dataclass(frozen=True)
class Property:
    name: str
    type: np.dtype
    count_type: np.dtype | None = None  # for a list


@dataclass(frozen=True)
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)


@dataclass(frozen=True)
class Column:
    """One property of every record. Lists lie end to end, and `sizes` has their lengths."""

    values: np.ndarray
    sizes: np.ndarray


class TextBody:
    """A record is a line if it can be, so that values which the header omits do no harm."""

    def __init__(self, data: bytes, start: int, elements: list[Element]) -> None:
        layouts = [(e.count, [p.count_type is not None for p in e.properties]) for e in elements]
        self._rows = as_records(tokens.split(data, start=start), layouts)
        self._next = 0

    def take(self, element: Element, wanted: tuple[str, ...]) -> dict[str, Column]:
        if self._next + element.count > len(self._rows):
            raise refusals.cut_short()
        rows = np.arange(self._next, self._next + element.count)
        self._next += element.count
        columns = {}
        ones, first = np.array([1]), np.array([0])
        left = sum(p.name in wanted for p in element.properties)
        for prop in element.properties:
            if not left:
                break
            sizes = ones
            if prop.count_type is not None:
                sizes = polygons.integers(self._rows.runs(rows, ones, first))
                first = first + 1
            if prop.name in wanted:
                columns[prop.name] = Column(self._rows.runs(rows, sizes, first), sizes)
                left -= 1
            first = first + sizes
        return columns


class BinaryBody:
    def __init__(self, data: bytes, start: int) -> None:
        self._data, self._next = data, start

    def take(self, element: Element, wanted: tuple[str, ...]) -> dict[str, Column]:
        if not element.properties:
            return {}
        if element.count > len(self._data) - self._next:
            raise refusals.cut_short()
        columns = self._uniform(element, wanted)
        return self._ragged(element, wanted) if columns is None else columns

    def _uniform(self, element: Element, wanted: tuple[str, ...]) -> dict[str, Column] | None:
        """Views of the data, if all records have lists as long as the first record's."""
        data, position, layout = self._data, self._next, []
        for prop in element.properties:
            size = 1
            if prop.count_type is not None:
                if position + prop.count_type.itemsize > len(data):
                    return None
                size = int(np.ndarray((), prop.count_type, data, position))
                position += prop.count_type.itemsize
            layout.append((prop, position, size))
            position += size * prop.type.itemsize
        stride = position - self._next
        end = self._next + stride * element.count
        if end > len(data) or any(size < 0 for _, _, size in layout):
            return None
        columns = {}
        for prop, offset, size in layout:
            sizes = np.empty(0, np.uint8)
            if (counter := prop.count_type) is not None:
                sizes = np.ndarray(element.count, counter, data, offset - counter.itemsize, stride)
                sizes = sizes.copy()
                if (sizes != size).any():
                    return None
            if prop.name in wanted:
                values = np.empty(0, prop.type)
                if prop.count_type is None:
                    values = np.ndarray(element.count, prop.type, data, offset, stride)
                elif size * prop.type.itemsize == _TRIPLE.itemsize:
                    triples = np.ndarray(element.count, _TRIPLE, data, offset, stride)
                    values = _close_up(triples).view(prop.type)
                elif size:  # numpy copies a list much faster as one opaque item
                    opaque = np.dtype((np.void, size * prop.type.itemsize))
                    lists = np.ndarray(element.count, opaque, data, offset, stride)
                    values = lists.copy().view(prop.type)
                columns[prop.name] = Column(values, sizes)
        self._next = end
        return columns

    def _ragged(self, element: Element, wanted: tuple[str, ...]) -> dict[str, Column]:
        properties = element.properties
        widths = [
            (p.type.itemsize, p.count_type.itemsize if p.count_type else 0) for p in properties
        ]
        big = any(p.count_type and p.count_type.str[0] == ">" for p in properties)
        data, start, columns = np.frombuffer(self._data, np.uint8), self._next, {}
        for k in [k for k, prop in enumerate(properties) if prop.name in wanted] or [0]:
            raw, sizes, self._next = _walk(data, start, element.count, np.array(widths), big, k)
            if self._next < 0:
                raise refusals.cut_short()
            columns[properties[k].name] = Column(raw.view(properties[k].type), sizes)
        return columns


@njit(cache=True, nogil=True)
def _close_up(triples: np.ndarray) -> np.ndarray:
    """Four times as quick as numpy's copy."""
    words = np.empty((len(triples), 3), np.uint32)
    for i in range(len(triples)):
        words[i, 0], words[i, 1], words[i, 2] = triples[i].a, triples[i].b, triples[i].c
    return words.reshape(-1)


@njit(cache=True, nogil=True)
def _walk(
    data: np.ndarray, position: int, count: int, widths: np.ndarray, big: bool, target: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """The bytes and list sizes of one property, and the element's end, or -1 past the data's.

    `widths` is (properties, 2): the bytes of a value, and of a list's count or else 0.
    """
    raw, sizes, filled = np.empty(len(data) - position, np.uint8), np.empty(count, np.int64), 0
    for record in range(count):
        for k in range(len(widths)):
            counter = widths[k, 1]
            if position + counter > len(data):
                return raw, sizes, -1
            size = 0 if counter else 1
            for j in range(counter):
                size = size << 8 | data[position + (j if big else counter - 1 - j)]
            position += counter
            length = size * widths[k, 0]
            if not 0 <= size <= len(data) or position + length > len(data):
                return raw, sizes, -1
            if k == target:
                sizes[record] = size
                for j in range(length):
                    raw[filled + j] = data[position + j]
                filled += length
            position += length
    return raw[:filled], sizes, position
