"""Finds a pretrained network's file: in the user's folder, in the cache, or on Hugging Face.

The bytes come over plain HTTP, through the hub client's session and into its cache.
`hf_hub_download` will not do: over Xet it cannot be cancelled (huggingface_hub#4632), and it
begins an interrupted download again.
"""

import errno
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from shapesearch_gui.descriptors.downloads.causes import explain
from shapesearch_gui.errors import Cancelled, DescriptorUnavailable
from shapesearch_gui.progress import Progress

FOLDER_VARIABLE = "SHAPESEARCH_BACKBONES"
_POLL = 0.05  # seconds between looks at Cancel


@dataclass(frozen=True)
class HubFile:
    title: str  # for messages, such as "GVCNN's backbone"
    repository: str  # "owner/model"
    name: str = "model.safetensors"
    revision: str = "main"
    sha256: str = ""  # without one, any whole file is accepted
    size: int = 0  # bytes, for telling the user beforehand

    @property
    def model(self) -> str:
        return self.repository.rpartition("/")[2]


def places(file: HubFile) -> Iterator[Path]:
    """The files on this machine that may be it: in the user's folder, and then in the cache."""
    from huggingface_hub import try_to_load_from_cache

    if (own := _own_place(file)) and own.is_file():
        yield own
    for revision in dict.fromkeys((file.revision, "main")):
        cached = try_to_load_from_cache(file.repository, file.name, revision=revision)
        if isinstance(cached, str):
            yield Path(cached)


def find(file: HubFile) -> Path | None:
    """The file, if it is on this machine with the right bytes."""
    for place in places(file):
        if _is_right(file, place):
            return place
        if place == _own_place(file):
            raise DescriptorUnavailable(
                f"{place} is damaged, or is another version than these weights need. Get it again "
                f"from huggingface.co/{file.repository}/tree/{file.revision}."
            )
    return None


def _own_place(file: HubFile) -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    return Path(folder, file.model, file.name) if folder else None


def fetch(file: HubFile, progress: Progress) -> Path:
    """The file, downloaded if need be. A cancelled or broken download resumes the next time."""
    if found := find(file):
        return found
    transfer, result = _Transfer(file), Future[Path]()

    def run() -> None:
        try:
            result.set_result(transfer.run())
        except Exception as error:  # noqa: BLE001 (the hub's client lets its HTTP library's through)
            result.set_exception(error)

    # In a thread, so that Cancel does not wait for a server that has gone silent.
    threading.Thread(target=run, name="download", daemon=True).start()
    try:
        begun = finished = False
        while not finished:
            finished = bool(wait([result], _POLL).done)
            progress.check()
            if transfer.size and not begun:
                progress.stage(f"Downloading {file.title} (MB)", transfer.size >> 20 or None)
                begun = True
            if begun and transfer.received >> 20 > progress.done:
                progress.advance((transfer.received >> 20) - progress.done)
    finally:
        transfer.stop.set()
    if error := result.exception():
        raise DescriptorUnavailable(
            f"{file.title} could not be fetched from huggingface.co/{file.repository}. "
            f"{explain(error)} Or put its {file.name} in FOLDER/{file.model}/ and set "
            f"{FOLDER_VARIABLE}=FOLDER."
        ) from error
    return result.result()


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _is_right(file: HubFile, path: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    try:
        if file.sha256:
            return sha256(path) == file.sha256
        if not file.name.endswith(".safetensors"):
            return path.is_file()
        with safe_open(path, "numpy"):
            return True
    except (SafetensorError, OSError):
        return False


class _Transfer:
    """One download. Another thread reads `size` and `received`, in bytes, and may set `stop`."""

    def __init__(self, file: HubFile) -> None:
        self._file, self.size, self.received, self.stop = file, 0, 0, threading.Event()

    def run(self) -> Path:
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

        file = self._file
        about = get_hf_file_metadata(hf_hub_url(file.repository, file.name, revision=file.revision))
        commit, size = about.commit_hash or "", about.size
        if not size or not re.fullmatch("[0-9a-f]{40}", commit):
            raise ValueError("Something else answered in its place, such as a login page.")
        folder = Path(constants.HF_HUB_CACHE, "models--" + file.repository.replace("/", "--"))
        target = folder / "snapshots" / commit / file.name
        part = folder / "blobs" / f"{commit}-{file.name}.incomplete"
        part.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "download.lock", timeout=_POLL)
        while not lock.is_locked:  # another process may be downloading the same file
            self._check()
            with suppress(Timeout):
                lock.acquire()
        try:
            if not _is_right(file, target):
                self._complete(hf_hub_url(file.repository, file.name, revision=commit), part, size)
                target.parent.mkdir(parents=True, exist_ok=True)
                part.replace(target)
            if file.revision != commit:
                (folder / "refs").mkdir(exist_ok=True)
                (folder / "refs" / file.revision).write_text(commit)
        finally:
            lock.release()
        return target

    def _complete(self, url: str, part: Path, size: int) -> None:
        """Append to `part` until it is the whole file. A connection that gave bytes is retried."""
        self.received = resumed = part.stat().st_size if part.exists() else 0
        if shutil.disk_usage(part.parent).free < size - resumed:
            raise OSError(errno.ENOSPC, "No space left on device")
        self.size = size
        while (before := self.received) < size:
            self._check()
            try:
                self._append(url, part)
            except Exception as error:
                if self.received <= before or isinstance(error, OSError | Cancelled):
                    raise
            if self.received <= before:
                break
        if not _is_right(self._file, part):
            part.unlink()
            if not resumed:
                raise ValueError("The file that arrived is damaged, or is another version.")
            self._complete(url, part, size)  # the fault may lie in what an earlier try left

    def _append(self, url: str, part: Path) -> None:
        from huggingface_hub import constants, get_session
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

        headers = build_hf_headers() | {"Accept-Encoding": "identity"}
        if self.received:
            headers["Range"] = f"bytes={self.received}-"
        timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
        with get_session().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=timeout
        ) as response:
            hf_raise_for_status(response)
            with part.open("ab" if response.status_code == 206 else "wb") as stream:
                for chunk in response.iter_bytes():
                    self._check()
                    stream.write(chunk)
                    self.received = stream.tell()

    def _check(self) -> None:
        if self.stop.is_set():
            raise Cancelled("Cancelled.")
