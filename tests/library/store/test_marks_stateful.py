"""Random file operations and rescans, against a model that knows which file is which."""

import json
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from shapesearch_gui.library.library import Library
from shapesearch_gui.library.records import Filter
from tests.library.store.test_marks import shape

FOLDERS = ("one", "two", "two/deep")
picks, folders = st.integers(0, 20), st.sampled_from(FOLDERS)


@dataclass
class Design:
    """A model, with its copies and versions."""

    tags: set = field(default_factory=set)
    removed: bool = False
    simple: bool = True  # It was never copied, so its marks are known exactly.
    tagged_version_deleted: bool = False


@dataclass
class File:
    design: Design
    unseen: str = ""  # "moved" or "edited". No scan can follow a file that was both.


class Tidying(RuleBasedStateMachine):
    def __init__(self, scratch, weights):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=scratch)) / "models"
        for folder in FOLDERS:
            (self.root / folder).mkdir(parents=True)
        self.library, self.weights = Library(self.root.with_name("library")), weights
        self.files, self.designs, self.serial = {}, [], count()

    def teardown(self):
        try:
            self.rescan()
        finally:
            self.library.close()

    def fresh(self, folder):
        return self.root / folder / f"{next(self.serial)}.stl"

    def pick(self, number, change=""):
        path = list(self.files)[number % len(self.files)]
        if self.files[path].unseen not in ("", change):
            self.rescan()
        self.files[path].unseen = change
        return path

    def rename(self, source, target):
        self.files[source.replace(target)] = self.files.pop(source)

    @initialize()
    def start(self):
        self.library.index(self.root, weights=self.weights)
        for number, folder in enumerate(FOLDERS):
            self.create(folder)
            self.tag(number)

    @rule(folder=folders)
    def create(self, folder):
        path = self.fresh(folder)
        path.write_bytes(shape(path.stem))
        self.designs.append(Design())
        self.files[path] = File(self.designs[-1], "created")

    @rule(number=picks)
    def tag(self, number):
        path = self.pick(number)
        if entry := self.library.entry_at(path):
            self.library.add_tag([entry.id], tag := f"tag {next(self.serial)}")
            self.files[path].design.tags.add(tag)

    @rule(number=picks)
    def remove(self, number):
        design = self.files[path := self.pick(number)].design
        if design.simple and (entry := self.library.entry_at(path)):
            self.library.remove([entry.id])
            design.removed = True

    @rule(number=picks, folder=folders)
    def move(self, number, folder):
        self.rename(self.pick(number, "moved"), self.fresh(folder))

    @rule(numbers=st.lists(picks, min_size=2, max_size=4), ring=st.booleans())
    def renumber(self, numbers, ring):
        if any(file.unseen not in ("", "moved") for file in self.files.values()):
            self.rescan()
        row = list(dict.fromkeys(self.pick(number, "moved") for number in numbers))
        spare = self.fresh("one")
        for target, source in zip([spare, *row], row, strict=False):
            self.rename(source, target)
        if ring:
            self.rename(spare, row[-1])

    @rule(number=picks, folder=folders)
    def copy(self, number, folder):
        design = self.files[source := self.pick(number)].design
        if not design.removed:
            (target := self.fresh(folder)).write_bytes(source.read_bytes())
            self.files[target], design.simple = File(design, "created"), False

    @rule(number=picks, by_rename=st.booleans())
    def edit(self, number, by_rename):
        path = self.pick(number, "edited")
        draft = path.with_suffix(".tmp") if by_rename else path
        draft.write_bytes(shape(f"v{next(self.serial)}"))
        draft.replace(path)

    @rule(number=picks)
    def delete(self, number):
        if len(self.files) > 1:
            path = self.pick(number)
            data, design = path.read_bytes(), self.files.pop(path).design
            path.unlink()
            twins = [other for other in self.files if other.read_bytes() == data]
            design.tagged_version_deleted |= not twins
            for twin in twins:  # Its marks have to arrive before the twin changes.
                self.files[twin].unseen = "inheriting"

    @rule(folder=folders)
    def rescan_a_part(self, folder):
        self.library.index(self.root / folder)

    @rule()
    def rescan(self):
        self.library.index()
        removed = self.library.entries(Filter(removed=True))
        entries = {entry.path: entry for entry in self.library.entries() + removed}
        assert entries.keys() == self.files.keys()
        for path, file in self.files.items():
            file.unseen, tags = "", set(entries[path].tags)
            assert tags == file.design.tags if file.design.simple else tags <= file.design.tags
            assert (entries[path] in removed) == file.design.removed
        self.library.export_marks(export := self.root.with_name("marks.json"))
        kept = {tag for m in json.loads(export.read_bytes())["models"] for tag in m.get("tags", ())}
        shown = {tag for entry in entries.values() for tag in entry.tags}
        for design in self.designs:
            assert design.tags <= (kept if design.tagged_version_deleted else shown)


def test_no_tag_is_lost_or_reaches_another_model(engine, tmp_path, tiny_weights):
    run_state_machine_as_test(
        lambda: Tidying(tmp_path, tiny_weights),
        settings=settings(
            max_examples=10,
            stateful_step_count=30,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
