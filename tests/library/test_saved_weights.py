import pytest

from shapesearch_gui.descriptors.weights.saved_sets import save_weights
from shapesearch_gui.descriptors.weights.sets import open_weights
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.library import saved_weights
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.library_folders import named_library


@pytest.fixture
def libraries(tiny_weights, tmp_path):
    """A named library and one elsewhere, both with the saved weights "mine"."""
    save_weights(tiny_weights, "mine")
    with Library(named_library("work")) as named, Library(tmp_path / "elsewhere") as other:
        for library in (named, other):
            library.use_weights("mine")
        yield named, other


def test_every_known_library_follows_a_new_name(libraries):
    saved_weights.rename_weights("mine", "ours", [libraries[1].folder])
    assert [library.status().weights for library in libraries] == ["ours", "ours"]


def test_a_refused_name_changes_nothing(libraries):
    with pytest.raises(WeightsError, match="cannot name"):
        saved_weights.rename_weights("mine", "a/b")
    assert libraries[0].status().weights == "mine"


def test_weights_stay_while_any_library_uses_them(libraries, tiny_weights):
    named, other = libraries
    named.use_weights(tiny_weights)
    with pytest.raises(WeightsError, match="“elsewhere” uses"):
        saved_weights.delete_weights("mine", [other.folder])
    other.use_weights(tiny_weights)
    saved_weights.delete_weights("mine", [other.folder])
    with pytest.raises(WeightsError, match="no weights"):
        open_weights("mine")


def test_weights_keep_their_name_while_a_library_is_indexed_with_them(libraries, monkeypatch):
    monkeypatch.setattr(saved_weights, "_PATIENCE", 0)
    with libraries[0].database.indexing_lock(), pytest.raises(WeightsError, match="being indexed"):
        saved_weights.rename_weights("mine", "ours")
    assert open_weights("mine").name == "mine"
