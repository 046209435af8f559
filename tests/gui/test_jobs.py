import threading

import pytest

from shapesearch_gui.errors import ReadError
from shapesearch_gui.gui import wording
from shapesearch_gui.gui.controllers.caches import BackgroundCache
from shapesearch_gui.gui.jobs import Jobs


@pytest.fixture
def jobs(qapp, _no_leaked_threads):
    jobs = Jobs()
    yield jobs
    jobs.close()


def test_the_newest_request_wins_and_answers_on_the_gui_thread(jobs, qtbot):
    gate, answers = threading.Event(), []

    def answer(value):
        answers.append((value, threading.current_thread()))

    jobs.latest("lane", lambda _: gate.wait(), answer)
    jobs.latest("lane", lambda _: answers.append("ran though replaced"), answer)
    jobs.latest("lane", lambda _: threading.current_thread().name, answer)
    gate.set()
    qtbot.waitUntil(lambda: not jobs.active)
    assert answers == [("gui-lane_0", threading.main_thread())]


def test_failures_are_told_and_the_lane_goes_on(jobs, qtbot):
    told = []
    jobs.failed.connect(told.append)

    def fail(_):
        raise ReadError("It is empty.")

    jobs.start("lane", fail)
    jobs.start("lane", lambda _: 1 / 0)
    jobs.start("lane", lambda _: "fine", told.append)
    qtbot.waitUntil(lambda: not jobs.active)
    assert told[::2] == ["It is empty.", "fine"]
    assert "ZeroDivisionError" in told[1]


def test_closing_drops_waiting_jobs_but_not_the_users_edits(jobs):
    ran = []

    def until_cancelled(progress):
        while not progress.cancelled:
            threading.Event().wait(0.001)

    jobs.start("lane", lambda _: ran.append("edit 1"), keep=True)
    jobs.start("other", until_cancelled)
    jobs.start("other", lambda _: ran.append("edit 2"), keep=True)
    jobs.close()
    jobs.start("lane", lambda _: ran.append("too late"))
    assert sorted(ran) == ["edit 1", "edit 2"]


@pytest.mark.parametrize(
    ("state", "text"),
    [
        (("Indexing", 212, 1204, 62), "Indexing 212 of 1,204, about 1 min left"),
        (("Indexing", 9, 10**6, 7199), "Indexing 9 of 1,000,000, about 2 h 0 min left"),
        (("Indexing", 0, 5, None), "Indexing 0 of 5"),
        (("Scanning", 1500, None, None), "Scanning: 1,500"),
    ],
)
def test_progress_reads_well(state, text):
    assert wording.progress_text(*state) == text


def test_a_cache_keeps_few_values_but_always_a_screenful(jobs, qtbot):
    cache = BackgroundCache(jobs, "lane", lambda keys: {key: [key] for key in keys}, 8, keep=16)

    def paint(rows):
        return all([cache.fetch(row, row) for row in rows])  # noqa: C419 (each is asked for)

    qtbot.waitUntil(lambda: paint(range(60)))
    for top in range(60, 200, 4):
        qtbot.waitUntil(lambda top=top: paint(range(top, top + 4)))
    assert sum(cache.fetch(row, row) is not None for row in range(200)) == 16
