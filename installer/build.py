"""Builds the installer for this system into dist/. Run it in the environment of tools.yml.

constructor packs Python, Qt, Annoy and a CPU build of torch from conda-forge. The wheels of all
else travel inside it, and finish.py installs them, so the user's machine needs no network.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from finish import NOTICES
from notices import notices

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORK = ROOT / "build" / "installer"
RUNTIME, STAGE, WHEELS = WORK / "runtime", WORK / "stage", WORK / "wheels"
CONDA = (sys.executable, "-m", "conda")
PIP = (RUNTIME / ("python.exe" if os.name == "nt" else "bin/python"), "-I", "-m", "pip")
UNUSED = ("libclang", "libllvm")  # 85 MB that only the generator of PySide's bindings needs
MOST_BYTES = 10**9


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def missing_from_runtime(requirements: list[str]) -> list[str]:
    """The packages, with their versions, that pip would add to the conda environment."""
    # conda-forge's PySide6 is these same modules under another name.
    wanted = [one for one in requirements if not one.startswith("PySide6")]
    report = json.loads(run(*PIP, "install", "--quiet", "--dry-run", "--report", "-", *wanted))
    return ["{name}=={version}".format_map(one["metadata"]) for one in report["install"]]


def oldest_glibc(wheels: list[Path]) -> str:
    """The oldest C library on which all these wheels run. conda-forge's packages need 2.28."""
    offered = (re.findall(r"manylinux_2_(\d+)", wheel.name) for wheel in wheels)
    return f"2.{max([28, *(min(map(int, minors)) for minors in offered if minors)])}"


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    shutil.rmtree(WORK, ignore_errors=True)
    shutil.copytree(HERE, STAGE)
    shutil.copy(ROOT / "LICENSE", STAGE)
    run(*CONDA, "env", "create", "--quiet", "--prefix", RUNTIME, "--file", HERE / "runtime.yml")
    listed = json.loads(run(*CONDA, "list", "--json", "--prefix", RUNTIME))
    if unused := [one["name"] for one in listed if one["name"].startswith(UNUSED)]:
        run(*CONDA, "remove", "--quiet", "--yes", "--force", "--prefix", RUNTIME, *unused)

    missing = missing_from_runtime(project["dependencies"])
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", WHEELS, ROOT, *missing)
    wheels = sorted(WHEELS.glob("*.whl"))
    (WHEELS / NOTICES).write_text(notices(RUNTIME, wheels), encoding="utf-8")
    shutil.make_archive(str(STAGE / "wheels"), "zip", WHEELS)

    os.environ["SHAPESEARCH_VERSION"] = project["version"]
    os.environ["SHAPESEARCH_GLIBC"] = oldest_glibc(wheels)
    run(sys.executable, "-m", "constructor", STAGE, "--output-dir", WORK)
    (built,) = WORK.glob("ShapeSearch-*")
    (ROOT / "dist").mkdir(exist_ok=True)
    installer = built.replace(ROOT / "dist" / built.name)
    size = installer.stat().st_size
    print(f"{installer}: {size / 1e6:.0f} MB")
    if size > MOST_BYTES:
        sys.exit("The installer is larger than 1 GB.")


if __name__ == "__main__":
    main()
