"""Paths as the database stores, compares and shows them."""

import os
import re
import unicodedata
from pathlib import Path

from shapesearch_gui.geometry.readers import stamps

AnyPath = str | os.PathLike[str]
# A path and all that lies beneath it, as one range of an index. Takes `span(path)`.
WITHIN = "(path >= ? AND path < ? AND (path = ? OR path >= ?))"
SEPARATOR = os.fsencode(os.sep)
PAST_SEPARATOR = bytes([SEPARATOR[0] + 1])


def encode(path: str | Path) -> bytes:
    return os.fsencode(path)


def decode(stored: bytes) -> Path:
    return Path(os.fsdecode(stored))


def span(path: str | Path) -> tuple[bytes, bytes, bytes, bytes]:
    own = encode(path)
    stem = own.removesuffix(SEPARATOR)  # only the root of a drive ends in one
    return own, stem + PAST_SEPARATOR, own, stem + SEPARATOR


def spellings(path: Path) -> tuple[Path, Path, Path]:
    """The path made absolute: as it is, with its folder's links followed, and with all followed."""
    plain = Path(os.path.abspath(path))  # noqa: PTH100 (drops "..", but follows no link)
    real = Path(os.path.realpath(path))  # unlike Path.resolve, never raises
    beside = Path(os.path.realpath(path.parent), path.name) if path.name != ".." else real
    return real if ".." in path.parts else plain, beside, real


def shown(path: str | Path) -> str:
    """Text for a label or a table, with a stand-in for each byte that is not text."""
    return encode(path).decode(errors="replace")


def folded(text: str) -> str:
    """The text without letter case or accents, as names are compared."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", shown(text).casefold())
    return "".join(part for part in parts if not "\u0300" <= part <= "\u036f")


def sort_name(name: str) -> str:
    """A key that puts "part 2" before "part 10": each number follows its count of digits."""
    return re.sub(r"0*([0-9]+)", lambda found: f"{len(found[1]):02}{found[1]}", folded(name))


def size_in(stamp: str) -> int:
    """The size of the real file that a stamp was made of, or 0 for an empty stamp."""
    size = stamp.partition(" ")[0]
    return int(size) if size.isdecimal() else 0


def stamp_now(path: Path) -> str:
    """The stamp of a real file, or "" when it cannot be reached."""
    try:
        return stamps.stamp(path, path.stat())
    except OSError:
        return ""
