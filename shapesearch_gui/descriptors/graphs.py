"""The cache of exported networks. With it, a CPU embeds without ever importing torch."""

import zlib
from contextlib import suppress

import numpy as np
from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.weights import Weights, replace_file
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.progress import Progress

_EXPORT = 1  # raised when the graphs' outputs change
_KEPT = 12  # graphs; each is up to 25 MB


def graph_of(weights: Weights, method: str, progress: Progress) -> bytes:
    """The descriptor as an ONNX graph, exported now if the cache has no sound copy."""
    folder = cache_folder() / "graphs"
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{method}-{weights.fingerprint(method)}-{_EXPORT}.graph"
    while True:
        with suppress(Timeout), FileLock(folder / "lock", timeout=0.2):
            with suppress(OSError):
                stored = file.read_bytes()
                if len(stored) > 4 and stored[:4] == _checksum(graph := stored[4:]):
                    file.touch()
                    return graph
            graph = _export(weights, method, progress)
            with suppress(OSError):  # on a full disk we do without the cache
                replace_file(file, _checksum(graph) + graph)
                for old in sorted(folder.glob("*.graph"), key=lambda f: -f.stat().st_mtime)[_KEPT:]:
                    old.unlink()
            return graph
        progress.check()


def _checksum(graph: bytes) -> bytes:
    return zlib.crc32(graph).to_bytes(4)


def _export(weights: Weights, method: str, progress: Progress) -> bytes:
    title = f"Preparing {method.upper()} for this machine, once"
    progress.stage(title)
    from shapesearch_gui.descriptors.dlan.layout import CHANNELS, CONTEXT, GRID
    from shapesearch_gui.descriptors.export import export
    from shapesearch_gui.descriptors.networks import load_network

    network = load_network(weights, method, progress)
    progress.stage(title)
    if method == "dlan":
        shapes = [(*GRID, len(CHANNELS)), (CONTEXT,)]
        return export(network, [np.zeros((1, 2, *shape), np.float32) for shape in shapes])
    assert weights.config.gvcnn
    side = weights.config.gvcnn.image
    return export(network, [np.zeros((1, 2, side, side), np.uint8)])
