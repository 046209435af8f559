"""The Advanced tab of the Method page."""

import json
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QHeaderView, QSpinBox, QTreeWidgetItem, QWidget

from shapesearch_gui.descriptors.weights.sets import Weights
from shapesearch_gui.gui.dialogs.weights_cards import purpose
from shapesearch_gui.gui.theme import scaled_font
from shapesearch_gui.gui.widgets import STRETCH, button, column, label, row, tooltip
from shapesearch_gui.gui.wizard.widgets import framed, table
from shapesearch_gui.training.recipes import RECIPES, flat_settings

_VALUE = 1  # the column
# By a setting's whole name, or else by its last word.
MEANINGS = {
    "up": "The axis that points up in all the files, or auto",
    "validation": "The share of each class that is held out",
    "balance": "A class is drawn by its size to this power",
    "smoothing": "Label smoothing",
    "stretch": "How much DLAN's shapes are distorted",
    "keep": "The penalty for moving away from the starting embeddings",
    "evidence": "The weight of the predicted class in a search",
    "probe": "Let SigLIP vote on that class too",
    "grids": "Spheres drawn from each model in an epoch",
    "views": "Views of each model in a batch; 0 for all",
    "backbone_rate": "A factor on the backbone's learning rate",
    "block_rate": "A factor on step 2's learning rate for the EE-block, which encodes one sphere",
    "epochs": "Passes over the models; 0 skips the stage",
    "batch": "Examples in each step",
    "rate": "Learning rate",
    "least_steps": "A small set gets more epochs, to reach this many steps",
    "decay": "Weight decay",
    "optimiser": "adamw or adagrad",
    "size": "The length of the embedding",
    "hidden": "The width of the classifier's hidden layer; 0 for none",
    "dlan.points": "Points sampled on the surface",
    "dlan.spheres": "Spheres for each model in a search",
    "dlan.radii": "The least and greatest radius, as shares of the model's",
    "dlan.rotation": "How a sphere is rotated: pca, none or random",
    "dlan.context": "Also give each sphere's size and proportions",
    "dlan.filters": "The widths of the convolutions",
    "dlan.layers": "The widths of the dense layers of the EE-block, which encodes one sphere",
    "dlan.compression": "The width of the AC-block, which pools the spheres and compresses them",
    "dlan.batch_norm": "Batch normalisation",
    "dlan.dropout": "The share of units dropped in training",
    "dlan.pooling": "How spheres are pooled: mean or max",
    "dlan.linear_output": "No ReLU at the end",
    "gvcnn.backbone": "The pretrained image network, by timm's name",
    "gvcnn.cameras": "A list of cameras, or a number for a ring of them",
    "gvcnn.image": "Pixels along a view's side",
    "gvcnn.patch": "Pixels along a transformer patch's side",
    "gvcnn.patches": "Patches read of each view; 0 for all",
    "gvcnn.early": "Backbone stages before the views are scored, if training starts from nothing",
    "gvcnn.keys": "Numbers by which the scorer compares views, if training starts from nothing",
    "gvcnn.tuned": "The backbone's last stages, which are trained",
    "gvcnn.fusion": "How views are joined: groups, counted or max",
    "gvcnn.metric": "Learn a metric",
}


class AdvancedSettings(QWidget):
    """Edits the starting weights, the seed and every setting of the recipe."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings: dict[str, Any] = {}  # those that differ from the recipe's
        self.rows: dict[str, QTreeWidgetItem] = {}
        self._recipe = ""
        self.init = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.init.setMaximumWidth(260)
        self.init.setAccessibleName("Start from")
        self.init.addItem("The recipe's choice", None)
        self.init.addItem("No weights", "none")
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.seed.setKeyboardTracking(False)
        self.seed.setAccessibleName("Seed")
        self.table = table("Setting", "Value", "Meaning", stretch=2)
        self.table.header().setSectionResizeMode(_VALUE, QHeaderView.ResizeMode.Fixed)
        self.table.setColumnWidth(_VALUE, 190)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.setEditTriggers(self.table.EditTrigger.NoEditTriggers)
        self._reset = button("Reset all", self.reset, "link")
        seed = row(label("Seed"), self.seed, margins=(12, 0, 0, 0))
        hint = label("Click a value to change it.", "muted")
        head = row(label("Start from"), self.init, seed, STRETCH, hint, self._reset)
        self.setLayout(column(head, framed(self.table), margins=(0, 10, 0, 0)))
        for signal in (self.table.itemClicked, self.table.itemActivated):
            signal.connect(lambda item: self.table.editItem(item, _VALUE))
        self.table.itemChanged.connect(self._edited)
        self.init.activated.connect(self.changed)
        self.seed.valueChanged.connect(self.changed)

    def offer(self, sets: list[Weights]) -> None:
        """List these sets of weights as choices to start from."""
        chosen = self.init.currentData()
        while self.init.count() > 2:
            self.init.removeItem(2)
        for place, weights in enumerate(sets, self.init.count()):
            self.init.addItem(weights.name, weights.name)
            self.init.setItemData(place, tooltip(purpose(weights)), Qt.ItemDataRole.ToolTipRole)
        self.init.setCurrentIndex(max(self.init.findData(chosen), 0) if chosen else 0)
        if self.init.currentData() != chosen:
            self.changed.emit()

    def show_recipe(self, recipe: str) -> None:
        """Show this recipe's settings, with the user's changes applied."""
        if recipe == self._recipe:
            return
        self._recipe, self.rows = recipe, {}
        self.table.clear()
        for name, value in flat_settings(RECIPES[recipe]).items():
            meaning = MEANINGS.get(name) or MEANINGS.get(name.rpartition(".")[2], "")
            item = self.rows[name] = QTreeWidgetItem([name, "", meaning])
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self._show(item, self.settings.get(name, value))
        self.table.addTopLevelItems(sorted(self.rows.values(), key=lambda i: "." in i.text(0)))

    def reset(self) -> None:
        """Discard all of the user's changes."""
        recipe, self._recipe, self.settings = self._recipe, "", {}
        with QSignalBlocker(self.seed):
            self.seed.setValue(0)
        self.init.setCurrentIndex(0)
        self.show_recipe(recipe)
        self.changed.emit()

    def _edited(self, item: QTreeWidgetItem) -> None:
        name, text = item.text(0), item.text(_VALUE).strip()
        usual = flat_settings(RECIPES[self._recipe])[name]
        try:
            value = json.loads(text) if text else usual
        except json.JSONDecodeError:
            value = text
        self.settings.pop(name, None)
        if json.dumps(value) != json.dumps(usual):
            self.settings[name] = value
        self._show(item, value)
        self.changed.emit()

    def _show(self, item: QTreeWidgetItem, value: object) -> None:
        with QSignalBlocker(self.table):
            item.setText(_VALUE, value if isinstance(value, str) else json.dumps(value))
            item.setToolTip(_VALUE, tooltip(item.text(_VALUE)))
            for place in (0, _VALUE):
                item.setFont(place, scaled_font(self.font(), 1, item.text(0) in self.settings))
