"""How a viewport's model is to be drawn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    background: str = "white"
    clay: str = "white"
    opacity: float = 1  # Below 1, the model is clay.
    coloured: bool = False  # in the file's own colours, if it has any
