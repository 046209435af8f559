"""The user's preferences and layout, in a file in the data folder."""

from typing import Any, Generic, TypeVar, cast

from PySide6.QtCore import QByteArray, QSettings

from shapesearch_gui.descriptors.registry import COMBINED, methods
from shapesearch_gui.locations import data_folder

T = TypeVar("T")
VERSION = 1
THEMES = {"system": "Same as the system", "light": "Light", "dark": "Dark"}
DEVICES = {"auto": "The fastest", "cpu": "CPU", "cuda": "NVIDIA GPU (CUDA)", "mps": "Apple GPU"}
SORTS = {
    "name": "Name",
    "date": "Date",
    "size": "File size",
    "faces": "Faces",
    "longest": "Longest side",
    "middle": "Middle side",
    "shortest": "Shortest side",
    "volume": "Volume",
    "area": "Area",
    "similarity": "Similarity",
}


class _Stored(Generic[T]):
    """An attribute that lives in the file. A value that is not allowed reads as the default."""

    def __init__(self, default: T, allowed: Any = None) -> None:
        self._default, self._allowed = default, allowed

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name

    def __get__(self, settings: "Settings", owner: type) -> T:
        value = cast(T, settings.file.value(self._key, self._default, type(self._default)))
        return value if self._allowed is None or value in self._allowed else self._default

    def __set__(self, settings: "Settings", value: T) -> None:
        settings.file.setValue("version", VERSION)
        settings.file.setValue(self._key, value)


class Settings:
    """The window's settings, each an attribute that is read from and written to the file."""

    theme = _Stored("system", THEMES)
    device = _Stored("auto", DEVICES)
    watch = _Stored(True)
    method = _Stored(COMBINED, methods())
    sort = _Stored("name", SORTS)
    descending = _Stored(False)
    true_size = _Stored(False)  # size counts for every hit
    table = _Stored(False)  # in place of tiles
    fold_copies = _Stored(True)
    fold_sizes = _Stored(False)  # which folds copies too
    clay = _Stored(False)  # models are shown without their own colours
    true_scale = _Stored(False)  # the two 3D views share one scale
    tile_side = _Stored(144)
    library = _Stored("")  # the one last opened
    libraries = _Stored[list[str]]([])  # those opened from folders of the user's choice
    programs = _Stored[list[str]]([])  # for Open with
    expanded = _Stored[list[str]]([])  # folders open in the sidebar
    open_sections = _Stored[list[str]]([])  # such as "collections", in the sidebar
    last_folder = _Stored("")  # where file dialogs start
    geometry = _Stored(QByteArray())
    panes = _Stored(QByteArray())
    viewer = _Stored(QByteArray())

    def __init__(self) -> None:
        self.file = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)
