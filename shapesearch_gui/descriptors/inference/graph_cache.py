"""The cache of exported networks. With it, a CPU embeds without ever importing torch."""

import pickle
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import numpy as np
from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.dlan.layout import CHANNELS, CONTEXT, GRID
from shapesearch_gui.descriptors.gvcnn.download import pretrained_file
from shapesearch_gui.descriptors.weights.sets import Weights, open_weights
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.processes.pipes import detach, launch, listen
from shapesearch_gui.progress import Progress
from shapesearch_gui.writing import replace_file

_PROGRAM = f"from {__name__} import serve; serve()"
_EXPORT = 2  # raised when the graphs' outputs change
_KEPT = 12  # graphs; each is 25 MB with the default backbone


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
                ours = folder.glob(f"*-{'[0-9a-f]' * 16}-*.graph")
                for old in sorted(ours, key=lambda f: -f.stat().st_mtime)[_KEPT:]:
                    old.unlink()
            return graph
        progress.check()


def _checksum(graph: bytes) -> bytes:
    return zlib.crc32(graph).to_bytes(4)


def _export(weights: Weights, method: str, progress: Progress) -> bytes:
    """In another process, unless torch is here already.

    Importing it would stall a window, and hold a gigabyte for as long as the program runs.
    """
    if method == "gvcnn":
        assert weights.config.gvcnn
        pretrained_file(weights.config.gvcnn.backbone, progress, weights.config.backbone_sha256)
    progress.stage(f"Preparing {method.upper()} for this machine, once")
    if "torch" in sys.modules:
        return _exported(weights, method)
    with launch(_PROGRAM, {}) as child, ThreadPoolExecutor(1) as reader:
        assert child.stdin and child.stdout
        try:
            child.stdin.write(pickle.dumps((weights.folder, method)))
            child.stdin.flush()
            reply = reader.submit(pickle.load, child.stdout)
            while not wait([reply], 0.05).done:
                progress.check()
            graph, cause = reply.result()
        except (OSError, EOFError, pickle.UnpicklingError):
            graph, cause = None, "Its process ended, perhaps because the memory ran out."
        finally:
            child.kill()
    if graph is None:
        raise WeightsError(f"{method.upper()} could not be prepared. {cause}")
    return graph


def _exported(weights: Weights, method: str) -> bytes:
    from shapesearch_gui.descriptors.inference.export import export, trial_views
    from shapesearch_gui.descriptors.weights.loading import load_network

    if method == "dlan":
        example = [np.zeros((2, *s), np.float32) for s in ((*GRID, len(CHANNELS)), (CONTEXT,))]
    else:
        assert weights.config.gvcnn
        example = [trial_views(weights.config.gvcnn.image)]
    return export(load_network(weights, method), example)


def serve() -> None:
    """The child's program. It answers with a graph, or with the reason why there is none."""
    requests, replies = detach()
    folder, method = pickle.load(requests)
    listen(requests, lambda _: None)
    with replies:
        try:
            pickle.dump((_exported(open_weights(folder), method), ""), replies)
        except Exception as error:  # noqa: BLE001 (the boundary: the parent must hear of it)
            pickle.dump((None, str(error) or type(error).__name__), replies)
