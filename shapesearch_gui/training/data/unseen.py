"""Chooses the models on which to score weights: those that they were not trained on."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from shapesearch_gui.descriptors.weights.sets import REPORT_FILE, Weights
from shapesearch_gui.errors import TrainingError
from shapesearch_gui.geometry.readers.sources import content_hash
from shapesearch_gui.geometry.signature import signature
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.copies import copy_checker
from shapesearch_gui.training.data.dataset import LEAST_PER_CLASS, Example
from shapesearch_gui.training.data.features import worker_loader
from shapesearch_gui.training.data.vetting import FileSummary, read_summaries, vet_examples
from shapesearch_gui.training.workspace import read_report

_DIGITS = 12  # that `Config.trained_on` keeps of a content hash


def trained_on(contents: Sequence[str], init: Weights | None) -> str:
    """The value of `Config.trained_on` after training on these contents, starting from `init`."""
    inherited = init.config.trained_on.split() if init else []
    return " ".join(sorted({*inherited, *(content[:_DIGITS] for content in contents)}))


def unseen_examples(
    examples: Sequence[Example], weights: Weights, progress: Progress
) -> tuple[list[Example], list[Example]]:
    """Choose the queries, and further models to search among.

    The queries are the test part or, without one, all the models, less any that the weights were
    trained on and their copies. Without a test part, those are the further models.
    """
    tested = any(example.part == "test" for example in examples)
    if tested and not any(weights.config.classes.values()):  # the training part cannot matter
        examples = [example for example in examples if example.part == "test"]
    summaries: dict[str, FileSummary] = {}
    with Workers() as workers:
        load = worker_loader(workers, progress)

        def summarise(path: str) -> FileSummary:
            return FileSummary(signature(load(path)), content_hash(Path(path)))

        read_summaries([example.path for example in examples], summaries, summarise, progress)
        trained = _trained_examples(examples, summaries, weights, tested, progress)
        if tested and not any(e.part == "train" for e in trained):
            examples = [example for example in examples if example.part == "test"]
        least = LEAST_PER_CLASS if trained and not tested else 0
        found = vet_examples(examples, summaries, copy_checker(workers, progress), least)
    found.report(progress)
    family = dict(zip(found.examples, found.copy_groups, strict=True))
    seen = {family[example] for example in trained if example in family}
    repeats = set(found.repeats if trained and not tested else ())  # any weights find those
    usable = [e for e in found.examples if e.path not in repeats and tested == (e.part == "test")]
    queries, known = ([e for e in usable if (family[e] in seen) == side] for side in (False, True))
    if known and not queries:
        raise TrainingError(f"The weights {weights.name} were trained on all of these models.")
    if known:
        progress.say(
            f"Scoring only the {len(queries):,} models that the weights were not trained on, "
            f"and not the other {len(known):,}."
        )
    return queries, [] if tested else known


def _trained_examples(
    examples: Sequence[Example],
    summaries: Mapping[str, FileSummary],
    weights: Weights,
    tested: bool,
    progress: Progress,
) -> list[Example]:
    """The examples that the weights were trained on."""
    if hashes := set(weights.config.trained_on.split()):
        return [e for e in examples if summaries[e.path].content[:_DIGITS] in hashes]
    # Weights from releases up to 0.2.0 record only their classes and, in a report, the held-out.
    classes = {label for labels in weights.config.classes.values() for label in labels}
    likely = [e for e in examples if e.part == "train" and e.label in classes]
    if tested or not likely:
        return likely
    if not (weights.folder / REPORT_FILE).is_file():
        progress.say(
            f"The weights {weights.name} do not say which models they were trained on, so all are "
            "scored. Give the folder that `train` wrote to score only the held-out ones."
        )
        return []
    held = {(e.label, Path(e.path).name) for e in read_report(weights.folder).held_out}
    others = [e for e in likely if (e.label, Path(e.path).name) not in held]
    return others if len(others) < len(likely) else []
