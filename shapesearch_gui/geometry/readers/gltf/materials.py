"""The base colours of a glTF's primitives: factors, vertex colours and textures."""

import numpy as np

from shapesearch_gui.geometry.colours import Colours, Texture
from shapesearch_gui.geometry.readers import colouring
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.gltf.container import Json
from shapesearch_gui.geometry.readers.gltf.data import Arrays, extension, item

_IMAGE_EXTENSIONS = ("EXT_texture_webp", "EXT_texture_avif")


class GltfMaterials:
    def __init__(self, document: Json, arrays: Arrays) -> None:
        self._document, self._arrays = document, arrays
        self._textures: dict[tuple[int, bool], Texture | None] = {}

    def colours(self, primitive: Json, corners: np.ndarray) -> Colours | None:
        """`corners` holds vertex indices: (m, 3) for triangles, or (n, 1) for points."""
        with colouring.if_valid():
            return self._colours(primitive, corners)
        return None

    def _colours(self, primitive: Json, corners: np.ndarray) -> Colours | None:
        attributes, index = primitive["attributes"], primitive.get("material")
        if index is None and "COLOR_0" not in attributes:
            return None
        material = {} if index is None else item(self._document, "materials", index)
        if old := extension(material, "KHR_materials_pbrSpecularGlossiness"):
            factor, image = old.get("diffuseFactor"), old.get("diffuseTexture") or {}
        else:
            base = material.get("pbrMetallicRoughness") or {}
            factor, image = base.get("baseColorFactor"), base.get("baseColorTexture") or {}
        channels = 4 if material.get("alphaMode") == "BLEND" else 3
        factor = np.array(factor or (1, 1, 1, 1), float)[:channels]
        mapping = extension(image, "KHR_texture_transform") or {}
        uv_name = f"TEXCOORD_{mapping.get('texCoord', image.get('texCoord', 0))}"
        opaque = material.get("alphaMode", "OPAQUE") == "OPAQUE"
        texture = self._texture(image["index"], opaque) if image and corners.shape[1] == 3 else None
        names = [name for name in ("COLOR_0", texture and uv_name) if name and name in attributes]
        arrays = self._arrays.primitive(primitive, names) if names else {}
        own = uv = None
        if (given := arrays.get("COLOR_0")) is not None:
            width = min(channels, given.shape[1])
            own = colouring.to_bytes(given[:, :width] * factor[:width], linear=True)[corners]
        if uv_name in arrays:
            uv = _mapped(arrays[uv_name], mapping)[corners]
        plain = Material(colouring.rgba(factor, linear=True), texture)
        if corners.shape[1] == 1 and own is None:
            return colouring.filled(None, len(corners), 1, colouring.rgba(factor, linear=True))
        return colouring.paint(len(corners), [plain], 0, own, uv)

    def _texture(self, index: int, opaque: bool) -> Texture | None:
        texture = item(self._document, "textures", index)
        owners = (texture, *(extension(texture, name) or {} for name in _IMAGE_EXTENSIONS))
        source = next((owner["source"] for owner in owners if "source" in owner), None)
        if source is None:
            return None
        if (source, opaque) not in self._textures:
            self._textures[source, opaque] = None
            with colouring.if_valid():
                image = item(self._document, "images", source)
                self._textures[source, opaque] = Texture(self._arrays.image(image), opaque)
        return self._textures[source, opaque]


def _mapped(uv: np.ndarray, mapping: Json) -> np.ndarray:
    """Apply KHR_texture_transform, and count v from the image's bottom instead of its top."""
    cos, sin = np.cos(mapping.get("rotation", 0)), np.sin(mapping.get("rotation", 0))
    uv = (uv * mapping.get("scale", 1)) @ [[cos, -sin], [sin, cos]] + mapping.get("offset", 0)
    return uv * (1, -1) + (0, 1)
