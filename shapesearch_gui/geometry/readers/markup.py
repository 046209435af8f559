"""XML for 3MF and COLLADA. Long runs of numbers bypass the XML parser, which would be slow."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from numba import njit

from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.tokens import WORD, number_at

_ENDED_EARLY = {3, 5, 6, 20}  # expat: no element, unclosed token, partial character, open CDATA
# Exporters write names as they are, with ampersands, brackets, quotes and control characters.
_ILLEGAL = re.compile(
    rb"&(?!(?:#\w+|amp|[lg]t|quot|apos);)|&#(?:x0*1?[0-8B-Fb-f]|0*[12]?\d);|[\x00-\x08\x0b\x0c\x0e-\x1f]"
)
# An attribute's value, which ends at the first quote that a tag's end or another attribute follows
_VALUE = re.compile(rb'''="((?:[^"]++|"(?!\s*[/?]?>|\s+[\w:.-]+\s*=\s*["']))*+)"''')
_NO_NUMBERS = re.compile(rb"(?s)<!--.*?(?:-->|\Z)|<!\[CDATA\[|\]\]>|&#(?:9|1[03]|32|x0*[9ADad]);")
_OPEN, _EQUALS, _SPACE, _QUOTE, _APOSTROPHE = b"<= \"'"


class Document:
    """A tree whose tags have no namespace prefix. The content of `bulky` elements stays bytes."""

    def __init__(self, data: bytes, bulky: tuple[str, ...] = ()) -> None:
        self._data = narrow(data)
        self._spans: list[tuple[int, int]] = []
        skeleton = self._skeleton(bulky) if bulky else self._data
        try:
            self.root = _parse(skeleton)
        except expat.ExpatError:
            try:
                skeleton = _VALUE.sub(_escaped, skeleton)
                self.root = _parse(_ILLEGAL.sub(b"", skeleton))
            except expat.ExpatError as error:
                if error.code in _ENDED_EARLY:
                    raise refusals.cut_short() from error
                raise refusals.damaged("its XML is not well formed") from error

    def content(self, element: Element) -> bytes:
        """What a bulky element holds, with spaces for comments and for escaped line ends."""
        if not (element.text or "").startswith("@"):
            return (element.text or "").encode()
        start, end = self._spans[int((element.text or "")[1:])]
        content = self._data[start:end]
        return _NO_NUMBERS.sub(b" ", content) if b"!" in content or b"&" in content else content

    def _skeleton(self, bulky: tuple[str, ...]) -> bytes:
        """The text with the content of each bulky element replaced by @ and its number."""
        names = "|".join(bulky).encode()
        opening = re.compile(rb"<(?:!--|!\[CDATA\[|((?:\w++:)?(?:%s))(?:\s[^<>]*)?(?<!/)>)" % names)
        data, pieces, copied, position = self._data, [], 0, 0
        while match := opening.search(data, position):
            if not match[1]:
                position = data.find(b"-->" if match[0] == b"<!--" else b"]]>", match.end())
            else:
                position = data.find(b"<", match.end())  # a single byte is found much faster
                position = data.find(b"</" + match[1], position) if position >= 0 else -1
                pieces += [data[copied : match.end()], b"@%d" % len(self._spans)]
                self._spans.append((match.end(), position))
                copied = position
            if position < 0:
                raise refusals.cut_short()
        return b"".join([*pieces, data[copied:]])


def attribute_table(
    content: bytes, names: tuple[str, str, str], required: bool = True
) -> np.ndarray:
    """(elements, 3): three numeric attributes of each element in a flat list of them.

    Unless they are `required`, one that is missing reads as `WORD`.
    """
    packed = np.array([int.from_bytes(name.encode()) for name in names])
    table = _attributes(np.frombuffer(content, np.uint8), packed)
    if required and (table == WORD).any():
        raise refusals.damaged(f"an element lacks a number for {', '.join(names)}")
    return table


def _escaped(value: re.Match[bytes]) -> bytes:
    return b'="%s"' % value[1].replace(b"<", b"&lt;").replace(b'"', b"&quot;")


def _parse(text: bytes) -> Element:
    # Without namespace processing, a prefix that the exporter never declared does no harm.
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = _refuse_entity
    parser.Parse(text.decode(errors="backslashreplace").lstrip(), True)
    root = builder.close()
    for element in root.iter():
        if ":" in element.tag:
            element.tag = element.tag.rpartition(":")[2]
    return root


def _refuse_entity(*_declaration: object) -> None:
    raise refusals.damaged("its XML declares entities, which no model needs")


@njit(cache=True, nogil=True)
def _attributes(text: np.ndarray, names: np.ndarray) -> np.ndarray:
    elements = 0
    for c in text:
        elements += c == _OPEN
    table = np.empty((elements, 3))
    row, i, word, fresh, started = -1, 0, 0, True, False
    while i < len(text):
        c = text[i]
        i += 1
        if c == _OPEN:
            started = True
        elif c in (_QUOTE, _APOSTROPHE):
            if started:  # a row begins with an attribute, since closing tags have none
                row += 1
                table[row, 0] = table[row, 1] = table[row, 2] = WORD
                started = False
            while i < len(text) and text[i] <= _SPACE:
                i += 1
            for k in range(3):
                if word == names[k] and row >= 0:
                    table[row, k], i = number_at(text, i, np.int64(c))
            while i < len(text) and text[i] != c:
                i += 1
            i += 1
            fresh = True
        elif c <= _SPACE or c == _EQUALS:
            fresh = True
        else:
            word = (0 if fresh else word << 8) | c
            fresh = False
    return table[: row + 1]
