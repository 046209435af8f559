"""Choose the processor that runs the networks. A GPU is used only after it has passed a trial."""

import ctypes
import os
import platform
import threading
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

from shapesearch_gui.errors import ShapeSearchError
from shapesearch_gui.progress import Progress

if TYPE_CHECKING:
    from torch import Tensor

DEVICES = ("auto", "cpu", "cuda", "mps")
# What torch raises when a device fails. A build without CUDA asserts, and MPS has type errors.
DEVICE_ERRORS = (RuntimeError, AssertionError, TypeError)
_NVIDIA_DRIVERS = ("libcuda.so.1", "nvcuda.dll")
_TRIAL_ERROR = 0.02  # of the result's size; half precision gives about a tenth of this
_MPS = threading.RLock()


def choose_device(wanted: str = "auto", progress: Progress | None = None) -> str:
    """Return "cpu", "cuda" or "mps". `progress` hears why "auto" passed over a GPU."""
    if wanted not in DEVICES:
        raise ShapeSearchError(f"The device must be one of {', '.join(DEVICES)}, not {wanted!r}.")
    if wanted == "cpu":
        return wanted
    if wanted != "auto" and wanted not in _reported():
        advice = unused_card() or "Use the device auto or cpu."
        raise ShapeSearchError(f"torch finds no {wanted} device here. {advice}")
    for device in _reported() if wanted == "auto" else [wanted]:
        if not (fault := trial_fault(device)):
            return device
        if wanted != "auto":
            raise ShapeSearchError(f"The GPU cannot be used: {fault} Use the device cpu.")
        if progress:
            progress.say(f"The GPU cannot be used: {fault} Going on on the CPU.")
    return "cpu"


def available_devices() -> list[str]:
    """The devices that work, the fastest first."""
    return [*(device for device in _reported() if not trial_fault(device)), "cpu"]


@cache
def trial_fault(device: str) -> str | None:
    """Why a few layers of the kinds that we use do not give the CPU's result there, if so."""
    try:
        with exclusive(device):
            wanted, found = _trial("cpu"), _trial(device)
    except DEVICE_ERRORS as error:
        return reason(error)
    agrees = (found - wanted).norm() <= _TRIAL_ERROR * wanted.norm()
    return None if agrees else "its results differ from the CPU's."


def unused_card() -> str | None:
    """What to do about an NVIDIA card that this build of torch cannot use, if there is one."""
    if not any(map(_has_library, _NVIDIA_DRIVERS)):
        return None
    import torch

    if torch.version.cuda:
        return None
    return (
        "This computer has an NVIDIA card, but its torch was built without CUDA. To use the card, "
        "install torch and torchvision for CUDA, as pytorch.org/get-started/locally shows."
    )


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def exclusive(device: str) -> AbstractContextManager[object]:
    """Hold this while using a device. Two threads on MPS abort the process (pytorch#197805)."""
    return _MPS if device == "mps" else nullcontext()


def mixed_precision(device: str) -> AbstractContextManager[object]:
    """Half precision for the matrix products under CUDA. MPS cannot scale losses reliably."""
    import torch

    return torch.autocast(device, torch.float16) if device == "cuda" else nullcontext()


def out_of_memory(error: BaseException) -> bool:
    """CUDA has an exception class for this, but MPS and cuBLAS only say so."""
    return "out of memory" in str(error) or "ALLOC_FAILED" in str(error)


def reason(error: BaseException) -> str:
    """A device's error as one sentence. torch adds lines of advice on debugging."""
    if out_of_memory(error):
        return "it ran out of memory."
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".") + "."


def _trial(device: str) -> "Tensor":
    import torch
    from torch.nn import functional

    random = torch.Generator().manual_seed(0)
    shapes = (2, 4, 6, 6, 6), (32, 4, 3, 3, 3), (32, 32)
    grids, filters, matrix = (torch.randn(s, generator=random).to(device) for s in shapes)
    with torch.inference_mode(), mixed_precision(device):
        tokens = functional.layer_norm(functional.conv3d(grids, filters).flatten(2).mT, (32,))
        attended = functional.scaled_dot_product_attention(tokens, tokens, tokens)
        return functional.gelu(attended @ matrix).float().cpu()


def _reported() -> list[str]:
    """The GPUs that torch says it has. Where none can be, torch is not imported to ask."""
    if not _may_have_gpu():
        return []
    import torch

    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [name for name, there in found.items() if there]


def _may_have_gpu() -> bool:
    if platform.system() == "Darwin":
        return platform.machine() == "arm64"
    return any(map(_has_library, (*_NVIDIA_DRIVERS, "libamdhip64.so")))


def _has_library(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
