"""Formats that are a ZIP of several files: 3MF, FreeCAD documents and USDZ."""

import io

from shapesearch_gui.geometry.readers import limits, markup
from shapesearch_gui.geometry.readers.archives.zip import Zip


class Package(Zip):
    """A ZIP in memory. All that is read from it counts together against the expansion limit."""

    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))
        self._packed, self._unpacked = len(data), 0

    def read(self, name: str) -> bytes:
        self._unpacked += self.files[name].size
        limits.check_expansion(self._packed, self._unpacked)
        return super().read(name)

    def document(self, name: str, bulky: tuple[str, ...] = ()) -> markup.Document:
        return markup.Document(self.read(name), bulky)
