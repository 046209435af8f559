"""The arrays of a glTF file: buffers, views, accessors and their compressions."""

from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
import pybase64

from shapesearch_gui.errors import ReadError
from shapesearch_gui.geometry.readers import limits, refusals, sources
from shapesearch_gui.geometry.readers.gltf.container import Json

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_DRACO = "KHR_draco_mesh_compression"


def item(document: Json, kind: str, index: int) -> Json:
    if index < 0:  # Python would count from the end
        raise IndexError(index)
    return document[kind][index]


def extension(owner: Json, name: str) -> Json | None:
    return (owner.get("extensions") or {}).get(name)


class Arrays:
    """Reads each buffer, view and accessor once, and only when it is asked for."""

    def __init__(self, document: Json, embedded: memoryview, path: Path) -> None:
        self._document, self._embedded, self._path = document, embedded, path
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._accessors: dict[int, np.ndarray] = {}
        self._packed = self._unpacked = 0

    def primitive(self, primitive: Json, names: list[str]) -> dict[str, np.ndarray]:
        """The named attributes, and under "indices" the index list if there is one."""
        attributes, arrays = primitive["attributes"], {}
        if draco := extension(primitive, _DRACO):
            arrays = self._draco(primitive, draco, names)
        elif primitive.get("indices") is not None:
            arrays["indices"] = self.accessor(primitive["indices"]).reshape(-1)
        return arrays | {n: self.accessor(attributes[n]) for n in names if n not in arrays}

    def accessor(self, index: int) -> np.ndarray:
        """(count, components), with normalised integers as fractions."""
        if index not in self._accessors:
            self._accessors[index] = self._read(item(self._document, "accessors", index))
        return self._accessors[index]

    def image(self, image: Json) -> bytes:
        """An image's encoded bytes, from a file, a data URI or a buffer."""
        uri = image.get("uri")
        return bytes(self._buffer(uri) if uri else self._view(image["bufferView"]))

    def _read(self, accessor: Json) -> np.ndarray:
        kind, shape = accessor["componentType"], (accessor["count"], _WIDTHS[accessor["type"]])
        limits.check_counts(vertices=shape[0])
        if "bufferView" in accessor:
            values = self._array(accessor, kind, shape)
        elif "sparse" in accessor:
            self._charge(0, 4 * shape[0] * shape[1])
            values = np.zeros(shape, _TYPES[kind])
        else:
            raise ReadError("The geometry is stored by a glTF extension that is not read.")
        if sparse := accessor.get("sparse"):
            count, where = sparse["count"], sparse["indices"]
            rows = self._array(where, where["componentType"], (count, 1))[:, 0]
            values = values.copy()
            values[rows] = self._array(sparse["values"], kind, (count, shape[1]))
        return _fractions(values, accessor)

    def _array(self, place: Json, kind: int, shape: tuple[int, int]) -> np.ndarray:
        dtype, index = np.dtype(_TYPES[kind]), place["bufferView"]
        stride = item(self._document, "bufferViews", index).get("byteStride")
        stride, offset = stride or shape[1] * dtype.itemsize, place.get("byteOffset", 0)
        view = self._view(index)
        end = offset + (shape[0] - 1) * stride + shape[1] * dtype.itemsize
        if min(offset, shape[0]) < 0 or stride < shape[1] * dtype.itemsize or end > len(view):
            raise refusals.damaged("an array reaches past the end of its data")
        return np.ndarray(shape, dtype, view, offset, (stride, dtype.itemsize))

    def _view(self, index: int) -> memoryview:
        if index not in self._views:
            view = item(self._document, "bufferViews", index)
            packed = extension(view, _MESHOPT[0]) or extension(view, _MESHOPT[1])
            self._views[index] = self._meshopt(packed) if packed else self._slice(view)
        return self._views[index]

    def _slice(self, view: Json) -> memoryview:
        index, start, size = view["buffer"], view.get("byteOffset", 0), view["byteLength"]
        buffer = item(self._document, "buffers", index)
        if index not in self._buffers:
            self._buffers[index] = self._buffer(buffer.get("uri"))
        data = self._buffers[index]
        if min(start, size) < 0 or start + size > max(buffer.get("byteLength", 0), len(data)):
            raise refusals.damaged("an array reaches past the end of its data")
        if start + size > len(data):
            if buffer.get("uri", "data:").startswith("data:"):
                raise refusals.cut_short()
            raise ReadError(f"Its file {unquote(buffer['uri'])} is cut short.")
        return data[start : start + size]

    def _buffer(self, uri: str | None) -> memoryview:
        if not uri:
            return self._embedded
        if uri.startswith("data:"):
            kind, _, content = uri.partition(",")
            if kind.endswith("base64"):
                try:
                    return memoryview(pybase64.b64decode(content, validate=True))
                except ValueError:  # line breaks or missing padding take the slow, lenient path
                    return memoryview(pybase64.b64decode(content + "=="))
            return memoryview(unquote_to_bytes(content))
        file = sources.companion(self._path, uri)
        data = sources.read_bytes(file)
        if data.startswith(b"version https://git-lfs"):
            raise ReadError(f"Its file {file.name} is a Git LFS pointer. Run `git lfs pull`.")
        self._charge(len(data), len(data))
        return memoryview(data)

    def _charge(self, packed: int, unpacked: int) -> None:
        limits.check_bytes(unpacked)
        self._packed, self._unpacked = self._packed + packed, self._unpacked + unpacked
        limits.check_expansion(self._packed, self._unpacked)

    def _meshopt(self, packed: Json) -> memoryview:
        import meshopt

        source, count, stride = bytes(self._slice(packed)), packed["count"], packed["byteStride"]
        mode, treatment = packed["mode"], packed.get("filter", "NONE")
        self._charge(len(source), count * stride)
        try:
            rows = meshopt.decode_gltf_buffer(source, count, stride, mode, treatment)
        except RuntimeError as error:
            raise refusals.damaged("its meshopt data cannot be unpacked") from error
        return rows.reshape(-1).view(np.uint8).data

    def _draco(self, primitive: Json, draco: Json, names: list[str]) -> dict[str, np.ndarray]:
        import DracoPy

        accessors = {
            n: item(self._document, "accessors", primitive["attributes"][n]) for n in names
        }
        limits.check_counts(vertices=max(accessor["count"] for accessor in accessors.values()))
        try:
            mesh = DracoPy.decode(bytes(self._view(draco["bufferView"])))
        except (DracoPy.FileTypeException, RuntimeError) as error:
            raise refusals.damaged("its Draco data cannot be unpacked") from error
        arrays = {"indices": mesh.faces.reshape(-1)} if hasattr(mesh, "faces") else {}
        for name in draco["attributes"].keys() & names:
            values = mesh.get_attribute_by_unique_id(draco["attributes"][name])["data"]
            arrays[name] = _fractions(values, accessors[name])
        return arrays


def _fractions(values: np.ndarray, accessor: Json) -> np.ndarray:
    if accessor.get("normalized") and values.dtype.kind != "f":
        # Draco hands its integers back in a wider type than the accessor's.
        return np.maximum(values / np.iinfo(_TYPES[accessor["componentType"]]).max, -1)
    return values
