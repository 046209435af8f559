"""Embeds words and pictures into the space of SigLIP's views, on the CPU and without torch."""

import hashlib
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from shapesearch_gui.descriptors.downloads.hub import fetch, places
from shapesearch_gui.descriptors.inference.embedder import held
from shapesearch_gui.descriptors.inference.graph_cache import CachedExport, cached
from shapesearch_gui.descriptors.inference.runners import OnnxRunner
from shapesearch_gui.descriptors.siglip.download import TENSORS, TOKENISER, siglip_file
from shapesearch_gui.processes.child import ChildProcess
from shapesearch_gui.progress import Progress
from shapesearch_gui.rendering.pictures import squared

if TYPE_CHECKING:
    from PIL.Image import Image
    from tokenizers import CompiledTokenizer

PICTURE_SIDE = 224
_TOKENS, _PAD = 64, 1  # as SigLIP was trained: the end-of-text id fills the rest
_MOST_LETTERS = 2000  # more than 64 tokens can hold
# The second tells the network that "bush" is a thing and not a person.
_PROMPTS = ("{}", "a 3d rendering of a {}")
_REMEMBERED = 32  # queries, since each change of a filter asks again


class QueryEmbedder:
    """Each tower is loaded on first use. Any thread may call it."""

    def __init__(self, network: str) -> None:
        self._tensors = siglip_file(network, TENSORS)
        mark = hashlib.sha256(f"{network} {self._tensors.sha256}".encode()).hexdigest()[:16]
        self._exports = {
            part: CachedExport(
                f"siglip_{part}",
                mark,
                f"search by {purpose}",
                make,
                (network,),
                part != "tokeniser",
            )
            for part, purpose, make in (
                ("tokeniser", "words", _tokeniser_file),
                ("text", "words", _text_graph),
                ("picture", "pictures", _picture_graph),
            )
        }
        self._locks = {part: threading.Lock() for part in self._exports}
        self._towers: dict[str, Callable[[bytes], np.ndarray]] = {}
        self._tokeniser: CompiledTokenizer | None = None

    def prepare(self, progress: Progress) -> None:
        """Export what the cache lacks, if SigLIP is on this machine, so that no search has to."""
        with ChildProcess() as exporter:
            for wanted in self._exports.values():
                if not wanted.file.is_file() and any(places(self._tensors)):
                    cached(wanted, progress, exporter)

    def words(self, text: str, progress: Progress) -> np.ndarray:
        """A unit vector for the text, of which about the first 40 words count."""
        if not self._tokeniser:
            self._tokeniser = _compiled(cached(self._exports["tokeniser"], progress).content)
        ids = _token_ids(self._tokeniser, text)
        return self._tower("text", ids, progress)(ids.tobytes())

    def picture(self, image: "Image", progress: Progress) -> np.ndarray:
        """A unit vector for an upright RGB or RGBA image."""
        pixels = np.asarray(squared(image, PICTURE_SIDE))[None]
        return self._tower("picture", pixels, progress)(pixels.tobytes())

    def _tower(
        self, part: str, example: np.ndarray, progress: Progress
    ) -> Callable[[bytes], np.ndarray]:
        """A function of the bytes of an input like `example`, which remembers its last results."""
        with held(self._locks[part], progress):
            if part not in self._towers:
                runner = OnnxRunner(cached(self._exports[part], progress), hurry=True)

                @lru_cache(_REMEMBERED)
                def run(data: bytes) -> np.ndarray:
                    array = np.frombuffer(data, example.dtype).reshape(example.shape)
                    return runner([[array]])[0]["embedding"]

                self._towers[part] = run
        return self._towers[part]


def _compiled(tokeniser: bytes) -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    return Tokenizer.from_str(tokeniser.decode()).compile()


def _token_ids(tokeniser: "CompiledTokenizer", text: str) -> np.ndarray:
    """(prompts, 64). The tower reads the last place, which must hold the end of the text."""
    text = text[:_MOST_LETTERS].replace("_", " ").encode(errors="replace").decode()
    ids = np.full((len(_PROMPTS), _TOKENS), _PAD, np.int64)
    for row, prompt in zip(ids, _PROMPTS, strict=True):
        found = list(tokeniser.encode(prompt.format(text)).ids)[: _TOKENS - 1]
        row[: len(found)] = found
    return ids


def _tokeniser_file(network: str, progress: Progress) -> bytes:
    return fetch(siglip_file(network, TOKENISER), progress).read_bytes()


def _text_graph(network: str, progress: Progress) -> bytes:
    from shapesearch_gui.descriptors.inference.export import export
    from shapesearch_gui.descriptors.siglip.network import TextTower, read_tower

    state = read_tower(fetch(siglip_file(network, TENSORS), progress), "text_model")
    tokeniser = _compiled(_tokeniser_file(network, progress))
    return export(TextTower(state), [_token_ids(tokeniser, "an old wooden ship with three masts")])


def _picture_graph(network: str, progress: Progress) -> bytes:
    from shapesearch_gui.descriptors.inference.export import export
    from shapesearch_gui.descriptors.siglip.network import PictureTower, read_tower
    from shapesearch_gui.rendering.views import trial_views

    state = read_tower(fetch(siglip_file(network, TENSORS), progress), "vision_model")
    grey = trial_views(PICTURE_SIDE)
    example = np.stack([grey, grey[::-1], grey], -1)
    return export(PictureTower(state, PICTURE_SIDE), [example])
