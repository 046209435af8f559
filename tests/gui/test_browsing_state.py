from pathlib import Path

import pytest

from shapesearch_gui.gui.state.browsing import Browsing, Location
from shapesearch_gui.library.records import Filter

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
