"""The table of descriptors. A new one needs a subclass of `Descriptor`, and a row here."""

from shapesearch_gui.descriptors.config import Config
from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.dlan.descriptor import DlanDescriptor
from shapesearch_gui.descriptors.gvcnn.descriptor import GvcnnDescriptor
from shapesearch_gui.descriptors.siglip.descriptor import SiglipDescriptor

COMBINED = "combined"  # the method that ranks by all the descriptors together

# In the order of their columns in a fused vector.
DESCRIPTORS: list[type[Descriptor]] = [
    GvcnnDescriptor,
    DlanDescriptor,
    SiglipDescriptor,
]


def descriptors_of(config: Config) -> dict[str, Descriptor]:
    """The descriptors that a set of weights uses, by name."""
    return {
        kind.name: kind(config, settings)
        for kind in DESCRIPTORS
        if (settings := kind.settings_in(config)) is not None
    }


def methods() -> tuple[str, ...]:
    """What a search can rank by."""
    return COMBINED, *(kind.name for kind in DESCRIPTORS)


def named(name: str) -> type[Descriptor]:
    return next(kind for kind in DESCRIPTORS if kind.name == name)
