"""A name for new weights."""

import re
from itertools import count

from shapesearch_gui.descriptors.weights.sets import list_weights


def free_name(title: str) -> str:
    """Make a valid, unused name for weights from `title`. It reads the disk."""
    stem = " ".join(re.findall(r"\w+(?:[.+-]\w+)*", title))[:60].strip(" .+-") or "My models"
    taken = {weights.name.casefold() for weights in list_weights()}
    names = (f"{stem} {number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name.casefold() not in taken)
