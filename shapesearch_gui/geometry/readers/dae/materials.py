"""The diffuse colours and textures of COLLADA materials."""

from pathlib import Path
from xml.etree.ElementTree import Element

from shapesearch_gui.geometry.colours import Texture
from shapesearch_gui.geometry.readers import colouring, tokens
from shapesearch_gui.geometry.readers.colouring import Material
from shapesearch_gui.geometry.readers.dae.arrays import DaeLibrary


class DaeMaterials:
    def __init__(self, library: DaeLibrary, path: Path) -> None:
        self._library, self._images = library, colouring.Images(path)

    def find(self, url: str) -> Material:
        material = self._library.find(url, "material")
        link = None if material is None else material.find("instance_effect")
        effect = None if link is None else self._library.find(link.get("url", ""), "effect")
        if effect is None:
            return Material()
        for channel in (*effect.iter("diffuse"), *effect.iterfind(".//constant/emission")):
            if (image := channel.find("texture")) is not None:
                return Material(None, self._texture(effect, image.get("texture", "")))
            if colour := channel.findtext("color"):
                return Material(colouring.rgba(tokens.numbers(colour)[:3]))
        return Material()

    def _texture(self, effect: Element, name: str) -> Texture | None:
        """A texture names a sampler, that a surface and that an image. Exporters skip steps."""
        parameters = {parameter.get("sid"): parameter for parameter in effect.iter("newparam")}
        for _ in range(2):
            if (found := parameters.get(name)) is not None:
                instance = found.find("*/instance_image")
                name = found.findtext("*/source") or found.findtext("*/init_from") or name
                name = name.strip() if instance is None else instance.get("url", "")
        if (image := self._library.find(name, "image")) is None:
            return None
        file = image.findtext("init_from/ref") or image.findtext("init_from") or ""
        return self._images.texture(file.strip())
