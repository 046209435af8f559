"""Where a model's bytes come from: a file, or a member of a ZIP, 7z or RAR archive.

A model in an archive has the path that it would have if that were a folder, such as
`/models/pack.zip/inner/part.stl`. Every function here raises `ReadError`, never `OSError`.
"""

import errno
import hashlib
import io
import os
import posixpath
import re
import stat
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, cast
from urllib.parse import unquote

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, references, refusals, temporary, unreadable
from shapesearch_gui.geometry.readers.archives.base import Archive
from shapesearch_gui.geometry.readers.archives.zip import Zip
from shapesearch_gui.geometry.readers.encoding import folded
from shapesearch_gui.geometry.readers.formats import ARCHIVE_SUFFIXES, SUFFIXES
from shapesearch_gui.geometry.readers.gltf import container as gltf_container
from shapesearch_gui.geometry.readers.stamps import stamp

_LITTER = frozenset(
    {"__macosx", ".appledouble", ".git", ".hg", ".svn", "$recycle.bin", "recycler", "#recycle"}
    | {"@recycle", "#snapshot", ".snapshot", ".snapshots", "@eadir", ".@__thumb", "lost+found"}
    | {"system volume information", ".trash", ".trashes", ".spotlight-v100", ".fseventsd"}
    | {".temporaryitems", ".documentrevisions-v100", ".stversions", ".dropbox.cache"}
    # Snapshots, waste bins and caches of NAS boxes: QNAP, Synology, NetApp, ZFS and others
    | {"@recently-snapshot", ".@__qini", ".@upload_cache", "@__thumb", "@transcode", ".streams"}
    | {"#snapshots", "@sharesnap", "@sharebin", "@tmp", ".synologyworkingdirectory", "~snapshot"}
    | {".zfs", ".ckpt", ".recycle", ".recycle_bin", "@recycle.bin", ".wdmc", ".appledb"}
    | {".appledesktop", "network trash folder", "temporary items"}
)
_LITTER_PREFIXES = ("._", ".trash-", "~$", "@gmt-")  # the last is a Windows shadow copy
_ARCHIVE_SIGNATURES = {b"PK": ".zip", b"7z": ".7z", b"Ra": ".rar"}
# The attributes OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS of Windows; SF_DATALESS of macOS
_IN_THE_CLOUD, _DATALESS = 0x1000 | 0x40000 | 0x400000, 0x40000000
SHAPE_DIGITS = 64  # of `content_hash`
_PLY_HEADER = 1 << 16  # bytes; room for a thousand textures
_USD = (".usd", ".usda", ".usdc")
_UNSPEAKABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # in the name of a file
PLACEHOLDER = "it is stored only in the cloud. Keep it on this device to have it read"


@dataclass(frozen=True)
class Member:
    """A model inside an archive, with its unpacked size in bytes."""

    path: Path
    size: int


def is_litter(name: str) -> bool:
    """Whether a file or folder of this name is a system's bookkeeping or waste bin."""
    name = name.lower()
    return name in _LITTER or name.startswith(_LITTER_PREFIXES)


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def is_placeholder(status: os.stat_result) -> bool:
    """Whether reading this file would make OneDrive, iCloud or the like download it."""
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & _IN_THE_CLOUD or flags & _DATALESS)


def container(path: Path) -> Path:
    """The real file on disk: the path itself, or the archive that it lies in."""
    text = str(path).lower()
    if any(suffix in text for suffix in ARCHIVE_SUFFIXES):
        for parent in reversed(path.parents):
            if is_archive(parent.name) and os.path.isfile(parent):  # noqa: PTH113 (never raises)
                return parent
    return path


def members(archive_path: Path) -> list[Member]:
    """The 3D files, readable or not, in an archive and in the archives inside it.

    An inner archive that cannot be opened is listed itself, so that loading it gives the cause.
    """
    found, pending, unpacked = [], [Member(archive_path, 0)], 0
    with refusals.disk_errors():
        packed = _status(container(archive_path)).st_size
        for archive in pending:
            try:
                files = _archive(archive.path).files
            except ReadError:
                if archive is pending[0]:
                    raise
                found.append(archive)
                continue
            for name, entry in files.items():
                member = Member(archive.path / name, entry.size)
                if any(map(is_litter, name.split("/"))):
                    continue
                if is_archive(name) or member.path.suffix.lower() in SUFFIXES:
                    (pending if is_archive(name) else found).append(member)
                    # One that expands too far is refused alone, and so costs nothing.
                    unpacked += entry.size * limits.expands_fairly(entry.packed, entry.size)
                elif unreadable.kind_of(name):
                    found.append(member)
            limits.check_expansion(packed, unpacked)
    return sorted(found, key=lambda member: member.path)


def read_bytes(path: Path) -> bytes:
    with refusals.disk_errors():
        if is_archive(path.name) and not path.is_dir():
            _archive(path)
            raise ReadError("This is an archive. Name a model in it, as in pack.zip/part.stl.")
        return _read(path)


def companion(path: Path, reference: str) -> Path:
    """The file that a model's URI names, which must lie in its folder tree or in its archive."""
    with refusals.disk_errors():
        for candidate in _readings(reference):
            if found := _beside(path, candidate):
                return found
    decoded = posixpath.normpath(unquote(reference).replace("\\", "/"))
    if _is_absolute(decoded) or decoded.startswith("../"):
        name = posixpath.basename(decoded)
        raise ReadError(f"It needs {name}, which lies outside its folder. Copy that beside it.")
    raise ReadError(f"It needs the file {decoded}, which is missing.")


def read_companion(path: Path, reference: str) -> bytes:
    return read_bytes(companion(path, reference))


def read_optional(model: Path, reference: str) -> bytes:
    """The bytes of a file that a model can do without, or none."""
    with suppress(ReadError):
        return read_companion(model, reference)
    return b""


def companions(path: Path) -> list[Path]:
    """The other real files that the model depends on.

    For a material or texture that is missing, these are the places where it would be found.
    """
    if container(path) != path:
        return []
    shape, materials = _references(path, _if_it_refers(path))
    found = _found(path, materials)
    places = (reading for name in materials if name not in found for reading in _readings(name))
    awaited = [path.parent / place for place in places if _is_inside(place) and place != "."]
    return list(dict.fromkeys([*_found(path, shape).values(), *found.values(), *awaited]))


def content_hash(path: Path) -> str:
    """A digest of all that the model is read from.

    Its first `SHAPE_DIGITS` stand for the bytes that decide the shape. More follow only if the
    model has materials or textures in other files.
    """
    data = _if_it_refers(path)
    shape, materials = (_found(path, names) for names in _references(path, data))
    own = hashlib.sha256(data).digest() if data and not _is_ply(path) else _digest(path)
    digest = hashlib.sha256(b"".join([own, *map(_digest, dict.fromkeys(shape.values()))]))
    looks = b""
    for name, file in materials.items():
        with suppress(ReadError):  # The readers do without it too.
            looks += _shared_digest(file, _stamp(container(file))) + ascii(name).encode()
    return digest.hexdigest() + (hashlib.sha256(looks).hexdigest()[:16] if looks else "")


def _if_it_refers(path: Path) -> bytes:
    """The model's bytes if its format can name other files; of a PLY, only the header's."""
    with suppress(ReadError, OSError):
        if _is_ply(path) and container(path) == path and _status(path):
            with path.open("rb") as stream:
                return stream.read(_PLY_HEADER)
        if path.suffix.lower() in (*references.SUFFIXES, *_USD):
            return read_bytes(path)
    return b""


def _is_ply(path: Path) -> bool:
    return path.suffix.lower() == ".ply"


def _references(path: Path, data: bytes) -> tuple[list[str], list[str]]:
    """To a glTF's buffers or a USD's layers; and to materials. Loading reports what is wrong."""
    shape: list[str] = []
    with suppress(ReadError, ImportError):
        if path.suffix.lower() in _USD:
            from shapesearch_gui.geometry.readers.usd.layers import Layers

            def read(reference: str) -> bytes:
                shape.append(reference)
                return read_companion(path, reference)

            images = Layers(data, path.name, read).images
            return shape, [name for source, name in images if source is read]
        if path.suffix.lower() in (".gltf", ".glb"):
            shape = gltf_container.buffer_files(data)
    optional = partial(read_optional, path)
    return shape, references.material_references(data, path, optional) if data else []


def _found(path: Path, names: list[str]) -> dict[str, Path]:
    found = {}
    for name in dict.fromkeys(names):
        with suppress(ReadError):
            found[name] = companion(path, name)
    return found


def _readings(reference: str) -> tuple[str, ...]:
    """The paths from the model's folder that a reference may mean.

    Exporters leave backslashes, the wrong case and paths of the author's disk in references, so
    a file of the same name beside the model also answers.
    """
    decoded, literal = (text.replace("\\", "/") for text in (unquote(reference), reference))
    decoded = posixpath.normpath(decoded)
    name = posixpath.basename(decoded)
    readings = (name,) if _is_absolute(decoded) else (decoded, name, posixpath.basename(literal))
    return tuple(dict.fromkeys(readings))


def _is_absolute(reference: str) -> bool:
    return reference.startswith("/") or ":" in reference


def _is_inside(relative: str) -> bool:
    return bool(relative) and not relative.startswith("..") and not _UNSPEAKABLE.search(relative)


def _beside(path: Path, relative: str) -> Path | None:
    if container(path) != path:
        holder, name = _holder(path)
        inner = _archive(holder).find(posixpath.normpath(f"{name}/../{relative}"))
        return holder / inner if inner else None
    if not _is_inside(relative):
        return None
    found = path.parent
    with suppress(OSError, RuntimeError):  # a name too long for the disk; a loop of links
        if "/" not in relative and (plain := found / relative).is_file() and not plain.is_symlink():
            return plain
        for part in relative.split("/"):
            if not (found / part).exists():
                part = _spellings(found, stamp(found, found.stat())).get(folded(part), part)
            found /= part
        homes = (path.parent.resolve(), path.resolve().parent)
        if found.is_file() and any(found.resolve().is_relative_to(home) for home in homes):
            return found
    return None


# Without this, each of thousands of OBJs whose MTL is missing would list their folder again.
@lru_cache(maxsize=4)
def _spellings(folder: Path, version: str) -> dict[str, str]:
    """The names in a folder, by their folded form."""
    return {folded(file.name): file.name for file in sorted(folder.iterdir(), reverse=True)}


@lru_cache(maxsize=64)  # A kit's models mostly share their textures.
def _shared_digest(path: Path, version: str) -> bytes:
    return _digest(path)


def _digest(path: Path) -> bytes:
    with refusals.disk_errors():
        if container(path) != path:
            return hashlib.sha256(read_bytes(path)).digest()
        limits.check_bytes(_status(path).st_size)
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()


def _read(path: Path) -> bytes:
    if container(path) == path:
        limits.check_bytes(_status(path).st_size)
        with path.open("rb", buffering=0) as stream:
            return stream.read()
    holder, name = _holder(path)
    archive = _archive(holder)
    if name not in archive:
        raise ReadError("The archive holds no such file.")
    return archive.read(name)


def _status(path: Path) -> os.stat_result:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a device or a pipe"
        raise ReadError(f"This is {kind}, not a file.")
    if is_placeholder(status):
        raise OSError(errno.EAGAIN, PLACEHOLDER)
    return status


def _holder(path: Path) -> tuple[Path, str]:
    """The innermost archive around a member, and the member's name in it."""
    holder = container(path)
    inside: list[str] = []
    for part in path.relative_to(holder).parent.parts:
        inside.append(part)
        if is_archive(part) and "/".join(inside) in _archive(holder):
            holder, inside = holder.joinpath(*inside), []
    return holder, "/".join([*inside, path.name])


def _archive(path: Path) -> Archive:
    return _open_archive(path.absolute(), _stamp(container(path)))


def _stamp(file: Path) -> str:
    with refusals.disk_errors():
        return stamp(file, _status(file))


# Without this, each of an archive's thousands of models would parse its table of contents again.
@lru_cache(maxsize=limits.ARCHIVE_DEPTH + 1)
def _open_archive(path: Path, version: str) -> Archive:
    outer, data = container(path), None
    if outer != path:
        if sum(map(is_archive, path.relative_to(outer).parts)) >= limits.ARCHIVE_DEPTH:
            raise ReadError(f"Archives are nested deeper than the limit of {limits.ARCHIVE_DEPTH}.")
        data = _read(path)
    stream = cast(IO[bytes], _Unheld(path)) if data is None else io.BytesIO(data)
    # Downloads are often named for another kind of archive than they are.
    kind = _ARCHIVE_SIGNATURES.get(stream.read(2), path.suffix.lower())
    if kind == ".7z":
        from shapesearch_gui.geometry.readers.archives.sevenzip import SevenZip

        return SevenZip(stream, f"{path} {version}")
    if kind == ".rar":
        from shapesearch_gui.geometry.readers.archives.rar import Rar

        if data is None:
            return Rar(lambda: nullcontext(str(path)), f"{path} {version}")
        return Rar(partial(temporary.copy, data, kind), f"{path} {version}")
    return Zip(stream)


class _Unheld(io.RawIOBase):
    """A file that is open only during a read, so that its owner can move it or eject its drive."""

    def __init__(self, path: Path) -> None:
        path.open("rb").close()  # zipfile would report an unreadable file as no ZIP
        self._path, self._size, self._position = path, path.stat().st_size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as stream:
            stream.seek(self._position)
            data = stream.read(min(size, self._size))
        self._position += len(data)
        return data
