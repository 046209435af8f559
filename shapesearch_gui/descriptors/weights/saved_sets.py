"""The user's saved sets of weights: save, rename, export, import and delete."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from shapesearch_gui.descriptors.config import METHODS
from shapesearch_gui.descriptors.weights.sets import (
    CONFIG_FILE,
    PROBE_FILE,
    TENSOR_FILES,
    Weights,
    open_weights,
    read_config,
    remove_files,
    saved_folder,
    tensor_file,
)
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.locations import bundled
from shapesearch_gui.writing import FileKind, replacing

LARGEST_FILE = 2 << 30  # bytes; the paper recipe's largest file is under 100 MB
_FILES = (CONFIG_FILE, *TENSOR_FILES)


def save_weights(source: str | Path, name: str) -> Weights:
    """Copy a set, from its folder or from an exported file, to the shelf under `name`."""
    target = _free_place(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        staged = Path(scratch, name)
        staged.mkdir()
        try:
            if Path(source).is_file():
                _unpack(Path(source), staged)
                open_weights(staged)
            else:
                for file in _files(open_weights(source)):
                    shutil.copyfile(file, staged / file.name)
        except (WeightsError, OSError) as error:
            cause = str(error).replace(str(staged), str(source))
            raise WeightsError(f"{Path(source).name} was not saved. {cause}") from error
        staged.rename(target)
    return open_weights(target)


def export_weights(weights: Weights, file: Path) -> None:
    """One ZIP file, which `save_weights` takes. It replaces nothing but an earlier export."""
    kind = FileKind("an export of weights", lambda _: _is_export(file))
    with (
        replacing(file, kind) as draft,
        zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive,
    ):
        for part in _files(weights):
            archive.write(part, part.name)


def rename_weights(name: str, new_name: str) -> Weights:
    return open_weights(_saved(name).rename(_free_place(new_name)))


def delete_weights(name: str) -> None:
    """Delete the set's own files. Of a link to a set elsewhere, only the link goes."""
    folder = _saved(name)
    folder.unlink() if folder.is_symlink() else remove_files(folder)


def _files(weights: Weights) -> list[Path]:
    probe = [weights.folder / PROBE_FILE] if weights.probe else []
    return [weights.folder / CONFIG_FILE, *probe, *map(weights.file, weights.config.methods)]


def _is_export(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            names = set(archive.namelist())
    except (zipfile.BadZipFile, OSError, NotImplementedError, ValueError):
        return False
    return {CONFIG_FILE} < names <= set(_FILES)


def _unpack(file: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            parts = [part for part in archive.infolist() if part.filename in _FILES]
            if CONFIG_FILE not in archive.namelist():
                raise WeightsError(f"It holds no {CONFIG_FILE}, so it is no export of weights.")
            if any(part.file_size > LARGEST_FILE for part in parts):
                raise WeightsError(f"It holds a file of more than {LARGEST_FILE >> 30} GB.")
            archive.extractall(folder, parts)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise WeightsError(f"It is damaged, or is no export of weights ({error}).") from error


def _place(name: str) -> Path:
    if not re.fullmatch(r"\w([\w .,()+-]{0,78}[\w)])?", name):
        raise WeightsError(
            f"{name!r} cannot name weights. Use up to 80 letters, digits, spaces and .,()+-_"
        )
    return saved_folder() / name


def _free_place(name: str) -> Path:
    if _is_set(_place(name)) or (bundled("models_weights") / name).exists():
        raise WeightsError(f"There are already weights called {name}. Choose another name.")
    if os.path.lexists(_place(name)):
        raise WeightsError(f"{_place(name)} exists, and holds no weights. Choose another name.")
    return _place(name)


def _is_set(folder: Path) -> bool:
    """Whether the folder holds our weights, even damaged ones, and not another program's."""
    try:
        return bool(read_config(folder / CONFIG_FILE))
    except WeightsError:
        return any(tensor_file(folder, method).is_file() for method in METHODS)


def _saved(name: str) -> Path:
    if not _is_set(_place(name)):
        raise WeightsError(f"You have saved no weights called {name}. Bundled sets cannot change.")
    return _place(name)
