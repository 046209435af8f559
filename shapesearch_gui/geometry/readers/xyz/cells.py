"""The cells of a table of points, whichever marks its writer put between them."""

import re

_EMPTY_CELL = re.compile(rb"(?<![^|\r\n])(?=\|)|(?<=\|)(?![^\r\n])")
_NUMBER_CELL = re.compile(rb"(?<![^|]) *+[-+]?[.,]?\d[-+.,\deE]*+ *+(?![^|])")
_LONE_NUMBER = re.compile(rb"(?<![^ \t;|])[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?(?![^ \t;|])")
# A cell with a space in it, unless it holds only numbers
_LABEL = re.compile(rb"(?<![^|\r\n])(?![-+.,\deE ]*+(?![^|\r\n]))[^|\r\n ]*+ [^|\r\n]*+")
_THOUSANDS = re.compile(rb"\.(?=\d{3}(?:\.\d{3}){0,4},\d)")  # as in 1.234,5
_REMARK = re.compile(rb" #[^|\r\n]*+(?!\|)")
_NO_BRACKETS = bytes.maketrans(b"(){}[]", b" " * 6)


def separated(text: bytes) -> bytes:
    """Put | between cells. A label becomes one word and a gap "nan", so columns stay in place."""
    if b"\xe2" in text:
        text = text.replace("\N{MINUS SIGN}".encode(), b"-")
    if not any(mark in text for mark in b',;|"\t'):
        return text
    if b'"' in text:  # a comma in a quoted cell marks thousands, or else decimals
        comma = b"" if re.search(rb"\d\.\d", text[-4096:]) else b"."
        text = re.sub(rb'"([^"\r\n]*)"', lambda cell: cell[1].replace(b",", comma), text)
    middle = text[len(text) // 2 :][:2048].splitlines()
    lines = middle[1:-1] if len(middle) > 4 else text[:4096].splitlines()
    lines = [line for line in lines if re.search(rb"\d", line)]
    if lines and lines[-1].startswith((b"{", b"(", b"[")):  # as Grasshopper and scripts print
        text = text.translate(_NO_BRACKETS)
        lines = [line.translate(_NO_BRACKETS) for line in lines]
    marks = _separators(lines)
    if b"," not in marks and b"," in text:
        text = _THOUSANDS.sub(b"", text)
    text = text.translate(_bars(marks))
    if _have_cells(lines, marks):
        text = _one_word_each(text)
    # Tabs may be doubled just to line the columns up, unless the line of names has as many.
    if b"\t" in marks and not _has_header(text, lines[-1].count(b"\t")):
        return text
    if any(gap in text for gap in (b"||", b"\n|", b"\r|")) or text.startswith(b"|"):
        text = _EMPTY_CELL.sub(b"nan", text)
    return text


def names(line: bytes) -> list[bytes]:
    """A line's cells as column names, without their units."""
    line = re.sub(rb"^\s*(#|//)|\(.*?\)|\[.*?\]", b"", line.lower())
    return [name.strip(b" \t_") for name in line.split(b"|" if b"|" in line else None)]


def _has_header(text: bytes, marks: int) -> bool:
    return any(
        b"z" in names(line) and line.count(b"|") == marks for line in text[:4096].splitlines()
    )


def _separators(lines: list[bytes]) -> bytes:
    """Commas are decimal marks where the lines fall into three numbers without them."""
    for mark in (b";", b"\t"):
        if _have_cells(lines, mark):
            return mark
    spaced = [
        len(_LONE_NUMBER.findall(line)) >= 3 and not re.search(rb"\d,[-+.\d]+,[-+.\d]", line)
        for line in lines
        if b"," in line
    ]
    return b";" if _mostly(spaced) else b";,"


def _have_cells(lines: list[bytes], marks: bytes) -> bool:
    """Whether these marks alone part the coordinates."""
    barred = (_REMARK.sub(b"", line.translate(_bars(marks))) for line in lines)
    return _mostly([len(_NUMBER_CELL.findall(line)) >= 3 for line in barred])


def _one_word_each(text: bytes) -> bytes:
    """Join the words of a label, such as "wall 2", which would read as a number."""
    if b"#" in text:
        text = _REMARK.sub(b"", text).replace(b"|#", b"|_")
    if b" " not in text:
        return text
    text = text.strip(b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    for mark in (b"|", b"\n", b"\r"):
        text = text.replace(mark + b" ", mark).replace(b" " + mark, mark)
    return _LABEL.sub(lambda cell: cell[0].replace(b" ", b"_"), text) if b" " in text else text


def _bars(marks: bytes) -> bytes:
    return bytes.maketrans(marks, b"|" * len(marks))


def _mostly(answers: list[bool]) -> bool:
    return 2 * sum(answers) > len(answers)
