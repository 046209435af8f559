"""Real training runs that meet a mishap at a known moment. They run in the wizard's child."""

import errno
import time
from unittest.mock import patch

from shapesearch_gui.training.request import run_request


def lingering(stage, epoch, request, out, progress, on_epoch):
    """Waits after that epoch until it is stopped or killed."""

    def heard(record):
        on_epoch(record)
        while (record.stage, record.epoch) == (stage, epoch) and not progress.cancelled:
            time.sleep(0.02)

    run_request(request, out, progress, heard)


def without_room(where, checkpoints, request, out, progress, on_epoch):
    """The "disk" or the "gpu" is full after so many more checkpoints."""
    from shapesearch_gui.training.checkpoints import Checkpoint

    write, written = Checkpoint.write, []

    def failing(checkpoint, file):
        if len(written) < checkpoints:
            return written.append(write(checkpoint, file))
        if where == "disk":
            raise OSError(errno.ENOSPC, "No space left on device", str(file))
        raise RuntimeError("CUDA out of memory. Tried to allocate 20.00 MiB")

    with patch.object(Checkpoint, "write", failing):
        run_request(request, out, progress, on_epoch)


def deaf(progress):
    progress.stage("Never looking up")
    time.sleep(600)
