"""The cache of exported networks. With it, a CPU embeds without ever importing torch."""

import os
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.dlan.layout import CHANNELS, CONTEXT, GRID
from shapesearch_gui.descriptors.weights import Weights, open_weights, replace_file
from shapesearch_gui.errors import WeightsError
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
    """In another process, unless torch is here already.

    Importing it would stall a window, and hold a gigabyte for as long as the program runs.
    """
    if method == "gvcnn":
        from shapesearch_gui.descriptors.gvcnn.download import pretrained_file

        assert weights.config.gvcnn
        pretrained_file(weights.config.gvcnn.backbone, progress)
    progress.stage(f"Preparing {method.upper()} for this machine, once")
    if "torch" in sys.modules:
        return _exported(weights, method)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "graph")
        command = [sys.executable, "-P", "-m", __name__, str(weights.folder), method, str(file)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"}
        with file.with_name("log").open("w+", encoding="utf-8", errors="replace") as log:
            child = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            try:
                while child.poll() is None:
                    time.sleep(0.05)
                    progress.check()
            finally:
                child.kill()
                child.wait()
            if child.returncode:
                log.seek(0)
                cause = log.read().strip().rpartition("\n")[2] or f"Exit code {child.returncode}."
                raise WeightsError(f"{method.upper()} could not be prepared. {cause}")
        return file.read_bytes()


def _exported(weights: Weights, method: str) -> bytes:
    from shapesearch_gui.descriptors.export import export
    from shapesearch_gui.descriptors.networks import load_network

    if method == "dlan":
        example = [
            np.zeros((1, 2, *shape), np.float32) for shape in ((*GRID, len(CHANNELS)), (CONTEXT,))
        ]
    else:
        assert weights.config.gvcnn
        example = [np.zeros((1, 2, *[weights.config.gvcnn.image] * 2), np.uint8)]
    return export(load_network(weights, method), example)


if __name__ == "__main__":
    try:
        Path(sys.argv[3]).write_bytes(_exported(open_weights(Path(sys.argv[1])), sys.argv[2]))
    except WeightsError as error:
        sys.exit(str(error))
