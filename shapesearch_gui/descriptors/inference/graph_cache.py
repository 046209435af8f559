"""The cache of exported networks. With it, a CPU embeds without ever importing torch."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.processes.child import ChildEnded, ChildProcess
from shapesearch_gui.processes.server import UnexpectedError
from shapesearch_gui.progress import Progress
from shapesearch_gui.writing import replace_file

_EXPORT = 3  # raised when the graphs change
_KEPT = 16  # graphs; the default GVCNN's is 25 MB, and each of SigLIP's about 110 MB


@dataclass(frozen=True)
class CachedExport:
    """How to make one file of the cache. `make(*arguments, progress)` may run in a child."""

    name: str
    fingerprint: str  # 16 hexadecimal digits
    title: str
    make: Callable[..., bytes]
    arguments: tuple[object, ...]

    @property
    def file(self) -> Path:
        return cache_folder() / "graphs" / f"{self.name}-{self.fingerprint}-{_EXPORT}.graph"


def holds(weights: Weights, method: str) -> bool:
    """Whether the descriptor has been exported, so that its pretrained file is not needed."""
    sets = [one for one in (weights, weights.start) if one and method in one.methods]
    return all(_cached_export(one, method).file.is_file() for one in sets)


def graph_of(weights: Weights, method: str, progress: Progress) -> bytes:
    """The descriptor as an ONNX graph."""
    return cached(_cached_export(weights, method), progress)


def cached(wanted: CachedExport, progress: Progress) -> bytes:
    """The export's bytes, made now if the cache has no sound copy."""
    file = wanted.file
    file.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(Timeout), FileLock(file.with_name(f"{wanted.name}.lock"), timeout=0.2):
            with suppress(OSError):
                with file.open("rb", buffering=0) as stream:
                    checksum, graph = stream.read(4), stream.read()
                if graph and checksum == _checksum(graph):
                    file.touch()
                    return graph
                file.unlink()
            graph = _export(wanted, progress)
            with suppress(OSError):  # on a full disk we do without the cache
                replace_file(file, _checksum(graph) + graph)
                ours = file.parent.glob(f"*-{'[0-9a-f]' * 16}-*.graph")
                for old in sorted(ours, key=lambda f: -f.stat().st_mtime)[_KEPT:]:
                    old.unlink()
            return graph
        progress.check()


def _cached_export(weights: Weights, method: str) -> CachedExport:
    one, fingerprint = weights.descriptors[method], weights.fingerprint(method)
    name = method + one.graph_suffix
    return CachedExport(name, fingerprint, one.title, _exported, (weights, method))


def _checksum(graph: bytes) -> bytes:
    return zlib.crc32(graph).to_bytes(4)


def _export(wanted: CachedExport, progress: Progress) -> bytes:
    """Export in another process, unless torch is here already.

    Importing it would stall a window, and hold a gigabyte for as long as the program runs.
    """
    title = wanted.title
    progress.stage(f"Preparing {title} for this machine, once")
    if "torch" in sys.modules:
        return wanted.make(*wanted.arguments, progress)
    try:
        with ChildProcess() as child:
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
