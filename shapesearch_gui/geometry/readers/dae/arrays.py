"""Look up a COLLADA document's elements by id, and read the numbers of its sources."""

from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.geometry.readers import markup, tokens


class DaeLibrary:
    """Exporters reuse an id for a node and its geometry, so each tag has its own ids."""

    def __init__(self, data: bytes) -> None:
        self._document = markup.Document(data, ("float_array", "p", "vcount", "v"))
        self.root = self._document.root
        self._named: dict[str, dict[str | None, Element]] = {}

    def ids(self, tag: str) -> dict[str | None, Element]:
        if tag not in self._named:
            self._named[tag] = {}
            for element in self.root.iter(tag):
                self._named[tag].setdefault(element.get("id"), element)
        return self._named[tag]

    def find(self, url: str, *tags: str) -> Element | None:
        for name in (url.removeprefix("#"), unquote(url).removeprefix("#")):
            for tag in tags:
                if name in self.ids(tag):
                    return self.ids(tag)[name]
        return None

    def numbers(self, element: Element | None) -> np.ndarray:
        return tokens.numbers(b"" if element is None else self._document.content(element))

    def source(self, owner: Element, link: Element) -> Element:
        """The source that an input names. That of its own mesh or controller comes first."""
        url = link.attrib["source"]
        own = (s for s in owner.findall("source") if s.get("id") == url.removeprefix("#"))
        if (found := next(own, None)) is None and (found := self.find(url, "source")) is None:
            raise KeyError(url)
        return found

    def table(self, source: Element, width: int) -> np.ndarray:
        """(rows, width): a source's values as its accessor lays them out."""
        accessor = source.find("technique_common/accessor")
        accessor = Element("accessor") if accessor is None else accessor
        arrays = [*source.findall("float_array"), *source.findall("int_array")]
        shared = None if arrays else self.find(accessor.get("source", ""), "float_array")
        values = self.numbers(arrays[0] if arrays else shared)[int(accessor.get("offset", 0)) :]
        stride = max(int(accessor.get("stride", width)), width)
        # A parameter without a name is skipped, unless too few have one.
        named = [n for n, param in enumerate(accessor.findall("param")) if param.get("name")]
        columns = named[:width] if len(named) >= width else list(range(width))
        rows = (len(values) - columns[-1] - 1) // stride + 1  # the last need not fill its stride
        if stride == width and columns[-1] < width:
            return values[: rows * width].reshape(-1, width)
        return values[np.arange(rows)[:, None] * stride + columns]


def inputs(owner: Element | None) -> dict[str | None, Element]:
    """An element's first input of each semantic."""
    links = [] if owner is None else owner.findall("input")
    return {link.get("semantic"): link for link in reversed(links)}


def names(source: Element) -> list[str]:
    return (source.findtext("Name_array") or source.findtext("IDREF_array") or "").split()
