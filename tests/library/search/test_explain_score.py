import numpy as np
import pytest

from shapesearch_gui.library.records import Query


@pytest.mark.parametrize("method", ["combined", "dlan"])
def test_the_parts_lead_from_the_stored_cosines_to_the_score(library, tmp_path, method):
    library.export_embeddings(tmp_path / "stored.npz")
    stored = np.load(tmp_path / "stored.npz")
    paths = stored["paths"].tolist()
    results = library.search(paths[0], method=method)
    hit = results.hits[-1]
    found = library.explain_score(results, hit.entry.path)
    used = library.weights().select(part.descriptor for part in found.parts)
    nearest = dict(library.neighbours(results.entry.content, 50))
    several = library.search(Query(like=paths[:2]))
    assert library.explain_score(several, hit.entry.path) is None

    assert {one.name for one in used} == ({"dlan"} if method == "dlan" else {"dlan", "gvcnn"})
    for part, one in zip(found.parts, used, strict=True):
        pair = stored[one.name][[0, paths.index(str(hit.entry.path))]]
        assert part.cosine == pytest.approx(pair[0] @ pair[1], abs=1e-3)
        assert part.centred < part.cosine
        assert part.share == pytest.approx(one.share / sum(d.share for d in used), abs=1e-4)
    assert sum(p.centred * p.share for p in found.parts) == pytest.approx(found.similarity, 1e-4)
    assert found.score == hit.score
    if method == "combined":
        assert found.similarity == pytest.approx(nearest[hit.entry.content], abs=1e-4)
