import numpy as np
import pytest

from shapesearch_gui.descriptors.fusion import unit
from shapesearch_gui.library.search import reduced_vectors
from shapesearch_gui.library.search.reduced_vectors import ReducedVectors, ReducedVectorWriter


@pytest.mark.parametrize("name", ["plain", "caf\udce9"], ids=["Annoy", "without it"])
def test_the_nearest_vectors_are_on_the_shortlist(tmp_path, name, monkeypatch):
    monkeypatch.setattr(reduced_vectors, "_STRETCH", 700)
    monkeypatch.setattr(reduced_vectors, "_BLOCK", 300)
    random = np.random.default_rng(0)
    vectors = random.normal(size=(3000, 8)) @ random.normal(size=(8, 48))
    vectors = unit(vectors + 0.3 * random.normal(size=vectors.shape)).astype(np.float32)
    (folder := tmp_path / name).mkdir()
    writer = ReducedVectorWriter(folder, "dlan", vectors[:200], 12)
    for page in np.array_split(vectors, 3):
        writer.add(page)
    writer.finish()
    sketches, odd = ReducedVectors(folder, "dlan"), np.arange(1, 3000, 2)
    for query in vectors[::500]:
        nearest = np.argsort(-vectors @ query)
        assert set(nearest[:10]) <= set(sketches.around(query, 40, sketches.effort(40)))
        assert set(nearest[nearest % 2 == 1][:10]) <= set(sketches.among(query, 40, odd))
    assert len(sketches.among(query, 40, odd[:0])) == 0
