"""Write a file whole or not at all, and never over a file of another kind."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.locations import DATABASE

_HEAD = 4096  # bytes that tell a file's kind


@dataclass(frozen=True)
class FileKind:
    """What is being saved, and so which existing files it may replace.

    Those are the files whose first bytes are `ours`, whatever their names, and the files that have
    both the `suffix` and the `magic` first bytes.
    """

    name: str  # with its article
    ours: Callable[[bytes], bool] = lambda head: False
    suffix: str | None = None
    magic: bytes = b""


PNG = FileKind("a PNG picture", suffix=".png", magic=b"\x89PNG")
NPZ = FileKind("a NumPy archive", lambda head: first_in_zip(head) == b"paths.npy", ".npz", b"PK")


def first_in_zip(head: bytes) -> bytes:
    """The name of a ZIP file's first member, from the file's first bytes."""
    return head[30 : 30 + int.from_bytes(head[26:28], "little")] if head[:2] == b"PK" else b""


@contextmanager
def drafting(file: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place if the block ends well."""
    draft = file.parent / f".{uuid.uuid4().hex[:12]}.part"
    try:
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(file: Path, content: bytes) -> None:
    """Write one of the program's own files."""
    with drafting(file) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(file: Path, kind: FileKind) -> Iterator[Path]:
    """A draft for a file that the user named, who may have named another file by mistake."""
    target = Path(os.path.realpath(file))  # a link stays a link
    if {file.suffix.lower(), target.suffix.lower()} & set(SUFFIXES):
        raise LibraryError(f"{file} has the name of a model. Choose another name.")
    if target.name.lower().startswith(DATABASE):
        raise LibraryError(f"{file} has the name of a library's database. Choose another name.")
    try:
        _check_replaceable(file, target, kind)
        with drafting(target) as draft:
            yield draft
            _check_replaceable(file, target, kind)  # in case one has appeared meanwhile
    except OSError as error:
        raise LibraryError(f"Cannot write {file}: {error.strerror}.") from error


def _check_replaceable(file: Path, target: Path, kind: FileKind) -> None:
    if not target.exists():
        return
    if not target.is_file():
        raise LibraryError(f"Cannot write {file}: it is a folder, a pipe or a device.")
    with target.open("rb") as stream:
        head = stream.read(_HEAD)
    same_kind = target.suffix.lower() == kind.suffix and head.startswith(kind.magic)
    if head and not same_kind and not kind.ours(head):
        raise LibraryError(f"{file} exists and is not {kind.name}. Choose another name.")
