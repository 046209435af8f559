import numpy as np

from shapesearch_gui.geometry.alignment.welding import unique_rows


def test_rows_are_numbered_as_they_first_occur_and_zeros_are_equal():
    random = np.random.default_rng(0)
    rows = random.integers(-3, 4, (900, 3)) * random.choice([-1.0, 1.0], (900, 3))
    first, numbers = unique_rows(rows)
    assert first.tolist() == sorted(np.unique(rows + 0.0, axis=0, return_index=True)[1])
    assert (rows[first][numbers] == rows).all()
