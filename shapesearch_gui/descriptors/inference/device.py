"""Which processor runs the networks."""

import ctypes
import os
import platform
from contextlib import AbstractContextManager, nullcontext

from shapesearch_gui.errors import ShapeSearchError

DEVICES = ("auto", "cpu", "cuda", "mps")


def choose_device(wanted: str = "auto") -> str:
    """ "cpu", "cuda" or "mps". Where no GPU can be, torch is not imported to ask."""
    if wanted not in DEVICES:
        raise ShapeSearchError(f"The device must be one of {', '.join(DEVICES)}, not {wanted!r}.")
    present = ["cpu"] if wanted == "cpu" else available_devices()
    if wanted not in ("auto", *present):
        raise ShapeSearchError(f"torch finds no {wanted} device here. Use the device auto or cpu.")
    return present[0] if wanted == "auto" else wanted


def available_devices() -> list[str]:
    """The fastest comes first."""
    if not _may_have_gpu():
        return ["cpu"]
    import torch

    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*(name for name, there in found.items() if there), "cpu"]


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mixed_precision(device: str) -> AbstractContextManager[object]:
    """Half precision for the matrix products on a GPU."""
    import torch

    return nullcontext() if device == "cpu" else torch.autocast(device, torch.float16)


def out_of_memory(error: RuntimeError) -> bool:
    """CUDA has an exception class for this, but MPS and cuBLAS only say so."""
    return "out of memory" in str(error) or "ALLOC_FAILED" in str(error)


def _may_have_gpu() -> bool:
    if platform.system() == "Darwin":
        return platform.machine() == "arm64"
    for driver in ("libcuda.so.1", "nvcuda.dll", "libamdhip64.so"):
        try:
            ctypes.CDLL(driver)
        except OSError:
            continue
        return True
    return False
