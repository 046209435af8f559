from pathlib import Path

import pytest

from shapesearch_gui.gui.state.browsing import Browsing, Location
from shapesearch_gui.gui.state.query_terms import QueryTerms
from shapesearch_gui.library.records import Filter, Picture

GEAR, BOLT = Path("gear.stl"), Path("bolt.stl")


@pytest.fixture
def changes():
    return []


@pytest.fixture
def browsing(changes):
    return Browsing(lambda: changes.append("location"), lambda: changes.append("selection"))


def test_a_new_step_drops_the_way_forward_and_the_same_location_is_no_step(browsing):
    browsing.search(GEAR)
    browsing.search(GEAR)
    browsing.step(-1)
    assert (browsing.location, browsing.can_step(-1)) == (Location(), False)
    browsing.go(Location("problems"))
    assert not browsing.can_step(1)


def test_a_search_keeps_only_the_size_filter_and_ends_where_it_began(browsing):
    browsing.set_filter(tag="steel", about=(20,))
    browsing.visit.selected, browsing.visit.scroll = 7, 300
    assert not browsing.can_step(-1)
    before = browsing.visit
    browsing.search(GEAR)
    assert browsing.location.where == Filter(about=(20,))
    browsing.search(BOLT)
    browsing.end_search()
    assert browsing.visit == before


def test_a_pair_of_duplicates_is_deselected_on_leaving_and_each_change_is_told_once(
    browsing, changes
):
    browsing.go(Location("duplicates"))
    for _ in range(2):
        browsing.select("copy", beside="original")
    browsing.step(-1)
    assert (browsing.selected, browsing.beside) == (None, None)
    assert changes == ["location", "selection", "selection", "location"]


def ask(browsing, words):
    browsing.type_text(words)
    browsing.submit_text()


def test_enter_moves_the_text_into_the_query_and_typing_starts_afresh(browsing):
    browsing.set_filter(tag="steel")
    ask(browsing, " a  sword ")
    swords = Location(where=Filter(tag="steel"), query=QueryTerms(words="a sword"))
    assert browsing.location == swords
    browsing.type_text("shi")
    assert browsing.location == Location(where=Filter(text="shi", tag="steel"))
    browsing.step(-1)
    assert browsing.location == swords
    browsing.end_search()
    assert browsing.location == Location(where=Filter(tag="steel"))


def test_words_join_a_query_by_shape_and_its_up_direction_lasts_while_its_models_do(browsing):
    browsing.search(GEAR)
    browsing.amend(up="+x")
    ask(browsing, "thick")
    ask(browsing, "thin")
    assert browsing.location == Location(query=QueryTerms((GEAR,), words="thin"), up="+x")
    browsing.refine(browsing.location.query.adding([BOLT], wanted=False))
    assert browsing.location.up is None


def test_a_term_is_on_one_side_and_a_query_that_wants_nothing_ends(browsing):
    query = QueryTerms((GEAR, BOLT)).adding([BOLT], wanted=False)
    assert query == query.adding([GEAR], wanted=True) == QueryTerms((GEAR,), (BOLT,))
    browsing.refine(query)
    browsing.refine(query.without(GEAR))
    assert browsing.location == Location()


def test_a_box_goes_on_the_picture_that_is_shown(browsing):
    photo, box = Path("photo.JPG"), (0, 0, 0.5, 1)
    browsing.search(GEAR, photo)
    browsing.show_example(Picture(photo))
    browsing.set_box(box)
    assert browsing.location.query.like == (GEAR, browsing.example) == (GEAR, Picture(photo, box))
