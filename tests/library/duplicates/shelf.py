import os
import shutil
import sys

import pytest

from shapesearch_gui.library.duplicates import Duplicates


def private_trash(folder, monkeypatch):
    """Give the test a freedesktop trash of its own, and return the folder of its files."""
    if sys.platform != "linux":
        pytest.skip("The system's trash cannot be redirected here.")
    folder.mkdir()
    for name in ("HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setitem(sys.modules, "gi", None)  # GLib would remember the first folder.
    for module in [name for name in sys.modules if name.startswith("send2trash")]:
        del sys.modules[module]  # It reads the environment when it is imported.
    return folder / "Trash" / "files"


class Shelf:
    """A folder in a real library, in which each file saved is younger than the one before."""

    def __init__(self, library, folder):
        self.library, self.folder, self.clock = library, folder, 1_600_000_000
        self.duplicates = Duplicates(library)
        folder.mkdir()

    def save(self, name, model):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.folder / model, path) if isinstance(model, str) else model.export(path)
        self.clock += 3600
        os.utime(path, (self.clock, self.clock))

    def groups(self, index=True):
        if index:
            self.library.index(self.folder)
        self.found = self.duplicates.find()
        return sorted(
            [(member.entry.name, member.match.relation) for member in group.members]
            for group in self.found.groups
        )

    def entry(self, name):
        return self.library.entry_at(self.folder / name)

    def fates(self, keep=()):
        """For each member: its keeper's name if it is spare, else its reason to stay."""
        self.library.index(self.folder)
        self.found = self.duplicates.find(keep=[self.entry(name).id for name in keep])
        members = (member for group in self.found.groups for member in group.members)
        return {self.name(m.entry): self.name(m.keeper) if m.keeper else m.reason for m in members}

    def name(self, entry):
        return entry.path.relative_to(self.folder).as_posix()

    def dismiss(self, name):
        entry = self.entry(name)
        self.duplicates.dismiss(self.found.group_of(entry), entry)
        return entry
