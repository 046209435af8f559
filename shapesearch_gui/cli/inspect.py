"""`shapesearch inspect`"""

import io
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from shapesearch_gui.cli.options import DeviceOption, JsonOption, LibraryOption, WeightsOption
from shapesearch_gui.cli.output import print_json, print_line, print_table, progress_bar
from shapesearch_gui.errors import LibraryError, ReadError, WeightsError
from shapesearch_gui.locations import data_folder

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.explanation.groups import GroupStudy
    from shapesearch_gui.descriptors.explanation.score import ScoreBreakdown
    from shapesearch_gui.descriptors.explanation.sphere_study import SphereStudy
    from shapesearch_gui.descriptors.weights.sets import Weights
    from shapesearch_gui.geometry.pose import Pose
    from shapesearch_gui.geometry.shape import Shape
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.progress import Progress

T = TypeVar("T")
LISTED = 5  # spheres in the table
SEARCHED = 200  # hits among which HIT is looked for, to give its score


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The model to inspect.")],
    hit: Annotated[
        Path | None, typer.Argument(metavar="[HIT]", help="A second model, to explain their match.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. Default: under your data folder."),
    ] = None,
    ring: Annotated[
        int, typer.Option(metavar="N", min=0, max=24, help="A ring of N views, such as 8 or 12.")
    ] = 0,
    spheres: Annotated[
        int, typer.Option(metavar="N", min=0, help="Spheres to draw: those that add most.")
    ] = 8,
    sphere: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The sphere to show; 1 is the smallest.")
    ] = None,
    channel: Annotated[
        str, typer.Option(metavar="NAME", help="density, offset-1, normals-11, normals-12...")
    ] = "density",
    up: Annotated[
        str | None, typer.Option(metavar="AXIS", help="FILE's up: auto, +y, +z and so on.")
    ] = None,
    weights: WeightsOption = None,
    device: DeviceOption = "auto",
    library: LibraryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write pictures and numbers of DLAN's spheres and GVCNN's view groups for a model."""
    from shapesearch_gui.descriptors.dlan.layout import CHANNELS
    from shapesearch_gui.descriptors.explanation.explainer import Explainer
    from shapesearch_gui.descriptors.explanation.groups import GroupStudy
    from shapesearch_gui.descriptors.explanation.saving import draw_figure
    from shapesearch_gui.descriptors.explanation.sphere_study import SphereStudy
    from shapesearch_gui.descriptors.weights.sets import open_weights
    from shapesearch_gui.library.library import Library
    from shapesearch_gui.library.paths import shown

    channels = [name.replace(" ", "-") for name in CHANNELS]
    if channel not in channels:
        raise typer.BadParameter(f"choose one of {', '.join(channels)}.", param_hint="--channel")
    paths = [file, hit] if hit else [file]
    with Library(library, device) as opened, progress_bar() as progress:
        used = open_weights(weights) if weights else opened.weights()
        if sphere and used.config.dlan and sphere > (count := used.config.dlan.spheres):
            raise typer.BadParameter(f"there are only {count} spheres.", param_hint="--sphere")
        shapes = [_read(opened, path, way) for path, way in zip(paths, (up, None), strict=False)]
        named = [(shown(path.name), *posed) for path, posed in zip(paths, shapes, strict=True)]
        call = partial(opened.run_in_worker, progress=progress)
        explainer = Explainer(opened.engine.embedder(used), call, progress)
        score = _score(opened, used, (file, hit), up, progress) if hit else None
        progress.stage("Drawing")
        files = {}

        def spheres_drawn() -> SphereStudy:
            study = SphereStudy.of(used, [explainer.regions(*model) for model in named])
            chosen = (0, sphere - 1) if sphere else None
            study = replace(
                study, score=score, shown=spheres, chosen=chosen, channel=channels.index(channel)
            )
            files["spheres.png"] = call(draw_figure, "spheres", study, shapes, None)
            return study

        def groups_drawn() -> GroupStudy:
            grouped = GroupStudy(tuple(explainer.view_groups(*m, ring) for m in named), score)
            files["view-groups.png"] = call(draw_figure, "groups", grouped, shapes, None)
            return grouped

        with ThreadPoolExecutor(1) as beside:
            later = beside.submit(_if_available, groups_drawn, progress)
            study, grouped = _if_available(spheres_drawn, progress), later.result()
    numbers = _numbers(paths, study, grouped) | {
        "weights": used.name,
        "score": asdict(score) if score else None,
    }
    files = dict(sorted(files.items()))
    files["numbers.json"] = json.dumps(numbers, indent=1).encode()
    files["arrays.npz"] = _arrays(len(paths), study, grouped)
    written = _write(out or data_folder() / "inspections" / file.name, files)
    if as_json:
        print_json(numbers | {"files": written})
    else:
        _print(numbers, score, written)


def _if_available(work: Callable[[], T], progress: "Progress") -> T | None:
    """Do the work, or say why its network cannot be used."""
    try:
        return work()
    except WeightsError as absent:
        progress.say(str(absent))
        return None


def _read(library: "Library", path: Path, up: str | None) -> "tuple[Shape, Pose]":
    from shapesearch_gui.geometry.pose import find_pose

    try:
        shape = library.read_shape(path)
    except ReadError as error:
        raise ReadError(f"{path}: {error}") from error
    up = up or library.up_at(path)
    return shape, library.run_in_worker(find_pose, shape, up)


def _score(
    library: "Library",
    used: "Weights",
    pair: tuple[Path, Path],
    up: str | None,
    progress: "Progress",
) -> "ScoreBreakdown | None":
    """How a search for one file scores the other, if the library has models and these weights."""
    try:
        if library.weights().fingerprints != used.fingerprints:
            return None
        results = library.search(pair[0], SEARCHED, up=up, progress=progress)
        return library.explain_score(results, pair[1], progress)
    except WeightsError as absent:
        progress.say(str(absent))
        return None


def _numbers(
    paths: list[Path], study: "SphereStudy | None", grouped: "GroupStudy | None"
) -> dict[str, Any]:
    from shapesearch_gui.descriptors.explanation import report

    models: list[dict[str, Any]] = [{"path": str(path)} for path in paths]
    for number, model in enumerate(models):
        if study:
            model["spheres"] = report.sphere_numbers(study, number)
        if grouped:
            model |= report.group_numbers(grouped, number)
    similarity = {"dlan": study.match.similarity} if study and study.match else {}
    if grouped and len(paths) == 2:
        similarity["gvcnn"] = float(grouped.models[0].shape @ grouped.models[1].shape)
    return {"format": report.FORMAT, "models": models, "similarity": similarity}


def _arrays(count: int, study: "SphereStudy | None", grouped: "GroupStudy | None") -> bytes:
    import numpy as np

    from shapesearch_gui.descriptors.explanation.report import arrays

    named = {
        prefix + name: array
        for model, prefix in enumerate(("", "hit_")[:count])
        for name, array in arrays(study, grouped, model).items()
    }
    np.savez_compressed(packed := io.BytesIO(), allow_pickle=False, **named)
    return packed.getvalue()


def _write(folder: Path, files: dict[str, bytes]) -> list[Path]:
    from shapesearch_gui.writing import NPZ, PNG, FileKind, replacing

    kinds = {".png": PNG, ".npz": NPZ, ".json": FileKind("a JSON file", suffix=".json")}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LibraryError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    for name, content in files.items():
        with replacing(folder / name, kinds[Path(name).suffix]) as draft:
            draft.write_bytes(content)
    return [folder / name for name in files]


def _print(numbers: dict[str, Any], score: "ScoreBreakdown | None", written: list[Path]) -> None:
    from shapesearch_gui.descriptors.explanation.score_diagram import score_rows

    rows = []
    for model in numbers["models"]:
        for group in model.get("groups", ()):
            share = None if group["share"] is None else f"{group['share']:.0%}"
            views = (f"{v} ({model['views'][v - 1]['score']:.2f})" for v in group["views"])
            rows.append((model["path"], f"{group['weight']:.3g}", share, ", ".join(views)))
    if rows:
        print_table(("Model", "Weight", "Share", "Views (score)"), rows)
        print_line()
    if "gvcnn" in numbers["similarity"]:
        pairs = sorted(numbers["models"][0]["views"], key=lambda view: -view["likeness"])
        print_table(
            ("View", "Counterpart", "Cosine"),
            [(v["view"], v["counterpart"], f"{v['likeness']:.3f}") for v in pairs],
        )
        print_line()
    if "dlan" in numbers["similarity"]:
        best = sorted(numbers["models"][0]["spheres"], key=lambda s: -s["adds"])[:LISTED]
        adds = f"Adds to {numbers['similarity']['dlan']:.3f}"
        print_table(
            ("Sphere", "Radius", adds, "Counterpart"),
            [
                (s["sphere"], f"{s['radius']:.2f}", f"{s['adds']:+.4f}", s["counterpart"])
                for s in best
            ],
        )
        print_line()
    if score:
        print_table(
            ("Descriptor", "Cosine", "Centred", "Share", "Adds"),
            [(name, *[""] * (4 - len(cells)), *cells) for name, *cells in score_rows(score)],
        )
        print_line()
    for file in written:
        print_line(file)
