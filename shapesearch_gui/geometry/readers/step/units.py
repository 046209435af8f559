"""The units of a STEP representation."""

import re

from shapesearch_gui.geometry.readers.step.entities import Entities, UnsureError

_SI = re.compile(r"SI_UNIT\((?:\*,)?(?:\$|\.(\w+)\.),\.(METRE|RADIAN)\.\)")
_MEASURE = re.compile(r"\(([-+.\dEe]+)\)?,#(\d+)")
_PREFIXES = {None: 1, "KILO": 1e3, "DECI": 0.1, "CENTI": 0.01, "MILLI": 1e-3, "MICRO": 1e-6}
_LONGEST_CHAIN = 4  # a foot may be given in inches, and those in centimetres


def size(entities: Entities, context: str, quantity: str) -> float:
    """A context's unit of LENGTH in millimetres, or of PLANE_ANGLE in radians."""
    (unit,) = (
        k for k in entities.references(context) if f"{quantity}_UNIT(" in entities.records[k]
    )
    factor = 1.0
    for _ in range(_LONGEST_CHAIN):
        if si := _SI.search(entities.records[unit]):
            return factor * _PREFIXES[si[1]] * (1000 if si[2] == "METRE" else 1)
        ((amount, unit),) = _MEASURE.findall(entities.records[entities.references(unit)[0]])
        factor *= float(amount)
    raise UnsureError("a unit is given in itself")
