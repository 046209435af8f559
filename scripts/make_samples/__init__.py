"""Seeded generators of everyday objects: Z up, standing on Z = 0, in millimetres.

`python -m scripts.make_samples` writes the sample models. Each mesh carries its style and a
file name in `metadata["style"]` and `metadata["name"]`.
"""

from collections.abc import Callable

import numpy as np
import trimesh

from . import aircraft, furniture, hardware, household

FAMILIES: dict[str, Callable[[np.random.Generator], trimesh.Trimesh]] = {
    "aeroplanes": aircraft.aeroplane,
    "bolts": hardware.bolt,
    "brackets": hardware.bracket,
    "chairs": furniture.chair,
    "gears": hardware.gear,
    "lamps": household.lamp,
    "mugs": household.mug,
    "tables": furniture.table,
    "vases": household.vase,
    "wrenches": hardware.wrench,
}
