from pathlib import Path
from types import SimpleNamespace

import pytest

from shapesearch_gui.gui.state.naming_words import holds_whole, naming_words


@pytest.mark.parametrize(
    ("words", "path", "named"),
    [
        ("a red car", "/coloured/carrot.glb", False),
        ("car", "/kit/carton-small.glb", False),
        ("a red car", "/Cars/bigRed_02.obj", True),
        ("nut", "/iso/M8HEXNut.stl", True),
        ("sword", "/kit/longswordblue.obj", True),
        ("old", "/kit/gold.obj", True),  # by its tag
        ("齿轮", "/零件/大齿轮组.stl", True),
    ],
)
def test_a_short_word_inside_another_does_not_name_a_model(words, path, named):
    entry = SimpleNamespace(path=Path(path), tags=("old",))
    assert holds_whole(entry, naming_words(words)) == named


def test_articles_count_only_by_themselves():
    assert [naming_words(words) for words in ("A pine", "a")] == ["pine", "a"]
