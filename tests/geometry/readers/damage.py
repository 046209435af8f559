"""Harm done to a file, and what a reader must still promise."""

import numpy as np

from shapesearch_gui.errors import ReadError

JUNK = [b"", b"-", b"-1", b"0", b"1e999", b"nan", b"99999999999", b"\n", b"\\", b"\0", b"\xff\xff"]


def valid_or_refused(read, suffix, content):
    try:
        shape = read(suffix, content)
    except ReadError as error:
        assert str(error).endswith(".")
        return
    vertices, faces = shape.vertices, shape.faces
    assert (vertices.dtype, faces.dtype) == (np.float64, np.int32)
    assert vertices.shape[1:] == faces.shape[1:] == (3,) and vertices.flags.c_contiguous
    assert np.isfinite(vertices).all() and shape.extents.max() > 0
    if len(faces):
        assert np.array_equal(np.unique(faces), np.arange(len(vertices)))
        assert 0 < shape.area < np.inf


def damage(rng, data):
    for _ in range(rng.integers(1, 4)):
        at = int(len(data) * rng.random() ** 2)  # headers come first, and matter most
        kind = rng.integers(8)
        if kind == 0:
            data = data[: len(data) - at]
        elif kind < 4:
            data = data[:at] + rng.bytes(1) + data[at + 1 :]
        else:
            data = data[:at] + JUNK[rng.integers(len(JUNK))] + data[at + rng.integers(4) :]
    return data
