import errno
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from safetensors.torch import load_file

from shapesearch_gui import cli, evaluate, train
from shapesearch_gui.descriptors import registry
from shapesearch_gui.descriptors.classifier import Classifier
from shapesearch_gui.descriptors.fusion import parts, starting_part
from shapesearch_gui.descriptors.inference.embedder import Embedder
from shapesearch_gui.descriptors.inputs import prepare
from shapesearch_gui.descriptors.weights.saved_sets import save_weights
from shapesearch_gui.descriptors.weights.sets import open_weights, write_config
from shapesearch_gui.errors import Cancelled, DescriptorUnavailable, TrainingError
from shapesearch_gui.geometry.readers import load
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data import features
from shapesearch_gui.training.networks import NETWORKS
from shapesearch_gui.training.workspace import read_report
from tests.conftest import SMALL, TINY, random_backbone, schedule, write_models
from tests.descriptors.toy import Toy
from tests.library import mishaps
from tests.library.kit import Watcher


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_models(folder / "train", 8)
    write_models(folder / "test", 3, seed=5)
    y_up = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
    for file in folder.glob("*/*/*.obj"):  # The pose expects an OBJ file to have Y up.
        trimesh.load_mesh(file).apply_transform(y_up).export(file)
    return folder


@pytest.fixture(scope="module")
def options(tiny_weights, tmp_path_factory):
    return {
        "init": tiny_weights,
        "settings": SMALL,
        "device": "cpu",
        "cache": tmp_path_factory.mktemp("features"),
    }


@pytest.fixture(scope="module")
def trained(data, options, tmp_path_factory):
    return train(data, tmp_path_factory.mktemp("run"), **options)


def test_trained_weights_find_and_name_unseen_models(data, trained):
    results = evaluate(data, trained.folder)
    assert list(results) == ["combined", "gvcnn", "dlan"]
    for result in results.values():
        assert len(result.retrieval.queries) == 9
        assert result.summary()["mAP"] > 90
        assert result.accuracy > 85
    assert sorted(file.name for file in trained.folder.iterdir()) == [
        "config.json",
        "dlan.safetensors",
        "gvcnn.safetensors",
        "training.json",
    ]


def test_an_untrained_descriptor_changes_neither_training_nor_evaluation(
    data, options, trained, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(registry, "DESCRIPTORS", [*registry.DESCRIPTORS, Toy])
    start = shutil.copytree(options["init"], tmp_path / "start")
    write_config(replace(TINY, others=TINY.others | {"toy": {"bins": 6}}), start)
    weights = train(data, tmp_path / "run", method="dlan", **options | {"init": start})
    assert weights.fingerprint("dlan") == trained.fingerprint("dlan")
    assert weights.fingerprint("toy") == open_weights(start).fingerprint("toy")
    assert list(evaluate(data, weights.folder)) == ["combined", "gvcnn", "dlan"]

    with pytest.raises(TrainingError, match="Toy cannot be trained"):
        train(data, tmp_path / "toy", method="toy")
    assert cli.main(["train", str(data), f"--out={tmp_path / 'toy'}", "--method=toy"]) == 2
    assert "Toy cannot be trained" in capsys.readouterr().err
    assert not (tmp_path / "toy").exists()


def test_every_trained_descriptor_has_a_row_in_the_table_of_networks():
    trainable = [kind for kind in registry.DESCRIPTORS if kind.trained]
    assert [row.load_training().descriptor for row in NETWORKS.values()] == trainable
    assert tuple(NETWORKS) == TINY.methods


def test_trained_weights_keep_the_starting_embeddings_through_more_training(
    data, options, trained, tmp_path
):
    def embed(weights):
        inputs = prepare(load(data / "test/cones/cone0.stl"), weights.descriptors.values())
        found = Embedder(weights, "cpu").embed([inputs])[0]
        assert {method: len(row) for method, row in found.items()} == weights.sizes
        return {method: row[None] for method, row in found.items()}

    # Other spheres for the trained DLAN, and a GVCNN that is copied with what it has kept.
    settings = SMALL | schedule(1, 0, 8) | {"dlan.spheres": 10}
    changed = {"init": trained.folder, "settings": settings}
    again = train(data, tmp_path, method="dlan", **options | changed)
    wanted = embed(open_weights(options["init"]))
    for weights in (trained, again):
        for method, rows in embed(weights).items():
            kept = starting_part(weights.config, method, rows)
            assert kept == pytest.approx(wanted[method], abs=1e-6)
            assert parts(weights.config, method, rows)[0] != pytest.approx(kept, abs=1e-3)


def test_search_stays_graded_inside_a_class(data, trained):
    vectors = evaluate(data, trained.folder)["combined"].vectors
    assert len(np.unique((vectors[:3] @ vectors[:3].T).round(4))) == 4  # three pairs, and 1


def test_every_stage_ran_and_the_scorer_and_tail_learnt(tiny_weights, trained):
    report = read_report(trained.folder)
    assert list(dict.fromkeys(e.stage for e in report.history)) == [
        "head",
        "tune",
        "metric",
        "grids",
        "whole",
    ]
    assert all("/train/" in Path(example.path).as_posix() for example in report.held_out)
    before = load_file(tiny_weights / "gvcnn.safetensors") | {
        f"backbone.stages.5.{key.removeprefix('blocks.5.')}": value
        for key, value in load_file(
            random_backbone(TINY.gvcnn.backbone) / "model.safetensors"
        ).items()
    }
    after = load_file(trained.file("gvcnn"))
    for name in ("scorer.weight", "metric.weight", "backbone.stages.5.norm1.bias"):
        assert not torch.allclose(before[name].float(), after[name].float(), atol=1e-6)


@pytest.mark.parametrize(("stage", "epoch"), [("tune", 1), ("grids", 2), ("whole", 9)])
def test_a_stopped_run_keeps_its_best_and_resumes_to_the_same_weights(
    data, options, trained, tmp_path, stage, epoch
):
    progress = Progress()

    def stop(record):
        if (record.stage, record.epoch) == (stage, epoch):
            progress.cancel()

    with pytest.raises(Cancelled):
        train(data, tmp_path, progress=progress, on_epoch=stop, **options)
    assert open_weights(tmp_path).methods == ("gvcnn", "dlan")
    assert not read_report(tmp_path).finished
    with pytest.raises(TrainingError, match="--resume"):
        train(data, tmp_path, **options)
    with pytest.raises(TrainingError, match="other models or settings"):
        train(data, tmp_path, resume=True, seed=1, **options)
    assert train(data, tmp_path, resume=True, **options).fingerprints == trained.fingerprints


def test_the_command_resumes_after_a_kill(data, options, trained, tmp_path):
    settings = [f"--set={name}={json.dumps(value)}" for name, value in SMALL.items()]
    command = [
        sys.executable,
        "-m",
        "shapesearch_gui",
        "train",
        data,
        "--out",
        tmp_path,
        "--json",
        "--method",
        "dlan",
    ]
    with subprocess.Popen(
        [*command, "--init", options["init"], "--device", "cpu", *settings], stdout=subprocess.PIPE
    ) as run:
        next(line for line in run.stdout if json.loads(line)["stage"] == "whole")
        run.kill()
    resumed = train(data, tmp_path, method="dlan", resume=True, **options)
    assert resumed.fingerprint("dlan") == trained.fingerprint("dlan")
    assert (
        resumed.file("gvcnn").read_bytes() == (options["init"] / "gvcnn.safetensors").read_bytes()
    )


def test_a_full_disk_is_explained_and_loses_no_checkpoint(
    data, options, trained, tmp_path, monkeypatch
):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill(record):
        if (record.stage, record.epoch) == ("whole", 4):
            monkeypatch.setattr(Path, "write_bytes", full)

    with pytest.raises(TrainingError, match="disk is full"):
        train(data, tmp_path, method="dlan", on_epoch=fill, **options)
    monkeypatch.undo()
    assert train(data, tmp_path, method="dlan", resume=True, **options).fingerprint(
        "dlan"
    ) == trained.fingerprint("dlan")


def test_a_folder_with_other_files_is_never_written_to(data, options, trained):
    for folder in (data, trained.folder):
        with pytest.raises(TrainingError, match="already holds"):
            train(data, folder, **options)
        assert not (folder / "unfinished").exists()


def test_without_a_test_folder_only_unseen_models_are_scored(data, trained, tmp_path):
    def queries(folder, weights):
        found = evaluate(folder, weights)["dlan"]
        return sorted(Path(found.examples[query].path).name for query in found.retrieval.queries)

    held = sorted(Path(example.path).name for example in read_report(trained.folder).held_out)
    moved = shutil.copytree(data / "train", tmp_path / "moved")
    assert queries(moved, save_weights(trained.folder, "saved").folder) == held
    assert len(queries(data / "test", trained.folder)) == 9
    older = shutil.copytree(trained.folder, tmp_path / "older")
    write_config(replace(trained.config, trained_on=""), older)
    assert queries(moved, older) == held


def test_a_test_model_that_copies_a_trained_one_is_not_scored(data, trained, tmp_path):
    folder, progress = shutil.copytree(data, tmp_path / "set"), Watcher()
    mesh = trimesh.load_mesh(data / "train/cones/cone0.stl")
    mesh.apply_scale(25.4).export(folder / "test/cones/leak.ply")
    assert len(evaluate(folder, trained.folder, progress=progress)["dlan"].examples) == 9
    assert "leak.ply: Left out of the test" in progress.said[0]


def test_bad_files_and_small_classes_are_named(data, options, tmp_path):
    shutil.copytree(data / "train/boxes", tmp_path / "set/boxes")
    (tmp_path / "set/boxes/cut.stl").touch()
    (tmp_path / "set/rings").mkdir()
    shutil.copy(data / "train/rings/ring0.stl", tmp_path / "set/rings")
    said, progress = [], Progress()
    progress.say = said.append
    with pytest.raises(TrainingError, match="two classes"):
        train(tmp_path / "set", tmp_path / "out", progress=progress, **options)
    assert "cut.stl" in said[0]
    assert "class rings" in said[1]


def test_the_paper_recipe_trains_with_falling_loss(data, tmp_path):
    """Narrower layers than the paper's keep this quick. Its optimiser and dropout stay."""
    narrow = {
        "dlan.filters": [32, 32],
        "dlan.layers": [256, 128, 128],
        "grids": 8,
        "dlan.points": 600,
    }
    short = {
        "dlan_grids.epochs": 10,
        "dlan_grids.least_steps": 500,
        "dlan_whole.epochs": 10,
        "dlan_whole.least_steps": 150,
        "dlan_whole.batch": 12,
    }
    weights = train(
        data, tmp_path, method="dlan", recipe="paper", settings=narrow | short, device="cpu"
    )
    assert (weights.config.methods, weights.size("dlan")) == (("dlan",), 128)
    for stage in ("grids", "whole"):
        losses = [e.loss for e in read_report(tmp_path).history if e.stage == stage and e.epoch]
        assert np.mean(losses[-3:]) < 0.75 * min(losses[0], np.log(3))  # and log(3) is chance


def test_gvcnn_trains_on_a_convolutional_backbone(data, tmp_path):
    random_backbone("test_resnet.r160_in1k")
    network = {
        "backbone": "test_resnet.r160_in1k",
        "image": 64,
        "cameras": 8,
        "early": 4,
        "tuned": 4,
    }
    settings = {f"gvcnn.{name}": value for name, value in network.items()} | schedule(4, 0, 8)
    weights = train(data, tmp_path, method="gvcnn", recipe="paper", settings=settings, device="cpu")
    assert evaluate(data, weights.folder)["gvcnn"].summary()["mAP"] > 70


def test_a_novel_shape_gets_no_class_evidence():
    classifier = Classifier(4, 0, 2, size=2)
    classifier.exemplars[0, 0], classifier.familiar = 1, torch.tensor(0.6)
    evidence = classifier.evidence(torch.tensor([[9.0, 0], [9.0, 0]]), torch.eye(2))
    assert evidence.numpy() == pytest.approx(np.array([[1, 0], [0, 0]]), abs=1e-3)


def test_the_evaluate_command_gives_the_scores_and_the_curve(data, trained, capsys):
    arguments = ["evaluate", str(data), "--weights", str(trained.folder), "--method", "dlan"]
    assert cli.main([*arguments, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert min(found[name] for name in ("NN", "FT", "ST", "mAP", "NDCG", "accuracy")) > 80
    assert [recall for recall, _ in found["precision_recall"]] == list(range(5, 101, 5))
    assert cli.main(arguments) == 0
    assert "Precision at each recall" in capsys.readouterr().out.splitlines()


def test_a_reader_that_crashes_costs_training_one_file(options, tmp_path, monkeypatch):
    data, progress = write_models(tmp_path / "data"), Watcher()
    (data / "boxes/crash.stl").write_bytes((data / "boxes/box0.stl").read_bytes() + b" ")
    monkeypatch.setattr(features, "load", mishaps.load)
    brief = options | {"settings": SMALL | schedule(1, 0, 8)}
    weights = train(data, tmp_path / "run", method="dlan", progress=progress, **brief)
    assert len(evaluate(data, weights.folder, progress=progress)["dlan"].retrieval.queries) == 3
    assert sum("crash.stl: Left out. The reader crashed" in said for said in progress.said) == 2


def test_without_the_backbone_training_points_to_dlan(data, options, tmp_path, monkeypatch):
    monkeypatch.setenv("SHAPESEARCH_BACKBONES", str(tmp_path))
    with pytest.raises(DescriptorUnavailable, match="train DLAN alone"):
        train(data, tmp_path / "run", **options)
