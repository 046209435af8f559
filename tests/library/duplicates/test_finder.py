import csv
import zipfile

import pytest

from shapesearch_gui.errors import Cancelled
from shapesearch_gui.library.duplicates import Duplicates, finder
from shapesearch_gui.library.store.sql import put_setting
from shapesearch_gui.library.verification import alignment_tasks
from shapesearch_gui.library.verification.candidates import Signatures
from shapesearch_gui.progress import Progress
from tests.geometry.alignment.parts import box, changed, chiral, drilled, resaved, screw


@pytest.fixture
def alignments(library, monkeypatch):
    """The pairs that are sent to be aligned."""
    sent, workers = [], library.engine.index_workers
    call = workers.call

    def watched(function, *arguments, **options):
        if function is alignment_tasks.verify:
            sent.append(sorted(model.paths[0].name for model in arguments[:2]))
        return call(function, *arguments, **options)

    monkeypatch.setattr(workers, "call", watched)
    return sent


def test_every_kind_of_copy_is_grouped_and_exported(shelf, tmp_path):
    shelf.save("z first.stl", chiral())
    shelf.save("=again.stl", "z first.stl")
    shelf.save("bed.obj", resaved(chiral()))
    shelf.save("inch.ply", changed(chiral(), 1 / 25.4))
    shelf.save("left.off", changed(chiral(), (-1, 1, 1)))
    shelf.save("fine.glb", resaved(chiral().subdivide()))
    shelf.save("longer.stl", changed(chiral(), (1.1, 1, 1)))
    for length in (20, 25):
        shelf.save(f"M6x{length}.stl", screw(6, length))
    relations = ["original", "identical", "same-shape", "scaled", "mirrored", "remeshed"]
    names = ["z first.stl", "=again.stl", "bed.obj", "inch.ply", "left.off", "fine.glb"]
    assert shelf.groups() == [list(zip(names, relations, strict=True))]
    assert shelf.found.spare == sum(
        (shelf.folder / name).stat().st_size for name in names[1:] if name != "left.off"
    )
    shelf.duplicates.export(shelf.found, tmp_path / "groups.csv")
    rows = list(csv.DictReader((tmp_path / "groups.csv").read_text("utf-8-sig").splitlines()))
    assert [row["relation"] for row in rows] == relations
    assert (rows[1]["name"], rows[3]["scale"]) == ("'=again.stl", "0.03937")


def test_only_what_is_new_is_aligned_and_a_group_outlives_its_original(shelf, alignments):
    shelf.save("a.stl", screw(5, 16))
    shelf.save("b.stl", changed(screw(5, 16), 2))
    shelf.groups()
    shelf.save("c.stl", changed(screw(5, 16), 6))
    assert shelf.groups() == [[("a.stl", "original"), ("b.stl", "scaled"), ("c.stl", "scaled")]]
    assert Duplicates(shelf.library).find() == shelf.found
    assert alignments == [["a.stl", "b.stl"], ["a.stl", "c.stl"]]
    (shelf.folder / "a.stl").unlink()
    assert shelf.groups() == [[("b.stl", "original"), ("c.stl", "scaled")]]
    assert shelf.found.groups[0].members[1].match.scale == 3
    shelf.save("c.stl", screw(5, 30))
    assert shelf.groups() == []


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1)])
def test_a_chain_of_small_steps_does_not_join_its_ends(shelf, order):
    # The coarse holes could stand for either of the fine ones, which differ from each other.
    parts = drilled(4.9, 96), drilled(5, 8), drilled(5, 96)
    for step in order:
        shelf.save(f"{step}.stl", parts[step])
    (group,) = shelf.groups()
    assert {name for name, _ in group} in ({"0.stl", "1.stl"}, {"1.stl", "2.stl"})


def test_revisions_are_in_no_group_but_are_shown_with_the_hits(shelf):
    for diameter in (5, 5.5, 6.6):
        shelf.save(f"{diameter}.stl", drilled(diameter))
    assert shelf.groups() == []
    hits = shelf.library.search(shelf.folder / "5.stl").hits
    assert [(hit.copy, hit.match.description) for hit in hits] == [
        (False, "Revision, differs at 4 places")
    ] * 2
    with shelf.library.database.write() as db:
        db.execute("DELETE FROM duplicate_checks")
    assert shelf.groups() == []


def test_the_first_file_of_each_size_and_hand_is_not_spare(shelf):
    factors = {"a": 1, "big": 1.25, "left": (-1, 1, 1), "inch": 25.4, "big in m": 0.00125}
    for name, factor in factors.items():
        shelf.save(f"{name}.stl", changed(chiral(), factor))
    shelf.save("left again.stl", "left.stl")
    assert len(shelf.groups()) == 1
    spare = {member.entry.name for member in shelf.found.groups[0].members if member.spare}
    assert spare == {"inch.stl", "big in m.stl", "left again.stl"}
    assert (shelf.found.copies, shelf.found.variants) == (3, 2)


def test_alignments_grow_with_a_group_and_not_with_its_square(shelf, alignments):
    for number in range(20):
        shelf.save(f"{number}.stl", resaved(screw(6, 20, 40 + number), number))
    assert [len(group) for group in shelf.groups()] == [20]
    assert len(alignments) <= 7 * 20


def test_verdicts_under_older_rules_are_dropped_and_dismissals_kept(shelf, alignments):
    for seed in range(3):
        shelf.save(f"{seed}.stl", resaved(screw(7, 9), seed))
    shelf.groups()
    shelf.dismiss("2.stl")
    with shelf.library.database.write() as db:
        db.execute("ALTER TABLE duplicate_verdicts DROP COLUMN places")
        put_setting(db, "rules of duplicates", 1)
    alignments.clear()
    assert shelf.groups() == [[("0.stl", "original"), ("1.stl", "same-shape")]] and alignments


def test_not_a_duplicate_is_remembered_through_a_move_and_can_be_undone(shelf):
    shelf.save("a.stl", chiral())
    shelf.save("twin.stl", "a.stl")
    shelf.save("left.stl", changed(chiral(), (-1, 1, 1)))
    whole = shelf.groups()
    left = shelf.dismiss("left.stl")
    assert shelf.groups() == [[("a.stl", "original"), ("twin.stl", "identical")]]
    shelf.dismiss("twin.stl")
    for name in ("left.stl", "twin.stl"):
        (shelf.folder / name).rename(shelf.folder / f"my {name}")
    assert shelf.groups() == [] and shelf.found.dismissed == 2
    shelf.duplicates.restore(left)
    assert shelf.groups() == [[("a.stl", "original"), ("my left.stl", "mirrored")]]
    shelf.duplicates.restore()
    assert len(shelf.groups()[0]) == len(whole[0]) == 3


def test_a_file_changed_since_indexing_gets_no_verdict(shelf):
    shelf.save("a.stl", screw(4, 9))
    shelf.save("b.stl", resaved(screw(4, 9)))
    shelf.library.index(shelf.folder)
    kept = (shelf.folder / "b.stl").read_bytes()
    shelf.save("b.stl", chiral())
    assert shelf.groups(index=False) == [] and shelf.found.unchecked == 1
    (shelf.folder / "b.stl").write_bytes(kept)
    assert len(shelf.groups(index=False)) == 1 and shelf.found.unchecked == 0


def test_a_cancelled_check_goes_on_later_and_looks_inside_archives(shelf):
    shelf.save("a.stl", screw(3, 11))
    with zipfile.ZipFile(shelf.folder / "pack.zip", "w") as archive:
        archive.writestr("in/b.stl", resaved(screw(3, 11)).export(file_type="stl"))
    shelf.library.index(shelf.folder)
    progress = Progress()
    progress.changed = progress.cancel
    with pytest.raises(Cancelled):
        shelf.duplicates.find(progress)
    assert shelf.duplicates.pending() == 2
    assert shelf.groups() == [[("a.stl", "original"), ("b.stl", "same-shape")]]


def test_hits_are_verified_against_a_query_inside_or_outside_the_library(shelf, tmp_path):
    shelf.save("a.stl", chiral())
    shelf.save("twin.stl", "a.stl")
    shelf.save("big.stl", changed(chiral(), 25.4))
    shelf.save("longer.stl", changed(chiral(), (1.1, 1, 1)))
    shelf.groups()
    changed(chiral(), (1, -1, 1)).export(tmp_path / "outside.stl")

    def badges(query):
        hits = shelf.library.search(query).hits
        return {hit.entry.name: hit.match.badge for hit in hits if hit.match}

    shrunk = "Scaled \N{DIVISION SIGN}25.4"
    assert badges(shelf.folder / "big.stl") == {"a.stl": shrunk, "twin.stl": shrunk}
    everything = dict.fromkeys(("a.stl", "twin.stl", "big.stl"), "Mirrored")
    assert badges(tmp_path / "outside.stl") == everything
    shelf.dismiss("big.stl")
    assert badges(shelf.folder / "a.stl") == {"twin.stl": "Identical"}


def test_a_new_model_loads_only_its_likes_from_the_database(shelf, monkeypatch):
    shelf.save("box.stl", box((1, 2, 9)))
    shelf.save("part.stl", chiral())
    shelf.groups()
    shelf.save("again.obj", chiral())
    seen = []
    monkeypatch.setattr(
        finder, "Signatures", lambda models: seen.append(models) or Signatures(models)
    )
    assert shelf.groups() == [[("part.stl", "original"), ("again.obj", "same-shape")]]
    assert sorted(model.paths[0].name for model in seen[0]) == ["again.obj", "part.stl"]
