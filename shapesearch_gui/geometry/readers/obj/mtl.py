"""Finds and parses an OBJ's MTL files."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from shapesearch_gui.geometry.readers import tokens
from shapesearch_gui.geometry.readers.encoding import decoded, narrow

# The options before a map's file name, as in "-s 2 2 1 -clamp on wood.png"
_MAP_OPTIONS = re.compile(r"(?:-\w+(?:\s+(?:[-+.\d]+|on|off|[rgbmlz]))+\s+)*")
Block = dict[str, str]  # a material's statements by keyword; "map_kd" is a file's reference


def files_of(text: bytes, path: Path, read: Callable[[str], bytes]) -> list[str]:
    """The references of the MTL files that are tried, and of the textures that are used."""
    names = tokens.sections(text, "usemtl", np.empty(0))[0]
    blocks, tried = library(text, path, read) if len(names) > 1 else ({}, [])
    return [*tried, *filter(None, (blocks.get(name, {}).get("map_kd") for name in names))]


def library(
    text: bytes, path: Path, read: Callable[[str], bytes]
) -> tuple[dict[str, Block], list[str]]:
    """The blocks of the MTL files that the model names, or else of the one named like it.

    Also returns the references that were tried. `read` gives no bytes for a missing file.
    """
    blocks: dict[str, Block] = {}
    tried: dict[str, None] = {}
    lines = tokens.sections(text, "mtllib", np.empty(0))[0][1:]
    for references in (lines, " ".join(lines).split(), [f"{path.stem}.mtl"]):
        for reference in (given.strip('"') for given in references):
            if reference not in tried:
                tried[reference], folder = None, reference.replace("\\", "/").rpartition("/")[0]
                blocks |= _blocks(read(reference), folder)
        if blocks:
            break
    return blocks, list(tried)


def _blocks(data: bytes, folder: str) -> dict[str, Block]:
    blocks: dict[str, Block] = {}
    block: Block = {}
    for line in decoded(narrow(data).splitlines()):
        keyword, rest = [*line.strip().split(None, 1), "", ""][:2]
        if keyword.lower() == "newmtl":
            block = blocks[rest] = {}
        elif keyword.lower() == "map_kd":
            rest = _MAP_OPTIONS.sub("", rest, 1).strip('"')
            rest = f"{folder}/{rest}" if folder and rest else rest
        block[keyword.lower()] = rest
    return blocks
