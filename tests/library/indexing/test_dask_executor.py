import signal

import distributed
import pytest

from shapesearch_gui.errors import LibraryError
from tests.library.assemblies import write_assembly
from tests.library.kit import Watcher, python, state

WORKER = """import asyncio, sys, distributed
async def work():
    async with distributed.Worker(
        sys.argv[1], nthreads=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as worker:
        await worker.finished()
asyncio.run(work())"""


def test_a_cluster_that_loses_a_worker_makes_the_same_library(
    library, models, open_library, tiny_weights
):
    (models / "bad.stl").touch()
    write_assembly(models / "assembly.glb")
    library.index()
    remote = open_library("remote")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(LibraryError, match="no workers"):
            remote.index(models, weights=tiny_weights, scheduler=address)
        with python(WORKER, address) as lost, python(WORKER, address) as kept:
            try:
                cluster.wait_for_workers(2, timeout=120)
                kill = Watcher(lambda w: w.title == "Indexing" and w.done == 3 and lost.kill())
                remote.index(models, weights=tiny_weights, scheduler=address, progress=kill)
                assert lost.wait(20) == -signal.SIGKILL
            finally:
                lost.kill()
                kept.kill()
    assert state(remote) == state(library)
    assert remote.entry_at(models / "assembly.glb").parts == 3
