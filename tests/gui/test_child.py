import time

import pytest

from shapesearch_gui.errors import Cancelled, TrainingError
from shapesearch_gui.gui.wizard.training_process import TrainingProcess
from shapesearch_gui.progress import Progress
from tests.gui import mishaps


class StopsAtOnce(Progress):
    def changed(self):
        self.cancel()


@pytest.fixture
def child():
    made = TrainingProcess()
    yield made
    made.end()


def test_a_fault_is_reported_and_the_child_ends_with_its_pipe(child):
    with pytest.raises(TrainingError, match="TypeError"):
        child.run(time.sleep, 0, progress=Progress())
    child.process.stdin.close()  # as when the window is killed
    assert child.process.wait(60) == 0


def test_a_call_that_ignores_a_stop_is_killed(child):
    with pytest.raises(Cancelled):
        child.run(mishaps.deaf, progress=StopsAtOnce(), patience=0.1)
    assert child.process is None
