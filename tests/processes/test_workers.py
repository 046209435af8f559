import os
import sys
import threading

import pytest

from shapesearch_gui.errors import Cancelled, ReadError
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from tests.library import mishaps
from tests.library.kit import is_running, python, until


def test_a_worker_is_kept_and_survives_chatter_and_errors():
    with Workers() as workers:
        pid = workers.call(os.getpid)
        assert workers.call(mishaps.noisy, 4) == 0.25
        with pytest.raises(ReadError, match="ZeroDivisionError"):
            workers.call(mishaps.noisy, 0)
        assert workers.call(os.getpid) == pid != os.getpid()
    assert not is_running(pid)


def test_a_worker_outlives_the_thread_that_asked_for_it():
    with Workers() as workers:
        pids = []
        thread = threading.Thread(target=lambda: pids.append(workers.call(os.getpid)))
        thread.start()
        thread.join()
        assert [workers.call(os.getpid)] == pids


def test_cancelling_stops_a_call_that_hangs(tmp_path):
    progress, file = Progress(), tmp_path / "pid"
    thread = threading.Thread(target=lambda: (until(file.exists), progress.cancel()))
    thread.start()
    with Workers() as workers, pytest.raises(Cancelled):
        workers.call(mishaps.hang, file, progress=progress)
    thread.join()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends at its time limit")
def test_a_hanging_worker_dies_with_its_parent(tmp_path):
    code = """import sys
from shapesearch_gui.processes.workers import Workers
from tests.library.mishaps import hang
Workers().call(hang, sys.argv[1])"""
    file = tmp_path / "pid"
    with python(code, file) as parent:
        until(lambda: file.exists() and file.read_text())
        assert is_running(file.read_text())
        parent.kill()
    until(lambda: not is_running(file.read_text()), seconds=20)


def test_time_that_went_on_a_first_compilation_is_forgiven(tmp_path):
    code = """import time
if not mark.exists():
    mark.touch()
    time.sleep(600)
mark.write_text("done")"""
    with Workers() as workers:
        workers.call(exec, code, {"mark": tmp_path / "mark"}, seconds=1)
    assert (tmp_path / "mark").read_text() == "done"
