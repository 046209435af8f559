import numpy as np
import pytest

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.training.data import dataset
from shapesearch_gui.training.data.copies import originals
from shapesearch_gui.training.data.dataset import Example
from shapesearch_gui.training.metrics import retrieval
from shapesearch_gui.training.recipes import RECIPES, choose_recipe, flat_settings


def test_every_usual_layout_gives_classes_and_parts(tmp_path):
    names = ["bed/train/a.off", "bed/test/b.off", "Test/cup/c.STL", "cup/old/d.obj"]
    for name in [*names, "loose.stl", "bed/._a.off", "bed/notes.txt", "__MACOSX/cup/c.stl"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "cup/loop").symlink_to(tmp_path)
    wanted = zip(
        names, ["bed", "bed", "cup", "cup"], ["train", "test", "test", "train"], strict=True
    )
    found = dataset.read_dataset(tmp_path)
    assert sorted(found, key=str) == sorted(
        (Example(str(tmp_path / n), *rest) for n, *rest in wanted), key=str
    )
    dataset.write_dataset(found, tmp_path / "list.json")
    assert dataset.read_dataset(tmp_path / "list.json") == found


@pytest.mark.parametrize("seed", range(5))
def test_copies_never_cross_the_split(seed):
    signatures = np.random.default_rng(0).random((10, 6))[[0, 1, 1, 2, 3, 0, 4, 4, 6, 7, 8, 4]]
    copy_groups, labels = originals(signatures, lambda a, b: True), np.repeat([0, 1], 6)
    assert copy_groups.tolist() == [0, 1, 1, 3, 4, 0, 6, 6, 8, 9, 10, 6]
    held = dataset.hold_out(labels, copy_groups, 0.3, 30, seed)
    assert not set(copy_groups[held]) & set(copy_groups[~held])
    assert set(labels[held]) == set(labels[~held]) == {0, 1}


def test_a_crowd_with_the_same_moments_takes_few_alignments_each():
    random, asked = np.random.default_rng(0), []
    kinds = np.tile(np.arange(300), 2)
    signatures = random.uniform(0, 5e-4, (300, 6))[kinds] + random.normal(0, 1e-6, (600, 6))

    def is_copy(a, b):
        asked.append(b)
        return kinds[a] == kinds[b]

    assert originals(signatures, is_copy).tolist() == kinds.tolist()
    assert np.bincount(asked).max() <= 4


def test_copies_do_not_make_a_class_large_enough():
    assert dataset.small_classes(list("aaabbb"), np.array([0, 0, 2, 3, 4, 5])) == ["a"]


def test_retrieval_scores_worked_by_hand():
    angles = np.radians([0, 10, 25, 45, 100])
    found = retrieval(np.stack([np.cos(angles), np.sin(angles)], 1), np.array([0, 1, 0, 0, 2]))
    # Classmates stand at ranks 2 and 3, 2 and 3, and 1 and 3. Two models have none.
    assert found.queries.tolist() == [0, 2, 3]
    assert found.average_precision == pytest.approx([7 / 12, 7 / 12, 5 / 6])
    # Ranks 1 and 2 gain 1 each, and rank 3 gains 1 / log2(3).
    assert found.summary() == {"NN": 33.33, "FT": 50, "ST": 100, "mAP": 66.67, "NDCG": 81.55}
    assert found.curve()[9:11] == [(50, 66.67), (55, 66.67)]
    assert found.precision[2, [0, 9, 10, 19]] == pytest.approx([1, 1, 2 / 3, 2 / 3])


@pytest.mark.parametrize("name", RECIPES)
def test_settings_round_trip(name):
    assert choose_recipe(name, flat_settings(RECIPES[name])) == RECIPES[name]
    assert len(choose_recipe(name, {"gvcnn.cameras": 8}).gvcnn.cameras) == 8


@pytest.mark.parametrize(
    "settings", [{"speed": 1}, {"dlan.size": "big"}, {"dlan_whole.batch": 0}, {"keep": -1}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(TrainingError, match="setting"):
        choose_recipe("fast", settings)


@pytest.mark.parametrize(
    ("files", "parts"),
    [
        ("car/train car/test train/train train/test", "train test train test"),
        ("train/car test/car train/train test/train", "train test train test"),
        ("car train", "train train"),
    ],
)
def test_a_class_may_be_called_train(tmp_path, files, parts):
    wanted = set()
    for folder, part in zip(files.split(), parts.split(), strict=True):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.stl").touch()
        wanted.add((str(tmp_path / folder / "a.stl"), "car" if "car" in folder else "train", part))
    assert {(e.path, e.label, e.part) for e in dataset.read_dataset(tmp_path)} == wanted
