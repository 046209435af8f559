from types import SimpleNamespace

from shapesearch_gui import progress


def test_the_wait_for_the_first_step_is_no_part_of_the_pace(monkeypatch):
    now = 0
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now))
    job = progress.Progress()
    for title in ("first", "second"):
        job.stage(title, 10)
        job.advance(0)
        now += 40
        job.advance(2)
        assert job.seconds_left is None
        now += 3
        job.advance(3)
        assert job.seconds_left == 5
