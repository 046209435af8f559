"""STEP. We mesh the solids that have only plain surfaces, and Open CASCADE the others.

Ours is many times quicker, and takes on only what it can check. Whatever raises a doubt goes to
Open CASCADE, which mends much: a solid alone, or the whole file if the doubt is about its products.
"""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.readers import refusals, scene
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.step.entities import DOUBTS, Entities
from shapesearch_gui.geometry.readers.step.products import ROOT, Products
from shapesearch_gui.geometry.shape import Shape

_END = b"END-ISO-10303-21"
_PART_FILE = re.compile(rb"DOCUMENT(?:_FILE)?\s*\([^;]{0,999}?\.(?i:ste?pz?)'")


def read(data: bytes, path: Path) -> Shape:
    text = _checked(narrow(data))
    with suppress(*DOUBTS), np.errstate(all="raise", under="ignore"):
        if b"_FACE" in text:
            return scene.flatten(ROOT, Products(Entities(text)).expand, 1)
    from shapesearch_gui.geometry.readers.step import cascade

    return cascade.whole(text)


def _checked(text: bytes) -> bytes:
    """Open CASCADE would build what it can of an incomplete model, and say nothing."""
    if b"ISO-10303-21" not in text[:65536]:
        raise refusals.not_a("STEP")
    end = text.rfind(_END)
    if end < 0 and not (text.rstrip().endswith(b"ENDSEC;") and text.count(b"ENDSEC;") > 1):
        raise refusals.cut_short()
    if b"NEXT_ASSEMBLY_USAGE_OCCURRENCE" in text and _PART_FILE.search(text):
        raise refusals.in_other_files()
    return (text if end < 0 else text[:end]) + _END + b";\n"
