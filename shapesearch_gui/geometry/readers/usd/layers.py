"""Load a USD file and the layers that it refers to into memory.

USD would open any path that a file names. So each layer is read by us, within the rules for
references, and its references are rewritten to the layers in memory.
"""

import posixpath
import struct
from collections.abc import Callable
from functools import partial

from pxr import Sdf, Tf, UsdUtils

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, refusals, temporary
from shapesearch_gui.geometry.readers.archives.packages import Package
from shapesearch_gui.geometry.readers.encoding import narrow

Read = Callable[[str], bytes]  # gives the file that a reference names, from the model's folder
_MATERIALS = (".mtlx", ".mdl")  # layers that the shape does not need
_DEEPEST = 100  # layers that each refer to the next


class Layers:
    def __init__(self, data: bytes, name: str, read: Read) -> None:
        self._layers: dict[tuple[Read, str], Sdf.Layer] = {}  # which also keeps them alive
        self._bytes = 0
        self.missing: dict[str, ReadError] = {}  # by the identifier put in a layer's place
        self.assets: dict[str, Callable[[], bytes]] = {}  # likewise, for images
        self.images: list[tuple[Read, str]] = []  # where each of those is to be read from
        self.root = self._load(data, name, read, 0)

    def _load(self, data: bytes, name: str, read: Read, depth: int) -> Sdf.Layer:
        if depth > _DEEPEST:
            raise limits.too_deep()
        self._bytes += len(data)
        limits.check_bytes(self._bytes)
        if data.startswith(b"PK"):
            first, inside = _unzip(data)
            layer = self._layers[read, name] = self._load(inside(first), first, inside, depth + 1)
            return layer
        layer = self._layers[read, name] = _parse(data)
        composed = set(layer.GetCompositionAssetDependencies())

        def rewritten(reference: str) -> str:
            target = posixpath.join(posixpath.dirname(name), reference.replace("\\", "/"))
            target = posixpath.normpath(target)
            if not reference or reference.lower().endswith(_MATERIALS):
                return ""
            if reference not in composed:
                self.assets[key := f"anon:asset:{len(self.assets)}"] = partial(read, target)
                self.images.append((read, target))
                return key
            try:
                if (read, target) not in self._layers:
                    self._load(read(target), target, read, depth + 1)
                return self._layers[read, target].identifier
            except ReadError as error:  # which matters only if the scene uses that layer
                self.missing[key := f"anon:missing:{len(self.missing)}.usda"] = error
                return key

        UsdUtils.ModifyAssetPaths(layer, rewritten)
        return layer


def _unzip(data: bytes) -> tuple[str, Read]:
    """The name of a USDZ's first layer, and a way to read its files."""
    package = Package(data)

    def read(reference: str) -> bytes:
        if not (name := package.find(reference) or package.find(posixpath.basename(reference))):
            raise refusals.damaged(f"its part {reference} is missing")
        return package.read(name)

    for name in package.files:
        if name.lower().endswith((".usd", ".usda", ".usdc")):
            return name, read
    raise refusals.not_a("USDZ")


def _parse(data: bytes) -> Sdf.Layer:
    if is_binary := data.startswith(b"PXR-USDC"):
        start = int.from_bytes(data[16:24], "little")  # of the table of contents, which comes last
        if (
            len(data) < start + 8
            or len(data) < start + 8 + 32 * struct.unpack_from("<Q", data, start)[0]
        ):
            raise refusals.cut_short()
    elif not (data := b"\n".join(narrow(data).lstrip().splitlines())).startswith(b"#usda"):
        raise refusals.not_a("USD")
    layer = Sdf.Layer.CreateAnonymous(".usda")
    try:
        with temporary.copy(data, ".usdc" if is_binary else ".usda") as file:
            if not (stored := Sdf.Layer.OpenAsAnonymous(file)):
                raise refusals.damaged("its USD data is not valid")
            layer.TransferContent(stored)
            del stored  # which maps the file
    except (Tf.ErrorException, UnicodeError) as error:
        if not is_binary and data.count(b"{") > data.count(b"}"):
            raise refusals.cut_short() from error
        raise refusals.damaged("its USD data is not valid") from error
    return layer
