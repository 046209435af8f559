import os
import shutil
import signal
import zipfile
from pathlib import Path

import pytest
from trimesh.transformations import rotation_matrix

from shapesearch_gui.errors import Cancelled
from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.library.duplicates import Move, TrashList
from shapesearch_gui.library.store import inheritance
from shapesearch_gui.progress import Progress
from tests.geometry.alignment.parts import changed, chiral, resaved
from tests.library.duplicates.shelf import private_trash
from tests.library.kit import python


@pytest.fixture(autouse=True)
def trash(tmp_path, monkeypatch):
    return private_trash(tmp_path / "home", monkeypatch)


@pytest.fixture
def pair(shelf):
    """A plan to trash old/spare.stl in favour of keeper.stl."""
    shelf.save("keeper.stl", chiral())
    shelf.save("old/spare.stl", "keeper.stl")
    return planned(shelf)


def planned(shelf):
    shelf.fates()
    return shelf.duplicates.plan_trash(shelf.found.spares)


def forced(shelf, *pairs):
    """A list that no guard has seen."""
    shelf.library.index(shelf.folder)
    return TrashList(tuple(Move(*map(shelf.entry, pair), Match("identical")) for pair in pairs), ())


def refusal(shelf, plan):
    """Carry out a plan that must leave every file where it is."""
    before = sorted(shelf.folder.rglob("*"))
    done = shelf.duplicates.trash(plan)
    assert not done.moves and sorted(shelf.folder.rglob("*")) == before
    return done.refused[0].reason


def test_a_spare_file_goes_only_after_its_list_and_leaves_its_marks(shelf, trash):
    library = shelf.library
    shelf.save("keeper.stl", chiral())
    shelf.save("spare.obj", chiral().apply_transform(rotation_matrix(1.5707963268, (0, 0, 1))))
    library.index(shelf.folder)
    spare, data = shelf.entry("spare.obj"), (shelf.folder / "spare.obj").read_bytes()
    library.add_tag([shelf.entry("keeper.stl").id], "own")
    library.add_tag([spare.id], "passed")
    library.set_favourite([spare.id])
    library.set_up(spare, "+y")
    plan = planned(shelf)
    assert (plan.size, plan.refused) == (len(data), ()) and spare.path.exists()

    assert len(shelf.duplicates.trash(plan).moves) == 1
    assert (trash / "spare.obj").read_bytes() == data and not spare.path.exists()
    (keeper,) = library.entries()
    assert (keeper.tags, keeper.favourite, keeper.up) == (("own", "passed"), True, "+x")
    assert shelf.fates() == {}

    (trash / "spare.obj").rename(spare.path)
    library.index(shelf.folder)
    assert (shelf.entry("spare.obj").tags, shelf.entry("spare.obj").up) == (("passed",), "+y")


@pytest.mark.parametrize(
    ("name", "subject"), [("keeper.stl", "Its keeper"), ("old/spare.stl", "It")]
)
def test_both_files_must_still_have_their_bytes(shelf, pair, name, subject):
    path = shelf.folder / name
    before = path.stat()
    changed(chiral(), 2).export(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert refusal(shelf, pair) == f"{subject} has changed since it was verified."
    shelf.library.index(shelf.folder)
    assert refusal(shelf, pair) == f"{subject} has changed since it was verified."
    path.unlink()
    assert refusal(shelf, pair).startswith(f"{subject} cannot be read")


def test_a_keeper_that_goes_at_the_last_moment_is_missed(shelf, pair, monkeypatch):
    bequeath = inheritance.bequeath
    lose = (shelf.folder / "keeper.stl").unlink
    monkeypatch.setattr(inheritance, "bequeath", lambda *a: lose() or bequeath(*a))
    assert not shelf.duplicates.trash(pair).moves and pair.moves[0].entry.path.exists()


def test_what_the_user_has_said_since_the_list_counts(shelf, pair):
    shelf.dismiss("old/spare.stl")
    assert "not a duplicate" in refusal(shelf, pair)
    shelf.duplicates.restore()
    shelf.library.remove([pair.moves[0].keeper.id])
    assert refusal(shelf, pair) == "Its keeper is no longer in the library."


def test_files_cannot_replace_each_other_or_another_model(shelf, pair):
    both = "keeper.stl", "old/spare.stl"
    assert "keeper of another" in refusal(shelf, forced(shelf, both, both[::-1]))
    shelf.save("larger.stl", changed(chiral(), 10))
    assert "another size" in refusal(shelf, forced(shelf, ("larger.stl", "keeper.stl")))
    everything = shelf.duplicates.plan_trash(shelf.duplicates.find().groups[0].members)
    assert everything.moves == pair.moves and len(everything.refused) == 2


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_the_last_copy_is_not_trashed_through_a_link(shelf, pair, link):
    keeper, spare = pair.moves[0].keeper.path, pair.moves[0].entry.path
    keeper.unlink()
    link(spare, keeper)
    assert "refers to it" in (why := refusal(shelf, pair)) or "same file" in why
    assert not planned(shelf).moves and not shelf.found.spare


def test_the_last_copy_is_not_trashed_through_a_second_mount(shelf, monkeypatch):
    shelf.save("nfs/a.stl", chiral())
    shelf.save("smb/a.stl", "nfs/a.stl")
    plan = planned(shelf)
    shutil.rmtree(shelf.folder / "nfs")
    (shelf.folder / "nfs").symlink_to("smb")
    assert "same file" in refusal(shelf, plan)
    monkeypatch.setattr(Path, "samefile", lambda *_: False)  # as with two protocols
    monkeypatch.setattr(os.path, "realpath", os.fspath)
    assert "same file" in refusal(shelf, plan)


def test_a_keeper_may_lie_in_an_archive_but_not_in_the_trash(shelf, pair):
    with zipfile.ZipFile(shelf.folder / "pack.zip", "w") as archive:
        archive.write(shelf.folder / "keeper.stl", "a.stl")
    assert "archive" in refusal(shelf, forced(shelf, ("pack.zip/a.stl", "keeper.stl")))
    shelf.save("Trash/files/a.stl", "keeper.stl")
    plan = forced(shelf, ("keeper.stl", "Trash/files/a.stl"))
    (shelf.folder / "Trash" / "info").mkdir()  # With this, a scan would pass over it.
    assert "trash folder" in refusal(shelf, plan)
    assert shelf.duplicates.trash(forced(shelf, ("keeper.stl", "pack.zip/a.stl"))).moves


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("box.scad", 'import("old/spare.stl");'),
        ("urdf/arm.urdf", "<mesh filename='package://arm/meshes/SPARE.STL'/>"),
        ("old/world.sdf", "<uri>spare.stl</uri>"),
        ("scene.dae", '<instance_node url="old/sp%61re.stl#part"/>'),
        ("set.usda", '#usda 1.0\ndef "A" (references = @./old/spare.stl@) {}'),
    ],
)
def test_a_file_that_another_refers_to_stays(shelf, pair, name, text):
    (referrer := shelf.folder / name).parent.mkdir(exist_ok=True)
    referrer.write_text(text)
    assert refusal(shelf, pair) == f"{referrer} refers to it."


def test_only_a_reference_to_that_very_file_holds_it_back(shelf, pair):
    shelf.save("spare.stl", resaved(changed(chiral(), 3)))
    (shelf.folder / "box.scad").write_text('import("spare.stl"); import("keeper.stl");')
    (shelf.folder / "shortcut.stl").symlink_to("old/spare.stl")
    assert "shortcut.stl refers" in refusal(shelf, pair)
    (shelf.folder / "shortcut.stl").unlink()
    assert shelf.duplicates.trash(pair).moves


def test_without_a_trash_nothing_is_done(shelf, pair, trash, monkeypatch):
    shelf.library.add_tag([pair.moves[0].entry.id], "mine")
    before = shelf.library.entries()
    trash.parent.write_text("a file is in the way")
    assert refusal(shelf, pair).startswith("It cannot be moved to a trash")

    import send2trash

    def refuse(path):
        raise send2trash.TrashPermissionError(path)

    monkeypatch.setattr(send2trash, "send2trash", refuse)
    assert refusal(shelf, pair) == "Its drive has no trash."
    assert shelf.library.entries() == before


KILLED = """
import os, signal, sys, send2trash
from shapesearch_gui import Library
from shapesearch_gui.library.duplicates import Duplicates

sent, send = [], send2trash.send2trash
def dying(path):
    if not sent or sys.argv[2] == "after":
        send(path)
    if sent:
        os.kill(os.getpid(), signal.SIGKILL)
    sent.append(path)
send2trash.send2trash = dying
duplicates = Duplicates(Library(sys.argv[1]))
duplicates.trash(duplicates.plan_trash(duplicates.find().spares))
"""


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_half_way_loses_no_file_and_no_mark(shelf, trash, moment):
    for seed in range(4):
        shelf.save(f"{seed}.stl", resaved(chiral(), seed))
    shelf.fates()
    for entry in shelf.library.entries():
        shelf.library.add_tag([entry.id], entry.name)
    files = {path.name: path.read_bytes() for path in shelf.folder.iterdir()}
    with python(KILLED, shelf.library.folder, moment) as process:
        assert process.wait() == -signal.SIGKILL
    assert len(list(trash.iterdir())) == (1 if moment == "before" else 2)
    assert {p.name: p.read_bytes() for p in (*shelf.folder.iterdir(), *trash.iterdir())} == files
    shelf.duplicates.trash(planned(shelf))
    assert [(e.name, e.tags) for e in shelf.library.entries()] == [("0.stl", tuple(sorted(files)))]


def test_a_cancel_stops_between_two_files(shelf, pair, trash):
    shelf.save("another.stl", "keeper.stl")
    plan, progress = planned(shelf), Progress()
    progress.changed = lambda: trash.exists() and progress.cancel()
    with pytest.raises(Cancelled):
        shelf.duplicates.trash(plan, progress)
    assert len(list(trash.iterdir())) == 1 and shelf.library.count() == 2
