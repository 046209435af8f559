"""The tree of records in an FBX file, binary or text, pruned to what we use."""

import re
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, refusals, tokens
from shapesearch_gui.geometry.readers.encoding import decoded, narrow

_ARRAYS = frozenset(
    b"a Vertices PolygonVertexIndex Indexes Weights Transform FullWeights".split()
    + b"Materials UV UVIndex Colors ColorIndex".split()
)
_SHAPE = _ARRAYS.union(
    [b""],  # the root
    b"GlobalSettings Definitions ObjectType PropertyTemplate Objects Model Geometry".split(),
    b"Properties70 P Properties60 Property Connections C Connect".split(),
    b"Deformer DeformPercent CollectionExclusive Material".split(),
)
_COLOURS = _SHAPE.union(
    b"LayerElementMaterial LayerElementUV LayerElementColor MappingInformationType".split(),
    b"Texture LayeredTexture Video FileName RelativeFilename Content".split(),
)
_FILES = frozenset([b"", b"Objects", b"Texture", b"FileName", b"RelativeFilename"])
_OLD = "This is FBX 5 or older, which is not read. Open it and export it as a current FBX."
_DEEPEST = 8  # the kept records nest 5 deep
_SCALARS = {b"Y": "h", b"C": "b", b"B": "b", b"Z": "b", b"I": "i", b"L": "q", b"F": "f", b"D": "d"}
_ELEMENTS = {b"b": "i1", b"c": "i1", b"i": "i4", b"l": "i8", b"f": "f4", b"d": "f8"}
# A comment, a name, a string, a brace, or bare values, which may run on over further lines
_TOKEN = re.compile(
    rb';[^\r\n]*|(?P<name>\w++):|"(?P<string>[^"]*)"?|(?P<open>\{)|(?P<close>\})'
    rb'|(?P<bare>[^\s,](?:[^"{};\r\n]++|[\r\n]\s*+(?=[-+.,\d]))*+)'
)
_COMMAS = bytes.maketrans(b",", b" ")


@dataclass(frozen=True)
class Record:
    name: bytes
    values: list[Any] = field(default_factory=list)  # numbers, arrays, and strings as bytes
    children: list["Record"] = field(default_factory=list)

    def all(self, *names: bytes) -> list["Record"]:
        return [child for child in self.children if child.name in names]

    def array(self, name: bytes) -> np.ndarray:
        """The numbers of a child, which before FBX 2011 are single values."""
        for child in self.all(name):
            values = (child.children or [child])[0].values
            return np.asarray(values[0] if len(values) == 1 else values, float).reshape(-1)
        return np.empty(0)


def parse(data: bytes, with_colours: bool) -> Record:
    return _parse(data, _COLOURS if with_colours else _SHAPE)


def texture_files(data: bytes) -> list[str]:
    """The references in all its textures."""
    lists = _parse(data, _FILES).all(b"Objects")
    return [name for each in lists for texture in each.children for name in files_in(texture)]


def files_in(texture: Record) -> list[str]:
    """The references to a texture's image, the relative one first."""
    files = texture.all(b"RelativeFilename", b"FileName")[::-1]
    return decoded([file.values[0] for file in files if file.values and file.values[0]])


def _parse(data: bytes, kept: frozenset[bytes]) -> Record:
    if data.startswith(b"Kaydara FBX Binary"):
        try:
            return Record(b"", [], _Binary(data, kept).records(27, len(data), 0))
        except struct.error as error:
            raise refusals.cut_short() from error
        except zlib.error as error:
            raise refusals.damaged("an array cannot be unpacked") from error
    text = narrow(data)
    if re.match(rb"\s*; FBX [1-5]\.", text):
        raise ReadError(_OLD)
    if b"FBXHeaderExtension" not in text[:65536]:
        raise refusals.not_a("FBX")
    return _text(text, kept)


def _text(text: bytes, kept: frozenset[bytes]) -> Record:
    open_records = [last := Record(b"")]
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "name":
            last = Record(token[kind])
            if last.name in kept:
                open_records[-1].children.append(last)
        elif kind == "open":
            open_records.append(last)
            if len(open_records) > limits.SCENE_DEPTH:
                raise limits.too_deep()
        elif kind == "close":
            last = open_records.pop()
        elif kind is None or last.name not in kept or open_records[-1].name not in kept:
            continue
        elif kind == "string":
            last.values.append(token[kind])
        elif last.name not in _ARRAYS:
            last.values.extend(map(_scalar, token[kind].translate(_COMMAS).split()))
        elif not token[kind].startswith(b"*"):  # the length, before the array itself
            last.values.append(tokens.numbers(token[kind].translate(_COMMAS)))
    if len(open_records) > 1:
        raise refusals.cut_short()
    return open_records[0]


def _scalar(word: bytes) -> int | float | bytes:
    if word.lstrip(b"-").isdigit():
        return int(word)  # an id may have more digits than a float holds
    return word if word[:1].isalpha() or b"#" in word else float(word)


class _Binary:
    def __init__(self, data: bytes, kept: frozenset[bytes]) -> None:
        self._order = ">" if data[22:23] == b"\1" else "<"
        (version,) = struct.unpack_from(self._order + "I", data, 23)
        if 1000 <= version < 6000:
            raise ReadError(_OLD)
        self._header = struct.Struct(self._order + ("QQQB" if version >= 7500 else "IIIB"))
        self._data, self._kept, self._unpacked = data, kept, 0

    def records(self, position: int, stop: int, depth: int) -> list[Record]:
        records = []
        while position < stop and depth < _DEEPEST:
            end, count, size, letters = self._header.unpack_from(self._data, position)
            if not end:
                break
            if end > len(self._data):
                raise refusals.cut_short()
            start = position + self._header.size + letters
            if not start + count <= start + size <= end <= stop:
                raise refusals.damaged("its FBX records overlap")
            if (name := self._data[start - letters : start]) in self._kept:
                children = self.records(start + size, end, depth + 1)
                records.append(Record(name, self._values(start, count), children))
            position = end
        return records

    def _values(self, position: int, count: int) -> list[Any]:
        data, order = self._data, self._order
        values: list[Any] = []
        for _ in range(count):
            kind, position = data[position : position + 1], position + 1
            if kind in _SCALARS:
                values += struct.unpack_from(order + _SCALARS[kind], data, position)
                position += struct.calcsize(order + _SCALARS[kind])
            elif kind in b"SR":
                (size,) = struct.unpack_from(order + "I", data, position)
                position += 4 + size
                # What text writes as "Model::wheel" is "wheel\0\1Model" here.
                text = data[position - size : position]
                values.append(b"::".join(text.split(b"\0\1")[::-1]) if kind == b"S" else text)
            else:
                length, is_packed, size = struct.unpack_from(order + "III", data, position)
                position += 12 + size
                content, dtype = data[position - size : position], np.dtype(order + _ELEMENTS[kind])
                self._unpacked += length * dtype.itemsize
                limits.check_expansion(len(data), self._unpacked)
                limits.check_counts(vertices=length // 3)
                if is_packed:
                    content = zlib.decompressobj().decompress(content, length * dtype.itemsize + 1)
                values.append(np.frombuffer(content, dtype, length))
        return values
