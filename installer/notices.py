"""Gathers the licence of every package in the installer into one text."""

import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from email.parser import BytesHeaderParser
from pathlib import Path

_LICENCE_FILE = re.compile(r"/licenses/.*[^/]$|(^|/)(licen[cs]e|copying|notice)[^/]*$", re.I)
_HEAD = """ShapeSearch comes with the software below, unchanged, each under its own licence.
Its source is where conda-forge or the Python Package Index lists it under that name and version.
Libraries under the LGPL, such as Qt, are separate files that you may replace.
"""


def notices(environment: Path, wheels: Iterable[Path]) -> str:
    """For the packages of a conda environment, and for these wheels."""
    packages = [*_of_conda(environment), *map(_of_wheel, wheels)]
    rule = "=" * 100
    parts = (f"{rule}\n{title}\n{rule}\n{_text(files)}" for title, files in sorted(packages))
    return "\n".join([_HEAD, *parts])


def _of_conda(environment: Path) -> Iterator[tuple[str, list[bytes]]]:
    for file in (environment / "conda-meta").glob("*.json"):
        record = json.loads(file.read_bytes())
        licences = Path(record["extracted_package_dir"], "info", "licenses").rglob("*")
        title = f"{record['name']} {record['version']}: {record.get('license') or ''}"
        yield title, [one.read_bytes() for one in sorted(licences) if one.is_file()]


def _of_wheel(file: Path) -> tuple[str, list[bytes]]:
    with zipfile.ZipFile(file) as wheel:
        names = wheel.namelist()
        metadata = next(name for name in names if re.fullmatch(r"[^/]+-info/METADATA", name))
        about = BytesHeaderParser().parsebytes(wheel.read(metadata))
        classes = [one for one in about.get_all("Classifier", []) if one.startswith("License")]
        licence = about["License-Expression"] or about["License"] or "; ".join(classes)
        texts = [n for n in names if _LICENCE_FILE.search(n) and not n.endswith((".py", ".pyi"))]
        return f"{about['Name']} {about['Version']}: {licence}", [wheel.read(n) for n in texts]


def _text(files: list[bytes]) -> str:
    return "\n".join(file.decode(errors="replace") for file in dict.fromkeys(files))
