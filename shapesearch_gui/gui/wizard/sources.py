"""Finds and reads the wizard's labelled models. These functions run in a job."""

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
from shapesearch_gui.training.comparison import LibraryInUse
from shapesearch_gui.training.data.copies import CopyVerdicts, copy_checker
from shapesearch_gui.training.data.dataset import Example, example_at, read_dataset
from shapesearch_gui.training.data.vetting import (
    FileSummary,
    VettedExamples,
    read_summaries,
    summarise_file,
    vet_examples,
)
from shapesearch_gui.training.other_models import sample_others

PICTURES = 5  # of each class


@dataclass(frozen=True)
class DataSource:
    """Where the labelled models come from."""

    kind: str  # "folder", "samples", "folders" or "tags"; the last two are the library's
    title: str
    folder: Path | None = None


def find_examples(
    source: DataSource, library: Library, workers: Workers, progress: Progress
) -> list[Example]:
    """List the source's models with their classes."""
    progress.stage("Looking for models")
    if source.folder:  # In a worker, the walk through a huge folder can be cancelled.
        return workers.call(read_dataset, source.folder, progress=progress)
    examples = _by_tag(library) if source.kind == "tags" else _by_folder(library)
    if not examples:
        raise TrainingError(
            "The library has no folders of models yet. Add some in the main window."
        )
    return examples


def library_in_use(library: Library, trained: Sequence[Example]) -> LibraryInUse:
    """Describe the library for a comparison, with a sample of its models outside the classes."""
    declined = [one.descriptor for one in library.pending() if one.declined]
    others = sample_others(_by_folder(library), trained)
    return LibraryInUse(library.weights().folder, library.up_of(None), declined, others)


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
    return examples


def by_class(examples: Sequence[Example]) -> dict[str, list[str]]:
    """The examples' paths, by class."""
    paths = defaultdict(list)
    for example in examples:
        paths[example.label].append(example.path)
    return paths


def thumbnail_paths(paths: Sequence[str]) -> Sequence[str]:
    """The few paths of a class whose thumbnails are shown."""
    return paths[:: max(len(paths) // PICTURES, 1)][:PICTURES]


def read_and_vet(
    examples: Sequence[Example],
    summaries: dict[str, FileSummary],
    verdicts: CopyVerdicts,
    workers: Workers,
    progress: Progress,
) -> VettedExamples:
    """Read and vet the examples. `summaries` and `verdicts` cache the work between calls."""
    drawn = {path for paths in by_class(examples).values() for path in thumbnail_paths(paths)}
    paths = sorted((example.path for example in examples), key=lambda path: path not in drawn)
    read_summaries(
        paths,
        summaries,
        lambda p: workers.call(summarise_file, p, p in drawn, progress=progress),
        progress,
    )
    return vet_examples(examples, summaries, copy_checker(workers, progress, verdicts))
