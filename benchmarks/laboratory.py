"""What the papers' experiments share: the models, training runs, scores, tables and plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from shapesearch_gui import train
from shapesearch_gui.descriptors.fusion import unit
from shapesearch_gui.descriptors.weights.sets import REPORT_FILE, Weights, open_weights
from shapesearch_gui.training.data.dataset import Example, read_dataset
from shapesearch_gui.training.metrics import Retrieval, retrieval
from shapesearch_gui.training.workspace import Workspace

# As in the papers: no class evidence, no pull to other weights, and a linear classifier.
_PLAIN = {"evidence": 0, "keep": 0, "dlan.hidden": 0, "gvcnn.hidden": 0}
_LINES = (("#0072b2", "-"), ("#d55e00", "--"), ("#009e73", "-."), ("#555555", ":"))


@dataclass(frozen=True)
class Laboratory:
    examples: list[Example]
    out: Path
    length: float
    up: str
    seed: int

    @classmethod
    def of(
        cls, dataset: Path, out: Path, per_class: int, length: float, up: str, seed: int
    ) -> "Laboratory":
        found, random = read_dataset(dataset), np.random.default_rng(seed)
        chosen = [example for example in found if example.part == "test"]
        if not chosen:
            raise SystemExit(f"{dataset} has no test part.")
        for label in sorted({example.label for example in found}):
            members = [e for e in found if e.label == label and e.part == "train"]
            chosen += [members[i] for i in random.permutation(len(members))[:per_class]]
        return cls(chosen, out / f"{per_class}-{length:g}-{up}-{seed}", length, up, seed)

    @property
    def tests(self) -> list[Example]:
        return [example for example in self.examples if example.part == "test"]

    @property
    def cache(self) -> Path:
        return self.out / "features"

    def trained(
        self, name: str, method: str, settings: Mapping[str, Any], init: str | Path = "none"
    ) -> Weights:
        folder = self.out / name
        if (folder / REPORT_FILE).exists() and not Workspace(folder).resumable:
            return open_weights(folder)
        longer = {k: round(v * self.length) for k, v in settings.items() if k.endswith(".epochs")}
        return train(
            self.examples,
            folder,
            method=method,
            init=init,
            seed=self.seed,
            resume=True,
            settings={**_PLAIN, "up": self.up, **settings, **longer},
            cache=self.cache,
        )

    def score(self, rows: np.ndarray) -> Retrieval:
        """Each test model searches the others, by the cosine of `rows`."""
        return retrieval(unit(rows), np.array([example.label for example in self.tests]))

    def accuracy(self, logits: np.ndarray, classes: Sequence[str]) -> float:
        guesses = np.array(classes)[logits.argmax(1)]
        return 100 * float(np.mean(guesses == [example.label for example in self.tests]))

    def plot(self, name: str, panels: Mapping[str, Mapping[str, Retrieval]]) -> None:
        """Precision-recall curves, a panel for each comparison."""
        figure = Figure((4.2 * len(panels), 3.6), layout="constrained")
        for axes, (title, curves) in zip(
            figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True
        ):
            for (label, found), (colour, dashes) in zip(curves.items(), _LINES, strict=False):
                axes.plot(*zip(*found.curve(), strict=True), dashes, color=colour, label=label)
            axes.set(title=title, xlabel="Recall, %", xlim=(0, 100), ylim=(0, 100))
            axes.grid(alpha=0.3)
            axes.legend(loc="lower left")
        figure.axes[0].set_ylabel("Precision, %")
        figure.savefig(self.out.parent / f"{name}.png", dpi=100)


def table(title: str, columns: Sequence[str], rows: Mapping[str, Sequence[float]]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, values in rows.items():
        cells = (f"{value:.1f}" if value >= 1 else f"{value:.2f}" for value in values)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
