"""IGES: its visible surfaces and solids, with names and colours."""

import re
from pathlib import Path

from OCP.IFSelect import IFSelect_RetDone
from OCP.IGESCAFControl import IGESCAFControl_Reader

from shapesearch_gui.geometry.readers import refusals, temporary
from shapesearch_gui.geometry.readers.cad import document, meshing
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import SceneGraph

# Each line ends with its section's letter and its number in that section.
_FIRST_LINE = re.compile(rb"[SG][ 0]{0,6}1\s")
_LAST_LINE = re.compile(rb"S[ \d]{7}G[ \d]{7}D[ \d]{7}P[ \d]{7} *T")


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    text = narrow(data)
    if not _FIRST_LINE.search(text, 0, 4096):
        raise refusals.not_a("IGES")
    if not _LAST_LINE.search(text, len(text) - 4096):
        raise refusals.cut_short()
    # Open CASCADE misreads a line of more than 80 columns now and then.
    lines = b"".join(line.rstrip() + b"\n" for line in text.splitlines() if line.strip())
    with meshing.kernel_errors("IGES"), temporary.copy(lines, ".igs") as file:
        reader, products = IGESCAFControl_Reader(), document.empty()
        reader.SetReadVisible(True)
        if reader.ReadFile(file) != IFSelect_RetDone:
            raise refusals.damaged("its IGES records cannot be parsed")
        reader.Transfer(products)
        return document.to_scene(products, "IGES", curves_count=True)
