"""A run replaces and deletes only what it made."""

import pytest

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.gui.wizard.run_store import RunStore
from shapesearch_gui.training.request import TrainingRequest
from shapesearch_gui.training.workspace import Workspace


def put(file, text="mine"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def begun(out):
    workspace = Workspace(out)
    workspace.open(resume=True)
    workspace.record_plan("a plan")
    put(workspace.folder / "dlan-whole.safetensors")
    put(workspace.folder / "features/0123456789abcdef/hash")
    return workspace


def publish(workspace, text):
    with workspace.publishing() as staged:
        put(staged / "config.json", text)


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize(
    "name", ["unfinished/a.blend", "unfinished/plan", "unfinished", "config.json"]
)
def test_a_folder_with_the_users_files_is_refused(tmp_path, name, resume):
    put(tmp_path / name)
    with pytest.raises(TrainingError, match="already holds"):
        Workspace(tmp_path).open(resume)
    assert files(tmp_path) == {name: "mine"}


def test_what_the_user_adds_during_a_run_stays(tmp_path):
    workspace = begun(tmp_path)
    publish(workspace, "first")
    put(tmp_path / "unfinished/notes.txt")
    publish(workspace, "second")
    put(tmp_path / "config.json")
    for step in (lambda: workspace.open(resume=True), lambda: publish(workspace, "third")):
        with pytest.raises(TrainingError, match="not written by this run"):
            step()
    workspace.remove()
    assert files(tmp_path) == {"config.json": "mine", "unfinished/notes.txt": "mine"}


def test_the_wizard_discards_only_its_own_run(tmp_path):
    run_store, request = RunStore(tmp_path), TrainingRequest("", [], [])
    put(tmp_path / "training/gear.stl")
    run_store.write_request(request)
    publish(begun(run_store.out), "ours")
    run_store.clear()
    assert files(tmp_path) == {"training/gear.stl": "mine"}
    put(run_store.out / "config.json")
    run_store.clear()
    with pytest.raises(TrainingError, match="not made by the wizard"):
        run_store.write_request(request)
    assert files(run_store.out) == {"config.json": "mine"}
