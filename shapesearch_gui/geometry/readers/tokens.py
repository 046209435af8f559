"""The compiled tokenizer that all text formats share: text in, rows of numbers out."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.encoding import decoded

WORD = np.inf  # stands for a token that is no number; a written "nan" or "inf" becomes NaN

_LINE_END = re.compile(rb"[\r\n]")
_STATEMENT = re.compile(rb"\s*(\S+)[ \t]*([^\r\n]*)")
_POWERS = np.array([float(f"1e{n}") for n in range(309)])
_LF, _CR, _SPACE, _HASH, _PLUS, _COMMA, _MINUS, _POINT, _SLASH, _ZERO = b"\n\r #+,-./0"
_BACKSLASH, _A, _D, _E, _Z = b"\\adez"
_NO_VALUE = tuple(map(int.from_bytes, (b"na", b"nan", b"nanq", b"inf", b"infinity")))
_LOWER = 0x20  # the bit that makes an ASCII letter lower case
_END = 0  # what the text reads as past its last byte


@dataclass(frozen=True)
class Rows:
    """The numbers on the lines of a text, without blank lines and `#` comments."""

    text: bytes
    values: np.ndarray  # (tokens,) float64
    starts: np.ndarray  # (rows + 1,) where each row begins in `values`
    keywords: np.ndarray  # (rows,) the position of each row's keyword among those asked for
    offsets: np.ndarray  # (rows,) where each row begins in `text`

    def __len__(self) -> int:
        return len(self.keywords)

    @property
    def sizes(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    def table(self, rows: np.ndarray, columns: int, first: int = 0) -> np.ndarray:
        """`columns` numbers of each of `rows`, from its `first`, as (len(rows), columns)."""
        return self.runs(rows, np.array([columns]), np.array([first])).reshape(-1, columns)

    def runs(self, rows: np.ndarray, counts: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """`counts[i]` numbers of each row `rows[i]`, from its `firsts[i]`, end to end.

        A single count or first holds for all rows.
        """
        numbers, bad = _gather(self.values, self.starts, rows, counts, firsts)
        if bad >= 0:
            raise self.fault(bad)
        return numbers

    def fault(self, row: int, problem: str = "lacks a number") -> ReadError:
        """The refusal for a bad row, which quotes its line."""
        offset = int(self.offsets[row])
        if not _LINE_END.search(self.text, offset):
            return refusals.cut_short()
        number = 1 + max(self.text.count(end, 0, offset) for end in (b"\n", b"\r"))
        line = self.text[offset : offset + 60].splitlines()[0].decode(errors="replace").strip()
        return refusals.damaged(f"line {number} ({line!r}) {problem}")


def split(text: bytes, keywords: tuple[str, ...] = (), start: int = 0) -> Rows:
    """Tokenize `text` from the byte `start`.

    Given `keywords` (lower case, at most 8 letters), only lines that begin with one are kept.
    A decimal comma reads as a point, a backslash continues a line, and `7/2/3` reads as 7.
    """
    characters = np.frombuffer(text, np.uint8)
    return Rows(text, *_scan(characters, start, _packed(keywords)))


def numbers(text: str | bytes | None) -> np.ndarray:
    """All the numbers of a list such as XML holds. Raises `ValueError` if it has other words."""
    values = split(text.encode() if isinstance(text, str) else text or b"").values
    if len(values) and (values == WORD).any():
        raise ValueError("a word among numbers")
    return values


def sections(text: bytes, keyword: str, offsets: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct names given by `keyword` lines, and which is in force at each byte offset."""
    starts = split(text, (keyword,)).offsets
    statements = (_STATEMENT.match(text, start) for start in starts.tolist())
    given = [b"", *(match[2].strip() if match else b"" for match in statements)]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(given))}
    in_force = np.array([numbers[name] for name in given])[np.searchsorted(starts, offsets)]
    return decoded(list(numbers)), in_force


@cache
def _packed(keywords: tuple[str, ...]) -> np.ndarray:
    return np.array([int.from_bytes(word.encode()) for word in keywords], np.int64)


@njit(cache=True, nogil=True, forceinline=True)
def _at(text: np.ndarray, i: int) -> int:
    # An unsigned index spares the test for a negative one.
    return np.int64(text[np.uint64(i)]) if i < len(text) else _END  # type: ignore[return-value]


@njit(cache=True, nogil=True, forceinline=True)
def number_at(text: np.ndarray, i: int, quote: int | np.int64) -> tuple[float, int]:
    """The token at `i`, which `quote` may close, and the position after it."""
    c = _at(text, i)
    negative = c == _MINUS
    if negative or c == _PLUS:
        i += 1
        c = _at(text, i)
    mantissa = exponent = digits = 0
    while _ZERO <= c <= _ZERO + 9:
        if mantissa < 10**17:
            mantissa = 10 * mantissa + c - _ZERO
        else:
            exponent += 1
        digits += 1
        i += 1
        c = _at(text, i)
    if c in (_POINT, _COMMA):
        i += 1
        c = _at(text, i)
        while _ZERO <= c <= _ZERO + 9:
            if mantissa < 10**17:
                mantissa = 10 * mantissa + c - _ZERO
                exponent -= 1
            digits += 1
            i += 1
            c = _at(text, i)
    if digits and (c | _LOWER) in (_E, _D):  # Fortran writes 1.0D+00
        sign = _at(text, i + 1)
        i += 2 if sign in (_MINUS, _PLUS) else 1
        c = _at(text, i)
        digits = power = 0
        while _ZERO <= c <= _ZERO + 9:
            power = min(10 * power + c - _ZERO, 9999)
            digits += 1
            i += 1
            c = _at(text, i)
        exponent += -power if sign == _MINUS else power
    if exponent <= 0:
        value = mantissa / _POWERS[-exponent] if exponent > -309 else 0.0
    else:
        value = mantissa * _POWERS[exponent] if exponent < 290 else np.nan
    if negative:
        value = -value
    if digits == 0:
        letters = k = 0
        while k < 9 and _A <= _at(text, i + k) | _LOWER <= _Z:
            letters, k = letters << 8 | _at(text, i + k) | _LOWER, k + 1
        value = np.nan if letters in _NO_VALUE else WORD
    elif c == _HASH and _at(text, i - 1) in (_POINT, _COMMA):  # Visual C++ writes -1.#IND00
        value = np.nan
    elif c == quote or c in (_HASH, _BACKSLASH):
        return value, i
    elif c > _SPACE and c != _SLASH and (c != _COMMA or _at(text, i + 1) > _SPACE):
        value = WORD
    while _at(text, i) > _SPACE and _at(text, i) != quote:
        i += 1
        if _at(text, i) == _BACKSLASH:
            break
    return value, i


@njit(cache=True, nogil=True)
def _scan(text: np.ndarray, i: int, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
    # A first pass, which the compiler vectorises, bounds the counts. Untouched pages cost nothing.
    tokens = lines = 1
    for k in range(len(text) - 1):
        here, following = text[k], text[k + 1]
        tokens += ((here <= _SPACE) & (following > _SPACE)) | (following == _BACKSLASH)
        lines += ((here == _LF) | (here == _CR)) & (following != _LF) & (following != _CR)
    values = np.empty(tokens, np.float64)
    starts = np.empty(min(lines, tokens) + 1, np.int64)
    offsets = np.empty(min(lines, tokens), np.int64)
    keywords = np.empty(min(lines, tokens), np.uint8)
    count = rows = 0
    while i < len(text):
        c = _at(text, i)
        if c <= _SPACE:
            i += 1
            continue
        if c == 0xEF and _at(text, i + 1) == 0xBB and _at(text, i + 2) == 0xBF:
            i += 3  # a byte order mark, which joining two files leaves in the middle
            continue
        starts[rows], offsets[rows], keywords[rows] = count, i, 0
        keep = c != _HASH
        if len(wanted):
            word = 0
            while c > _SPACE:
                word = (word << 8) | c | _LOWER
                i += 1
                c = _at(text, i)
            keep = False
            for k in range(len(wanted)):
                if word == wanted[k] and i - offsets[rows] <= 8:
                    keywords[rows], keep = k, True
        while keep and i < len(text) and c != _LF and c != _CR and c != _HASH:
            if c <= _SPACE:
                i += 1
            elif c == _BACKSLASH and _at(text, i + 1) <= _SPACE:
                i += 1
                while i < len(text) and _at(text, i) <= _SPACE:
                    i += 1
            else:
                values[count], i = number_at(text, i, _SPACE)
                count += 1
            c = _at(text, i)
        rows += keep and (len(wanted) > 0 or count > starts[rows])
        while i < len(text) and c != _LF and c != _CR:
            i += 1
            c = _at(text, i)
    starts[rows] = count
    return values[:count], starts[: rows + 1], keywords[:rows], offsets[:rows]


@njit(cache=True, nogil=True)
def _gather(
    values: np.ndarray, starts: np.ndarray, rows: np.ndarray, counts: np.ndarray, firsts: np.ndarray
) -> tuple[np.ndarray, int]:
    """The numbers, and the first row that is too short or holds a word, or -1."""
    total = 0
    count_step, first_step = len(counts) > 1, len(firsts) > 1
    for k, row in enumerate(rows):
        count = counts[k * count_step]
        if not 0 <= count <= starts[row + 1] - starts[row] - firsts[k * first_step]:
            return np.empty(0), row
        total += count
    out = np.empty(total)
    total = 0
    for k, row in enumerate(rows):
        begin = starts[row] + firsts[k * first_step]
        for j in range(begin, begin + counts[k * count_step]):
            out[np.uint64(total)] = value = values[np.uint64(j)]
            if value == WORD:
                return out, row
            total += 1
    return out, -1
