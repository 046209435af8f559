"""What slicers add to a 3MF: helper volumes, names, plates and filament colours."""

import json
import re
from xml.etree.ElementTree import Element

import numpy as np

from shapesearch_gui.geometry.readers import colouring
from shapesearch_gui.geometry.readers.archives.packages import Package
from shapesearch_gui.geometry.readers.colouring import Rgba

_BAMBU, _PRUSA = "Metadata/model_settings.config", "Metadata/Slic3r_PE_model.config"
_BAMBU_PRINT, _PRUSA_PRINT = "Metadata/project_settings.config", "Metadata/Slic3r_PE.config"
_CURA_HELPERS = {f"cura:{kind}_mesh" for kind in ("infill", "cutting", "anti_overhang", "support")}
_PRUSA_COLOURS = re.compile(r"(?m)^; (?:extruder|filament)_colour = (.*)")


def is_helper(source: Element) -> bool:
    """Whether an object is a support, or a modifier of Bambu Studio (of type "other") or Cura."""
    if source.get("type") in ("support", "solidsupport", "other"):
        return True
    settings = (entry for entry in source.iter("metadata") if entry.get("name") in _CURA_HELPERS)
    return any((entry.text or "").strip().lower() == "true" for entry in settings)


class Project:
    """The settings of Bambu Studio, OrcaSlicer or PrusaSlicer for the objects of the root model."""

    def __init__(self, package: Package, detailed: bool) -> None:
        bambu, prusa = (
            package.document(found).root if (found := package.find(name)) else Element("config")
            for name in (_BAMBU, _PRUSA)
        )
        self._objects = {
            o.attrib["id"]: o for root in (bambu, prusa) for o in root.findall("object")
        }
        self._filaments = _filaments(package) if detailed and self._objects else []
        self.plates: list[str] = []
        self._plate_of: dict[tuple[str | None, str | None], int] = {}
        for number, plate in enumerate(bambu.findall("plate")):
            self.plates.append(_values(plate).get("plater_name") or f"Plate {number + 1}")
            for copy in map(_values, plate.findall("model_instance")):
                self._plate_of[copy.get("object_id"), copy.get("instance_id")] = number

    def __contains__(self, number: str) -> bool:
        return number in self._objects

    def name(self, number: str) -> str:
        return _values(self._objects[number]).get("name") or ""

    def plate(self, number: str, copy: int) -> int | None:
        return self._plate_of.get((number, str(copy)))

    def colour(self, number: str) -> Rgba | None:
        """That of an object's filament, which is the first unless it names another."""
        return self._filament(self._objects[number]) or next(iter(self._filaments), None)

    def components(self, number: str, uses: list[Element]) -> list[tuple[Element, Rgba | None]]:
        """Bambu's components that print. A mesh may serve twice; each use takes the next entry."""
        entries: dict[str | None, list[Element]] = {}
        for part in reversed(self._objects[number].findall("part")):
            entries.setdefault(part.get("id"), []).append(part)
        paired = [(use, (entries.get(use.get("objectid")) or [Element("")]).pop()) for use in uses]
        return [
            (use, self._filament(part))
            for use, part in paired
            if part.get("subtype", "normal_part") == "normal_part"
        ]

    def volumes(self, number: str, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Which of an object's triangles print, and their filaments' (count, 4) colours.

        PrusaSlicer keeps all of an object's volumes in one mesh.
        """
        prints, colours = np.ones(count, bool), np.zeros((count, 4), np.uint8)
        for volume in self._objects[number].findall("volume"):
            values = _values(volume)
            rows = slice(int(volume.attrib["firstid"]), int(volume.attrib["lastid"]) + 1)
            if (
                values.get("volume_type", "ModelPart") != "ModelPart"
                or values.get("modifier") == "1"
            ):
                prints[rows] = False
            colours[rows] = self._filament(volume) or colouring.NONE
        return prints, colours

    def _filament(self, settings: Element) -> Rgba | None:
        extruder = _values(settings).get("extruder") or ""
        known = extruder.isdecimal() and 0 < int(extruder) <= len(self._filaments)
        return self._filaments[int(extruder) - 1] if known else None


def _values(settings: Element) -> dict[str | None, str | None]:
    return {entry.get("key"): entry.get("value") for entry in settings.findall("metadata")}


def _filaments(package: Package) -> list[Rgba | None]:
    with colouring.if_valid():
        if name := package.find(_BAMBU_PRINT):
            return list(map(colouring.from_hex, json.loads(package.read(name))["filament_colour"]))
        if name := package.find(_PRUSA_PRINT):  # an extruder's colour outranks its filament's
            lines = _PRUSA_COLOURS.findall(package.read(name).decode(errors="replace"))
            rows = [[colouring.from_hex(c.strip('"\r')) for c in line.split(";")] for line in lines]
            return [next(filter(None, choices), None) for choices in zip(*rows, strict=False)]
    return []
