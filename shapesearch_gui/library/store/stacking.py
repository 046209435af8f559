"""What folding entries into stacks reads of them."""

import numpy as np

from shapesearch_gui.geometry.signature import SIGNATURE_SIZE
from shapesearch_gui.library.store.contents import FLOAT
from shapesearch_gui.library.store.sql import AMONG, Connection, id_list

_PAGE = 20_000


def contents_of(db: Connection, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of the entries that exist, and each one's content."""
    rows = db.execute(f"SELECT id, content FROM entries WHERE id {AMONG}", (id_list(ids),))
    found, contents = np.array(rows.fetchall(), np.int64).reshape(-1, 2).T
    return found, contents


def places_and_signatures(db: Connection, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For entries that exist: (n,) each one's directory, and (n, size) its signature."""
    sql = """SELECT directory, signature FROM json_each(?)
        CROSS JOIN entries e ON e.id = value CROSS JOIN contents c ON c.id = content"""
    directories, numbers = [], bytearray()
    for start in range(0, len(ids), _PAGE):
        for directory, signature in db.execute(sql, (id_list(ids[start : start + _PAGE]),)):
            directories.append(directory)
            numbers += signature
    return np.array(directories), np.frombuffer(numbers, FLOAT).reshape(-1, SIGNATURE_SIZE)
