"""The unlabelled models that the bundled weights learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapesearch_gui.processes.workers import Workers
from shapesearch_gui.progress import Progress
from shapesearch_gui.training.data.dataset import read_dataset
from shapesearch_gui.training.data.features import FeatureStore
from shapesearch_gui.training.data.training_set import point_store, read_all

_MOST_OF_A_PACK = 130
_TOO_ALIKE = 0.025  # in every element of the signature; thins out size variants


@dataclass(frozen=True)
class CorpusFolder:
    """A folder of models to learn from."""

    folder: Path  # with a subfolder for each pack
    up: str | None  # one of `pose.UPS`, if its models are known to stand upright


@dataclass(frozen=True, eq=False)
class Corpus:
    """The chosen models. The lists have an item for each."""

    paths: list[str]
    contents: list[str]
    packs: np.ndarray
    ups: list[str | None]
    points: FeatureStore

    def every(self, nth: int) -> "Corpus":
        """The corpus of every `nth` model."""
        return Corpus(
            self.paths[::nth], self.contents[::nth], self.packs[::nth], self.ups[::nth], self.points
        )


def choose_corpus(
    sources: Sequence[CorpusFolder], points: int, cache: Path, progress: Progress
) -> Corpus:
    """Choose varied models, by limiting each pack and leaving out near copies."""
    store, random = point_store(cache, points), np.random.default_rng(0)
    chosen: list[tuple[str, str, str, str | None]] = []
    signatures: list[np.ndarray] = []
    for source in sources:
        examples = read_dataset(source.folder)
        with Workers() as workers:
            summaries = read_all([example.path for example in examples], store, workers, progress)
        contents = {
            path: summary.content for path, summary in summaries.items() if not summary.reason
        }
        for pack in sorted({example.label for example in examples}):
            paths = [e.path for e in examples if e.label == pack and e.path in contents]
            limit = len(chosen) + _MOST_OF_A_PACK
            for path in (paths[i] for i in random.permutation(len(paths))):
                signature = store.read(contents[path], "signature")
                alike = signatures and (np.abs(signatures - signature) < _TOO_ALIKE).all(1).any()
                if not alike and len(chosen) < limit:
                    signatures.append(signature)
                    chosen.append((path, contents[path], f"{source.folder.name}/{pack}", source.up))
    paths, hashes, packs, ups = map(list, zip(*chosen, strict=True))
    return Corpus(paths, hashes, np.array(packs), ups, store)
