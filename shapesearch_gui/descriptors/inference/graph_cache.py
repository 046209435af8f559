"""The cache of exported networks. With it, a CPU embeds without ever importing torch."""

import mmap
import sys
import zlib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.inference.runners import Graph
from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.processes.child import ChildEnded, ChildProcess
from shapesearch_gui.processes.server import UnexpectedError
from shapesearch_gui.progress import Progress
from shapesearch_gui.writing import replace_file

_EXPORT = 4  # raised when the graphs change
_KEPT = 16  # graphs; the default GVCNN's is 25 MB, and each of SigLIP's about 110 MB
_LEAST_APART = 4096  # bytes of a tensor that is kept beside its graph
_ALIGNMENT = 64


@dataclass(frozen=True)
class CachedExport:
    """How to make one file of the cache. `make(*arguments, progress)` may run in a child."""

    name: str
    fingerprint: str  # 16 hexadecimal digits
    title: str
    make: Callable[..., bytes]
    arguments: tuple[object, ...]
    onnx: bool = True  # or else other bytes, such as a tokeniser's

    @property
    def file(self) -> Path:
        return cache_folder() / "graphs" / f"{self.name}-{self.fingerprint}-{_EXPORT}.graph"


def holds(weights: Weights, method: str) -> bool:
    """Whether the descriptor has been exported, so that its pretrained file is not needed."""
    sets = [one for one in (weights, weights.start) if one and method in one.methods]
    return all(_cached_export(one, method).file.is_file() for one in sets)


def graph_of(
    weights: Weights, method: str, progress: Progress, child: ChildProcess | None = None
) -> Graph:
    """The descriptor as an ONNX graph."""
    return cached(_cached_export(weights, method), progress, child)


def cached(wanted: CachedExport, progress: Progress, child: ChildProcess | None = None) -> Graph:
    """The export, made now if the cache has no sound copy.

    Several exports can share one `child`, which then imports torch only once.
    """
    file = wanted.file
    file.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(Timeout), FileLock(file.with_name(f"{wanted.name}.lock"), timeout=0.2):
            with suppress(OSError, ValueError):
                return _read(file)
            whole = _export(wanted, progress, child)
            with suppress(OSError):  # on a full disk we do without the cache
                _write(file, *(_apart(whole, _tensors(file).name) if wanted.onnx else (whole, b"")))
                _trim(file.parent)
                return _read(file)
            return Graph(whole)
        progress.check()


def _tensors(file: Path) -> Path:
    return file.with_suffix(".tensors")


def _read(file: Path) -> Graph:
    """Raises `ValueError` if the graph or its tensors are damaged."""
    content = file.read_bytes()
    with (
        _tensors(file).open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as tensors,
    ):
        if content[:4] != _checksum(content[4:], tensors):
            raise ValueError("damaged")
    with suppress(OSError):
        file.touch()
    return Graph(content[4:], file.parent)


def _write(file: Path, graph: bytes, tensors: bytes) -> None:
    tensors = tensors or b"\0"  # an empty file cannot be mapped
    replace_file(_tensors(file), tensors)
    replace_file(file, _checksum(graph, tensors) + graph)


def _apart(whole: bytes, location: str) -> tuple[bytes, bytes]:
    """Take the large tensors out of a graph. Mapped from a file, they load three times as fast."""
    import onnx

    model, tensors = onnx.load_from_string(whole), bytearray()
    for tensor in model.graph.initializer:
        if (size := len(tensor.raw_data)) >= _LEAST_APART:
            onnx.external_data_helper.set_external_data(tensor, location, len(tensors), size)
            tensors += tensor.raw_data + bytes(-size % _ALIGNMENT)
            tensor.ClearField("raw_data")
    return model.SerializeToString(), bytes(tensors)


def _trim(folder: Path) -> None:
    ours = folder.glob(f"*-{'[0-9a-f]' * 16}-*.graph")
    with suppress(OSError):  # Windows deletes no file that is in use.
        for old in sorted(ours, key=lambda file: -file.stat().st_mtime)[_KEPT:]:
            _tensors(old).unlink(missing_ok=True)
            old.unlink()


def _cached_export(weights: Weights, method: str) -> CachedExport:
    one, fingerprint = weights.descriptors[method], weights.fingerprint(method)
    name = method + one.graph_suffix
    return CachedExport(name, fingerprint, one.title, _exported, (weights, method))


def _checksum(graph: bytes, tensors: bytes | mmap.mmap) -> bytes:
    return zlib.crc32(graph, zlib.crc32(tensors)).to_bytes(4)


def _export(wanted: CachedExport, progress: Progress, shared: ChildProcess | None) -> bytes:
    """Export in another process, unless torch is here already.

    Importing it would stall a window, and hold a gigabyte for as long as the program runs.
    """
    title = wanted.title
    progress.stage(f"Preparing {title} for this machine, once")
    if "torch" in sys.modules:
        return wanted.make(*wanted.arguments, progress)
    try:
        with nullcontext(shared) if shared else ChildProcess() as child:
            return child.call(wanted.make, *wanted.arguments, progress=progress, relay={})
    except UnexpectedError as error:
        raise WeightsError(f"{title} could not be prepared. {error.summary}") from error
    except ChildEnded:
        cause = "Its process ended, perhaps because the memory ran out."
        raise WeightsError(f"{title} could not be prepared. {cause}") from None


def _exported(weights: Weights, method: str, progress: Progress) -> bytes:
    from shapesearch_gui.descriptors.inference.export import export
    from shapesearch_gui.descriptors.weights.loading import load_network

    return export(load_network(weights, method, progress), weights.descriptors[method].example())
