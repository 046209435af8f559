"""Words and pictures see colours, and search by shape does not."""

import numpy as np
import pytest
import trimesh
from PIL import Image

from shapesearch_gui import Query
from shapesearch_gui.descriptors.fusion import unit
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.library.search import coloured, compound, neighbours
from shapesearch_gui.library.search.looks import Look
from shapesearch_gui.library.store import contents, setups
from tests.descriptors.tiny_siglip import with_siglip
from tests.library.kit import names

PAINTS = {"red": (220, 20, 20), "green": (20, 220, 20), "blue": (20, 20, 220), "plain": None}


def test_only_pictures_tell_variants_apart(open_library, tiny_weights, tmp_path, monkeypatch):
    (folder := tmp_path / "models").mkdir()
    for number in range(3):
        for name, paint in PAINTS.items():
            mesh = trimesh.creation.cone(1, 1 + number, 12)
            if paint:
                mesh.visual.vertex_colors = paint
            mesh.export(folder / f"{name}{number}.ply")
    library = open_library()
    library.index(folder, weights=with_siglip(tiny_weights, tmp_path / "weights"))
    variants = [library.entry_at(folder / f"{name}1.ply") for name in PAINTS]
    with library.database.read() as db:
        setup, ids = setups.stored(db).current, np.array([entry.content for entry in variants])
        stored = contents.embeddings(db, ids, setup.spaces | coloured.spaces(setup))[1]
    assert len(np.unique(stored.pop(coloured.VIEW), axis=0)) == len(PAINTS)
    assert all((rows == rows[0]).all() for rows in stored.values())
    assert len({library.thumbnail(entry) for entry in variants}) == len(PAINTS)

    # So few are nominated that the build's table has to find the colour, as in a large library.
    for module, name, value in (
        (compound, "_MATCHES", 1),
        (compound, "_SEEDS", 1),
        (neighbours, "SPARE", -4),
    ):
        monkeypatch.setattr(module, name, value)
    for entry in variants[:3]:
        inputs = prepare(load(entry.path, coloured=True), library.weights().select(["siglip"]))
        picture = Image.fromarray(inputs.arrays[coloured.VIEW][0][0])
        (first,) = names(library.search(Query([picture]), 1, rerank=False))
        assert first.startswith(entry.path.stem[:-1])


@pytest.mark.parametrize("make", [Look.of_words, Look.of_picture])
def test_a_view_that_other_names_fit_as_well_resembles_nothing(make):
    axes = np.eye(32, dtype=np.float32)
    things, wanted = axes[:30], unit(axes[0] + axes[31] * (make == Look.of_picture))
    exact = unit(0.13 * axes[0] + 0.8 * axes[31] + 0.6 * axes[30])
    vague = unit(0.1 * things.sum(0) + 0.8 * axes[31])
    assert make(wanted, things).resembles_any(np.array([vague, exact]))
    assert not make(wanted, things).resembles_any(vague[None])
    assert make(wanted).resembles_any(vague[None])  # which a cosine alone cannot tell


def test_a_picture_is_named_by_the_thing_that_it_matches_best():
    things = np.eye(4, dtype=np.float32)
    look = Look.of_picture(np.float32([0.03, 0.1, 0.02, 0]), things)
    assert look.named == pytest.approx(things[1], abs=1e-3)


def test_a_quality_in_words_outweighs_a_colour_that_suits_the_thing():
    pine, snowy, shape = np.eye(3, dtype=np.float32)
    views = unit(shape + np.float32([0.11 * pine, 0.06 * pine + 0.04 * snowy, 0.05 * pine]))
    grey = views[[2, 2, 2]]  # a green, a white and a plain copy of one tree
    look = Look.of_words(unit(pine + snowy), pine[None])
    search = compound.CompoundSearch(
        None, None, "", compound.Terms({}, [look]), compound.Terms({}, [])
    )
    assert (views @ look.vector).argmax() == 0
    assert (
        search._relevance(compound._Candidates(np.arange(3), grey, views, views, grey)).argmax()
        == 1
    )
