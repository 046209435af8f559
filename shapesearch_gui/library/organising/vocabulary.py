"""The things that a collection can be named after.

SigLIP's text tower takes a minute over them all, so their embeddings are bundled.
"""

import re
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import save

_IRREGULAR = {
    "person": "people",
    "man": "men",
    "woman": "women",
    "snowman": "snowmen",
    "foot": "feet",
    "tooth": "teeth",
    "mouse": "mice",
    "cactus": "cacti",
    "mech": "mechs",
    "knife": "knives",
    "leaf": "leaves",
    "loaf": "loaves",
    "shelf": "shelves",
    "wolf": "wolves",
    "half": "halves",
    "tomato": "tomatoes",
    "potato": "potatoes",
}
_UNCOUNTED = {"fish", "sheep", "deer", "dice", "grass", "wheat", "bamboo", "sushi", "fruit"}


@cache
def things() -> list[str]:
    """In alphabetical order, like the rows of `siglip.names.name_vectors`."""
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return sorted(thing for line in lines if line[:1] not in "#" for thing in line.split(", "))


def packed(vectors: np.ndarray) -> bytes:
    """The bundled file, from a row for each thing. Only directions matter, so no scale is kept."""
    rows = np.round(127 * vectors / abs(vectors).max(1, keepdims=True)).astype(np.int8)
    return save(dict(zip(things(), rows, strict=True)))


@lru_cache(10_000)
def plural(thing: str) -> str:
    """Such as "chests of drawers". A word that looks plural already stays as it is."""
    head, joint, rest = thing.partition(" of ")
    before, space, noun = head.rpartition(" ")
    if noun in _IRREGULAR:
        noun = _IRREGULAR[noun]
    elif noun in _UNCOUNTED or not noun.isascii() or re.search(r"[^su]s$", noun):
        pass
    elif re.search(r"(s|x|z|ch|sh)$", noun):
        noun += "es"
    else:
        noun = noun[:-1] + "ies" if re.search(r"[^aeiou]y$", noun) else noun + "s"
    return before + space + noun + joint + rest
