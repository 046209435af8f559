"""Tells whether two meshes are the same triangles, at the same size, in whatever pose.

The signature alone is also shared by scaled and mirrored copies, and hardly sees a small edit.
"""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.shape import Shape

AREA_TOLERANCE = 3e-4  # relative
_TOLERANCE = 2e-4  # in each number: the rounding of a small part that lies far from the origin
_SLIVERS = 0.002  # the share of faces that rounding may leave without area, so that they are lost
_BY_FACE = slice(9, None)  # the numbers in which each face counts the same


@dataclass(frozen=True, eq=False)
class Fingerprint:
    faces: int
    area: float
    numbers: np.ndarray  # float32: the signature, then those of `face_moments`

    def matches(self, other: "Fingerprint") -> bool:
        lost = abs(self.faces - other.faces) / self.faces
        if lost > _SLIVERS or abs(self.area - other.area) > AREA_TOLERANCE * self.area:
            return False
        allowed = np.full(len(self.numbers), _TOLERANCE)
        allowed[_BY_FACE] += 4 * lost
        return bool((np.abs(self.numbers - other.numbers) <= allowed).all())


def fingerprint(shape: Shape) -> Fingerprint | None:
    """None for a point cloud."""
    from shapesearch_gui.geometry.face_moments import face_moments  # `matches` must not cost numba
    from shapesearch_gui.geometry.signature import signature

    if shape.kind != "mesh":
        return None
    numbers = np.append(signature(shape), face_moments(shape)).astype(np.float32)
    return Fingerprint(len(shape.faces), shape.area, numbers)
