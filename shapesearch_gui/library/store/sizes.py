"""The sizes of many contents at once, as arrays."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.geometry.signature import SIGNATURE_SIZE
from shapesearch_gui.library.store.contents import FLOAT
from shapesearch_gui.library.store.sql import Connection, id_list


@dataclass(frozen=True, eq=False)
class Sizes:
    """A row for each model. An area or a volume that it does not have is 0."""

    sides: np.ndarray  # (n, 3), the longest first
    areas: np.ndarray
    volumes: np.ndarray
    signatures: np.ndarray  # (n, SIGNATURE_SIZE)
    has_unit: np.ndarray

    def take(self, rows: np.ndarray) -> "Sizes":
        return Sizes(*(column[rows] for column in vars(self).values()))


def read(db: Connection, contents: np.ndarray) -> Sizes:
    """The contents must exist."""
    rows = db.execute(
        """SELECT signature, longest, middle, shortest, area, coalesce(volume, 0), unit NOT NULL
        FROM json_each(?) CROSS JOIN contents c ON c.id = value""",
        (id_list(contents),),
    ).fetchall()
    signatures = np.frombuffer(b"".join(row[0] for row in rows), FLOAT)
    signatures = signatures.reshape(-1, SIGNATURE_SIZE)
    numbers = np.array([row[1:] for row in rows], np.float64).reshape(-1, 6)
    return Sizes(numbers[:, :3], numbers[:, 3], numbers[:, 4], signatures, numbers[:, 5] > 0)
