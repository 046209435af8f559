"""What a set of weights is: the networks' sizes, their preprocessing, and how they rank.

This is the content of `config.json`. A field that a file lacks has its default, so none changes.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from shapesearch_gui.rendering.cameras import Camera

FORMAT = 2
METHODS = ("gvcnn", "dlan")  # the descriptors that are trained, each with a field in `Config`

# Three cameras take the pose's word for what is up, and two doubt it. A model that was stood
# up wrongly then still shares views with its kind.
DEFAULT_CAMERAS = (
    Camera(305, 25),
    Camera(220, 25),
    Camera(280, 8),
    Camera(125, 25, "y"),
    Camera(125, 25, "x"),
)


@dataclass(frozen=True)
class GvcnnConfig:
    backbone: str = "vit_small_patch14_dinov2.lvd142m"  # timm's name
    cameras: tuple[Camera, ...] = DEFAULT_CAMERAS
    image: int = 154  # pixels along a view's side
    patch: int = 14  # a transformer's patch side
    patches: int = 46  # how many a transformer reads of each view; 0 for all
    early: int = 4  # the backbone's stages up to the raw view descriptor
    tuned: int = 0  # its last stages, whose weights are ours and not the pretrained ones
    fusion: Literal["groups", "counted", "max"] = "counted"  # see gvcnn/grouping.py
    metric: bool = True
    size: int = 256
    hidden: int = 0  # the classifier's hidden layer, if any
    keys: int = 0  # numbers by which the scorer compares a shape's views; 0 scores each alone


@dataclass(frozen=True)
class DlanConfig:
    points: int = 3000
    spheres: int = 100
    radii: tuple[float, float] = (0.3, 1.4)  # as shares of the bounding sphere's radius
    rotation: Literal["pca", "none", "random"] = "pca"
    context: bool = True  # also tell the network each sphere's size and proportions
    filters: tuple[int, ...] = (48, 64)
    layers: tuple[int, ...] = (512, 512, 512)
    compression: int = 256
    size: int = 128
    batch_norm: bool = True
    dropout: float = 0.0
    pooling: Literal["mean", "max"] = "mean"
    linear_output: bool = True  # the paper ends on a ReLU
    hidden: int = 0  # with a hidden layer, the classifier reads the pooled feature


@dataclass(frozen=True)
class Config:
    gvcnn: GvcnnConfig | None = field(default_factory=GvcnnConfig)
    dlan: DlanConfig | None = field(default_factory=DlanConfig)
    dlan_share: float = 0.2  # of the combined similarity
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by descriptor
    evidence: float = 0.0  # the weight of the class evidence, beside 1 for the shape
    description: str = ""
    format: int = FORMAT
    trained_on: str = ""  # how the hash of each file that training learnt from begins
    backbone_sha256: str = ""  # of the pretrained file that GVCNN was trained on
    others: dict[str, dict[str, Any] | None] = field(default_factory=dict)  # descriptors' settings
    # By descriptor: the fingerprints of earlier embeddings that can be searched with today's.
    supersedes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The networks that training began with. They describe the models of no trained class.
    start: "Config | None" = None
    probe: tuple[str, ...] = ()  # the classes on which SigLIP votes, if the set has a probe

    @property
    def methods(self) -> tuple[str, ...]:
        """The networks whose tensors the set holds. `Weights.methods` has all its descriptors."""
        return tuple(method for method in METHODS if getattr(self, method))

    @property
    def dlan_weight(self) -> float:
        """`dlan_share`. With the classes set aside, as among strangers, it is the start's."""
        return (self if self.classes or not self.start else self.start).dlan_share

    def keeps_start(self, method: str) -> bool:
        """Whether the descriptor's embeddings end on that of its starting network."""
        return self.start is not None and method in self.start.methods

    def shape_size(self, method: str, size: int) -> int:
        """The length of the shape part in the descriptor's embeddings, which are `size` long."""
        return (size - self.evidence_size(method)) // (1 + self.keeps_start(method))

    def evidence_size(self, method: str) -> int:
        """How many numbers of class evidence follow the shape part of its embeddings."""
        return len(self.classes.get(method, ())) if self.evidence else 0
