"""Finds a backbone's pretrained weights: in the user's folder, in the cache, or on Hugging Face."""

import io
import os
from pathlib import Path
from typing import Any

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from safetensors import SafetensorError, safe_open
from tqdm import tqdm

from shapesearch_gui.errors import BackboneUnavailable, Cancelled
from shapesearch_gui.progress import Progress

FOLDER_VARIABLE = "SHAPESEARCH_BACKBONES"
_FILE = "model.safetensors"


def pretrained_file(name: str, progress: Progress) -> Path:
    """The weights of timm's model `name`. A damaged copy in the cache is fetched again."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        own = Path(folder, name, _FILE)
        if own.is_file():
            return _whole(own)
    cached = try_to_load_from_cache(f"timm/{name}", _FILE)
    if isinstance(cached, str):
        try:
            return _whole(Path(cached))
        except BackboneUnavailable:
            progress.say("The downloaded backbone is damaged; fetching it again.")
    return _whole(_download(name, progress, again=isinstance(cached, str)))


def _whole(path: Path) -> Path:
    try:
        with safe_open(path, "numpy"):
            return path
    except (SafetensorError, OSError) as error:
        raise BackboneUnavailable(f"The backbone file {path} is damaged ({error}).") from error


def _download(name: str, progress: Progress, again: bool) -> Path:
    class Bar(tqdm):
        """Passes the hub client's byte counts on, in megabytes, and lets Cancel stop it."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})
            progress.stage("Downloading the backbone (MB)", int(self.total or 0) >> 20 or None)

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            # The client may keep two bars, for bytes received and for bytes written.
            progress.advance(max((int(self.n) >> 20) - progress.done, 0))

    try:
        # With no network this fails at once, whereas the download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(f"timm/{name}", _FILE))
        return Path(hf_hub_download(f"timm/{name}", _FILE, force_download=again, tqdm_class=Bar))
    except Cancelled:
        raise
    except Exception as error:  # the client lets its HTTP library's own errors through
        raise BackboneUnavailable(
            f"GVCNN's backbone could not be fetched from huggingface.co/timm/{name}. Connect to "
            f"the network, or put its {_FILE} in FOLDER/{name}/ and set {FOLDER_VARIABLE}=FOLDER."
        ) from error
