"""STEP (ISO 10303-21), plain or compressed: its visible products, with names and colours."""

import io
import re
from pathlib import Path

from OCP.IFSelect import IFSelect_RetDone
from OCP.Interface import Interface_Static
from OCP.STEPCAFControl import STEPCAFControl_Reader
from OCP.StepData import StepData_StepModel

from shapesearch_gui.geometry.readers import refusals
from shapesearch_gui.geometry.readers.archives.zip import unwrapped
from shapesearch_gui.geometry.readers.cad import document, meshing, step_assemblies
from shapesearch_gui.geometry.readers.encoding import narrow
from shapesearch_gui.geometry.readers.scene import SceneGraph

_END = b"END-ISO-10303-21"
_USAGE = b"NEXT_ASSEMBLY_USAGE_OCCURRENCE"
_PART_FILE = re.compile(rb"DOCUMENT_FILE\s*\([^;]{0,999}?\.(?i:ste?pz?)'")
_UNRESOLVED = re.compile(r"Unresolved Reference, Ent.Id.#(\d+) .*#([1-9]\d*)")  # #0 means none
_GEOMETRY = rb"\w*(?:FACE|SHELL|BREP|BOUND|LOOP|EDGE|VERTEX|CURVE|LINE|CIRCLE|PLANE|AXIS2)"
_MOST_CHECKED = 50  # faults, since each takes a search through the text
_TRIANGLES_WHERE_NO_SOLID = 2


def read(data: bytes, path: Path, detailed: bool) -> SceneGraph:
    text = _checked(narrow(unwrapped(data)).translate(None, b"\r\n"))  # a line may end anywhere
    styled = detailed or b"INVISIBILITY" in text
    with meshing.kernel_errors("STEP"):
        reader, products = STEPCAFControl_Reader(), document.empty()
        Interface_Static.SetIVal_s("read.step.tessellated", _TRIANGLES_WHERE_NO_SOLID)
        Interface_Static.SetIVal_s("read.stepcaf.subshapes.name", int(detailed))
        reader.SetNameMode(detailed)
        reader.SetColorMode(styled)
        reader.SetLayerMode(styled)
        for mode in ("GDT", "Mat", "Meta", "ProductMeta", "Props", "SHUO", "View"):
            getattr(reader, f"Set{mode}Mode")(False)
        if reader.ReadStream("model", io.BytesIO(text)) != IFSelect_RetDone:
            raise refusals.damaged("its STEP records cannot be parsed")
        model = reader.ChangeReader().StepModel()
        _check_references(model, text)
        if _USAGE in text:
            step_assemblies.prepare(model)
        reader.Transfer(products)
        # Curves beside faces that could not be built are annotations, not the shape.
        return document.to_scene(products, "STEP", curves_count=b"_FACE" not in text)


def _checked(text: bytes) -> bytes:
    """Open CASCADE would build what it can of an incomplete model, and say nothing."""
    if b"ISO-10303-21" not in text[:65536]:
        raise refusals.not_a("STEP")
    end = text.rfind(_END)
    if end < 0 and not (text.rstrip().endswith(b"ENDSEC;") and text.count(b"ENDSEC;") > 1):
        raise refusals.cut_short()
    if _USAGE in text and _PART_FILE.search(text):
        raise refusals.in_other_files()
    return (text if end < 0 else text[:end]) + _END + b";\n"


def _check_references(model: StepData_StepModel, text: bytes) -> None:
    """Refuse geometry that needs a missing record. The kernel would leave out its faces."""
    check = model.GlobalCheck()
    for number in range(min(check.NbFails(), _MOST_CHECKED)):
        if fault := _UNRESOLVED.match(check.CFail(number + 1)):
            user = rb"#%s\s*=\s*(?!\w*STYLE)%s" % (fault[1].encode(), _GEOMETRY)
            if re.search(user, text):
                raise refusals.damaged(f"its record #{fault[2]} is missing")
