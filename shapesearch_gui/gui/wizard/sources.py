"""Where the wizard's labelled models come from, and reading them. This runs in a job."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shapesearch_gui.errors import TrainingError
from shapesearch_gui.library.library import Library
from shapesearch_gui.library.paths import shown
from shapesearch_gui.library.records import Filter
from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.copies import Verdicts, aligner
from shapesearch_gui.training.data.dataset import Example, example_at, read_dataset
from shapesearch_gui.training.data.vetting import Look, Survey, look, read_looks, survey

PICTURES = 5  # of each class


@dataclass(frozen=True)
class Source:
    kind: str  # "folder", "samples", "folders" or "tags"; the last two are the library's
    title: str
    folder: Path | None = None


def gather(source: Source, library: Library, workers: Workers, progress: Progress) -> list[Example]:
    progress.stage("Looking for models")
    if source.folder:  # In a worker, the walk through a huge folder can be cancelled.
        return workers.call(read_dataset, source.folder, progress=progress)
    return _by_tag(library) if source.kind == "tags" else _by_folder(library)


def _by_tag(library: Library) -> list[Example]:
    examples = [
        Example(str(entry.path), tag)
        for tag in library.tags()
        for entry in library.entries(Filter(tag=tag))
    ]
    if not examples:
        raise TrainingError(
            "No model in the library has a tag. Select the models of one kind in the main window, "
            "and give them one."
        )
    return examples


def _by_folder(library: Library) -> list[Example]:
    """An added folder's subfolders are classes. If it has none, it is a class itself."""
    examples = []
    for top in library.folders():
        paths = [entry.path for entry in library.entries(Filter(folder=top.path))]
        inside = [
            found for path in paths if path != top.path and (found := example_at(path, top.path))
        ]
        examples += inside or [
            Example(str(p), shown(top.path.name)) for p in paths if p != top.path
        ]
    if not examples:
        raise TrainingError(
            "The library has no folders of models yet. Add some in the main window."
        )
    return examples


def by_class(examples: Sequence[Example]) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for example in examples:
        paths[example.label].append(example.path)
    return paths


def pictured(paths: Sequence[str]) -> Sequence[str]:
    """Those of a class that stand for it."""
    return paths[:: max(len(paths) // PICTURES, 1)][:PICTURES]


def vet(
    examples: Sequence[Example],
    looks: dict[str, Look],
    verdicts: Verdicts,
    workers: Workers,
    progress: Progress,
) -> Survey:
    """Survey the examples. `looks` and `verdicts` keep what was read and aligned, for next time."""
    drawn = {path for paths in by_class(examples).values() for path in pictured(paths)}
    paths = sorted((example.path for example in examples), key=lambda path: path not in drawn)
    read_looks(
        paths, looks, lambda p: workers.call(look, p, p in drawn, progress=progress), progress
    )
    return survey(examples, looks, aligner(workers, progress, verdicts))
