"""Indexing speed, beside the script that someone would write for the same job today.

    xvfb-run -a python benchmarks/indexing.py DATA/psb --glob '*/test/*'

Our time is that of the whole `shapesearch index` command, start-up and thumbnails included, after
one warm-up run. The script's leaves its start-up out, and is taken on an even sample of the files:
trimesh reads, pyvista draws 12 views of 224 pixels, and DINOv2-small embeds them in float32.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyvista
import timm
import torch
import trimesh

from shapesearch_gui.descriptors.config import GvcnnConfig
from shapesearch_gui.geometry.readers import SUFFIXES
from shapesearch_gui.rendering.cameras import ring


def ours(files: list[Path], weights: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        (models := Path(scratch, "models")).mkdir()
        for i, file in enumerate(files):
            shutil.copy(file, models / f"{i}{file.suffix}")
        command = [sys.executable, "-m", "shapesearch_gui", "index", models, "--weights", weights]
        started = time.perf_counter()
        subprocess.run(
            [*command, "--library", Path(scratch, "library")], check=True, capture_output=True
        )
        return (time.perf_counter() - started) / len(files)


@torch.inference_mode()
def scripted(files: list[Path]) -> float:
    network = timm.create_model(GvcnnConfig.backbone, pretrained=True, img_size=224).eval()
    network.to(device := "cuda" if torch.cuda.is_available() else "cpu")
    window = pyvista.Plotter(off_screen=True, window_size=[224, 224])
    window.show(auto_close=False)
    finished = []
    for file in (files[0], *files):  # the first pass warms up
        window.add_mesh(pyvista.wrap(trimesh.load_mesh(file)), name="model")
        pictures = []
        for camera in ring(12):
            window.view_vector(camera.basis[2], camera.basis[1], render=True)
            pictures.append(torch.tensor(window.screenshot().copy()).movedim(-1, 0))
        network(torch.stack(pictures).to(device) / 127.5 - 1).mean(0).cpu()
        finished.append(time.perf_counter())
    return (finished[-1] - finished[0]) / len(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--glob", default="**/*")
    parser.add_argument("--sample", type=int, default=20, help="how many files the script gets")
    parser.add_argument("--weights", default="default")
    args = parser.parse_args()
    files = sorted(f for f in args.folder.glob(args.glob) if f.suffix.lower() in SUFFIXES)
    ours(files[:4], args.weights)
    quick, slow = ours(files, args.weights), scripted(files[:: max(len(files) // args.sample, 1)])
    print(f"{quick * 1e3:.1f} ms a model against {slow * 1e3:.0f} ms: {slow / quick:.1f}x")


if __name__ == "__main__":
    main()
