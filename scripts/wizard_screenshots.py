"""Makes the pictures of docs/wizard.md from one real, shortened run on five sample families.

    xvfb-run -a -s "-screen 0 1280x720x24" python -m scripts.wizard_screenshots [--all] [--out DIR]

`--all` takes every scene in light and dark, for a look at the design.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from scripts.scenes.camera import SAMPLES, Scene, main, settle, until
from shapesearch_gui.gui.app import Launcher
from shapesearch_gui.gui.wizard.sources import DataSource
from shapesearch_gui.gui.wizard.weights_manager import WeightsManager

FAMILIES = ("chairs", "lamps", "mugs", "tables", "vases")
SHORTER = {
    "dlan_grids.least_steps": "0",
    "dlan_whole.epochs": "16",
    "dlan_whole.least_steps": "48",
    "gvcnn_head.least_steps": "200",
    "validation": "0.3",
}
IN_DOCS = {
    "wizard-data": "light",
    "wizard-method": "light",
    "wizard-train": "dark",
    "wizard-result": "light",
    "wizard-searches": "dark",
    "wizard-use": "light",
    "wizard-weights": "light",
}


def untidy_folder(folder: Path) -> Path:
    """With a file that was cut short, and a class that is too small."""
    for family in FAMILIES:
        shutil.copytree(SAMPLES / family, folder / family)
    (folder / "wrenches").mkdir()
    for wrench in sorted((SAMPLES / "wrenches").iterdir())[:2]:
        shutil.copy(wrench, folder / "wrenches")
    lamp = min((SAMPLES / "lamps").iterdir())
    (folder / "lamps" / "cut short.ply").write_bytes(lamp.read_bytes()[:900])
    return folder


def scenes(launcher: Launcher) -> Iterator[Scene]:
    window = launcher.open(None)
    folder = untidy_folder(Path("Homeware"))  # relative, since the wizard shows it in a command
    window.library_jobs.add([folder.absolute()])
    window.action["train"].trigger()
    settle(window)
    wizard = window.training.wizard
    assert wizard
    controller, method = wizard.controller, wizard.method
    wizard.data.take(DataSource("folder", folder.name, folder))
    settle(window)
    yield "wizard-data", wizard

    wizard.go(method)
    for name, value in SHORTER.items():
        method.advanced.rows[name].setText(1, value)
    until(lambda: method.time_estimate)
    yield "wizard-method", wizard
    method.tabs.setCurrentWidget(method.advanced)
    yield "wizard-advanced", wizard

    assert method.request
    controller.start(method.request)
    until(
        lambda: (
            controller.failure
            or any(e.stage == "whole" and e.epoch > 7 for e in controller.history)
        )
    )
    yield "wizard-train", wizard
    until(lambda: not controller.busy)
    assert controller.comparison, controller.failure
    for tab, name in enumerate(("result", "searches", "confusion", "held-out")):
        wizard.result.tabs.setCurrentIndex(tab)
        yield f"wizard-{name}", wizard

    wizard.go(wizard.use)
    settle(window)
    yield "wizard-use", wizard
    wizard.use.save(use=True)
    until(lambda: wizard.use.state.title.text().startswith("Search now"))
    yield "wizard-used", wizard
    wizard.close()
    window.action["weights"].trigger()
    settle(window)
    yield "wizard-weights", window.findChildren(WeightsManager)[0]


if __name__ == "__main__":
    main({"wizard": scenes}, IN_DOCS, __doc__)
