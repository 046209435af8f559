import os
import time

from shapesearch_gui.geometry.readers.stamps import stamp, stamped


def test_an_edit_that_keeps_the_size_and_the_date_changes_the_stamp(tmp_path):
    file = tmp_path / "gear ü.stl"
    file.write_bytes(b"one")
    status = file.stat()
    before = stamp(file, status)
    assert file.read_bytes() and stamp(file, file.stat()) == before
    listed = [(child.path, child.stat()) for child in os.scandir(tmp_path)]
    assert [found[2] for found in stamped(listed * 300)] == [before] * 300

    time.sleep(0.05)  # The clock of a file system ticks coarsely.
    file.write_bytes(b"two")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stamp(file, file.stat()) != before
