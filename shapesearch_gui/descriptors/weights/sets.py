"""A set of weights on disk: `config.json`, and a safetensors file for each descriptor."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from safetensors import SafetensorError

from shapesearch_gui.descriptors.config import FORMAT, METHODS, Config
from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.registry import descriptors_of
from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.descriptors.siglip.probe import Probe
from shapesearch_gui.descriptors.weights.fingerprints import fingerprint, first_fingerprint
from shapesearch_gui.errors import WeightsError
from shapesearch_gui.locations import bundled, data_folder
from shapesearch_gui.writing import replace_file

CONFIG_FILE = "config.json"
REPORT_FILE = "training.json"  # beside it, in the folder that training wrote
PROBE_FILE = "probe.safetensors"
TENSOR_FILES = (*(f"{method}.safetensors" for method in METHODS), PROBE_FILE)
# All that such a folder may hold. The config comes last, since it declares the set complete.
FILES = (*TENSOR_FILES, REPORT_FILE, CONFIG_FILE)
# Raised with any change to pose, views or spheres, so that old embeddings are made again.
PREPROCESSING = 2
START_PREFIX = "start."  # of the starting network's tensors, in the file of the trained one


@dataclass(frozen=True)
class Weights:
    name: str
    folder: Path
    config: Config
    descriptors: dict[str, Descriptor]
    fingerprints: dict[str, str]
    sizes: dict[str, int]
    start: "Weights | None" = None  # the networks of `Config.start`, which share its files
    prefix: str = ""  # of its own tensors' names in those files
    probe: Probe | None = None

    @property
    def methods(self) -> tuple[str, ...]:
        """The names of its descriptors."""
        return tuple(self.descriptors)

    def select(self, methods: Iterable[str]) -> list[Descriptor]:
        """These descriptors, in the table's order."""
        wanted = set(methods)
        return [one for name, one in self.descriptors.items() if name in wanted]

    @property
    def bundled(self) -> bool:
        return self.folder.parent == bundled("models_weights").resolve()

    def fingerprint(self, method: str) -> str:
        """Names the descriptor's vector space: equal fingerprints mean equal embeddings."""
        return self.fingerprints[method]

    def matches(self, method: str, fingerprint: str) -> bool:
        """Whether these weights made the embeddings that are stored under `fingerprint`.

        Those that releases up to 0.2.0 made count too. Their preprocessing differs for few
        models, so they can be searched with today's embeddings until they are made again. So can
        those that a bundled set made with its earlier scorer, which weighed the same views.
        """
        return method in self.methods and (
            fingerprint in (self.fingerprint(method), *self.config.supersedes.get(method, ()))
            or fingerprint == first_fingerprint(self.descriptors[method], self.file(method))
        )

    def size(self, method: str) -> int:
        """The length of the descriptor's embeddings."""
        return self.sizes[method]

    def shape_size(self, method: str) -> int:
        """The length of their shape part."""
        return self.config.shape_size(method, self.size(method))

    def file(self, method: str) -> Path:
        return tensor_file(self.folder, method)


def saved_folder() -> Path:
    return data_folder() / "weights"


def tensor_file(folder: Path, method: str) -> Path:
    """The bundled `quick` runs the networks of `default`, and shares its files."""
    if folder.name == "quick" and folder.parent == bundled("models_weights").resolve():
        folder = folder.with_name("default")
    return folder / f"{method}.safetensors"


def open_weights(source: str | Path = "default") -> Weights:
    """Weights by the name of a bundled or saved set, or by their folder.

    A name wins over a folder that happens to be called the same; write `./name` for the folder.
    """
    folders = [Path(source).expanduser()]
    if isinstance(source, str) and source == Path(source).name:
        # The user's first: a later release may bundle a set under a name that they have used.
        folders[:0] = [saved_folder() / source, bundled("models_weights") / source]
    folder = next((f.resolve() for f in folders if (f / CONFIG_FILE).is_file()), None)
    if folder is None:
        raise WeightsError(
            f"There are no weights at {source}: it is neither a folder with a {CONFIG_FILE} nor "
            "the name of a set. `shapesearch weights` lists the names."
        )
    config = read_config(folder / CONFIG_FILE)
    weights = _open(folder, config, descriptors_of(config))
    if config.probe and SIGLIP in weights.methods:
        with _reading(file := folder / PROBE_FILE):
            probe = Probe.read(file, weights.size(SIGLIP), len(config.probe))
        weights = replace(weights, probe=probe)
    if config.start is None:
        return weights
    networks = {name: one for name, one in descriptors_of(config.start).items() if one.trained}
    start = replace(_open(folder, config.start, networks), prefix=START_PREFIX)
    return replace(weights, start=start)


def _open(folder: Path, config: Config, descriptors: dict[str, Descriptor]) -> Weights:
    sizes, fingerprints = {}, {}
    for name, descriptor in descriptors.items():
        file = tensor_file(folder, name)
        with _reading(file):
            sizes[name] = descriptor.size(file) * (1 + config.keeps_start(name))
            sizes[name] += config.evidence_size(name)
        fingerprints[name] = fingerprint(descriptor, file, PREPROCESSING)
    return Weights(folder.name, folder, config, descriptors, fingerprints, sizes)


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, OSError, ValueError) as error:
        raise WeightsError(f"{file} is missing, damaged or foreign ({error}).") from error


def list_weights() -> list[Weights]:
    """The bundled sets, and then the user's. A damaged set is left out."""
    found = []
    for parent in (bundled("models_weights"), saved_folder()):
        for file in sorted(parent.glob(f"[!.]*/{CONFIG_FILE}")):
            try:
                found.append(open_weights(file.parent))
            except WeightsError:
                continue
    return found


def read_config(file: Path) -> Config:
    try:
        raw = msgspec.json.decode(file.read_bytes(), type=dict)
        if not {"format", *METHODS} <= raw.keys():
            raise WeightsError(f"{file} does not describe ShapeSearch weights.")
        if msgspec.convert(raw["format"], int) > FORMAT:
            raise WeightsError(f"{file} is from a newer release. Update ShapeSearch to use it.")
        config = msgspec.convert(raw, Config)
        descriptors_of(config)  # which checks their settings
    except (msgspec.DecodeError, OSError) as error:
        raise WeightsError(f"{file} is damaged ({error}).") from error
    if not config.methods:
        raise WeightsError(f"{file} describes no network.")
    if config.start and not set(config.start.methods) <= set(config.methods):
        raise WeightsError(f"{file} is damaged (it starts from a network that it lacks).")
    return config


def write_config(config: Config, folder: Path) -> None:
    replace_file(folder / CONFIG_FILE, msgspec.json.format(msgspec.json.encode(config)) + b"\n")


def remove_files(folder: Path) -> None:
    """Delete a set's own files, and its folder unless something else was put there."""
    for name in reversed(FILES):
        (folder / name).unlink(missing_ok=True)
    remove_if_empty(folder)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
