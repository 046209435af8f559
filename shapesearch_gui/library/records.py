"""What a library is asked with, and what it answers."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, Union

from shapesearch_gui.geometry.alignment.relation import Match
from shapesearch_gui.progress import MissingDescriptor

if TYPE_CHECKING:
    from PIL.Image import Image
    from trimesh import Trimesh

Sort = Literal[
    "name", "date", "size", "faces", "longest", "middle", "shortest", "volume", "area", "similarity"
]
Fold = Literal["none", "copies", "sizes"]


@dataclass(frozen=True, slots=True)
class Entry:
    """One model of the library. Its `id`, tags and favourite mark follow the file when it moves."""

    id: int
    path: Path  # /x/pack.zip/inner/part.stl for a model inside an archive
    name: str  # the file's name, safe to show even where its bytes are not text
    content: int  # shared by entries with the same bytes
    hash: str
    size: int  # bytes
    modified: float  # seconds since the epoch
    kind: str  # "mesh" or "points"
    vertices: int
    faces: int
    area: float
    extents: tuple[float, float, float]  # along the file's axes
    unit: str | None
    up: str | None  # the user's correction; `Library.up_of` gives the direction in effect
    favourite: bool
    tags: tuple[str, ...]
    offline: bool  # its drive or share was absent at the last scan
    sides: tuple[float, float, float]  # longest, middle and shortest, in the model's own frame
    volume: float | None  # None unless the mesh is closed enough to have one
    parts: int  # how many distinct ones it holds; 0 if it is one model
    plates: int  # of a slicer project


@dataclass(frozen=True, slots=True)
class IndexedPart:
    """One of the distinct parts that a file holds."""

    number: int  # from 1, in the file's order
    name: str
    count: int  # of its copies in the file
    content: int  # shared by the same part in any file and any pose, and by no entry
    area: float
    sides: tuple[float, float, float]
    volume: float | None
    groups: tuple[tuple[str, int], ...] = ()  # each plate or sub-assembly, with its copies there


@dataclass(frozen=True)
class PartOf:
    """One part of a model, to search with."""

    model: "str | os.PathLike[str] | Entry"
    number: int  # as in `IndexedPart`

    @property
    def path(self) -> Path:
        return self.model.path if isinstance(self.model, Entry) else Path(self.model)


@dataclass(frozen=True)
class SharedParts:
    """A search for the files that hold the same parts as this model, those with the most first."""

    model: "str | os.PathLike[str] | Entry"


@dataclass(frozen=True)
class Filter:
    """Which entries to list or to search among. An entry must pass every field that is set."""

    name: str = ""  # words that the file's name holds, in any order and letter case
    folder: Path | None = None  # at any depth; an archive counts as a folder
    tag: str | None = None
    favourite: bool = False
    # "About this big": the longest side, or the longest two or three, in any order. They are
    # millimetres, or the file's own numbers where it declares no unit.
    about: tuple[float, ...] = ()
    tolerance: float = 0.2  # of each side in `about`
    removed: bool = False  # list what the user has removed, in place of the library
    text: str = ""  # words that are each in the file's name, a folder's name or a tag
    untagged: bool = False
    collection: str | None = None  # a name from `Library.collections`
    trained_class: str | None = None  # one from `Library.trained_classes`
    candidates_for: str | None = None  # a tag that they lack, and that was not rejected for them


EVERYTHING = Filter()


@dataclass(frozen=True)
class Picture:
    """A photo, screenshot or drawing to search with, or the part of it that is in `box`."""

    source: "str | os.PathLike[str] | Image"
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom, in 0..1


# A path may be a model's or a picture's.
Example: TypeAlias = Union[str, os.PathLike[str], Entry, PartOf, Picture, "Trimesh", "Image"]


@dataclass(frozen=True)
class Query:
    """A search with several parts. It needs `words`, or something in `like`."""

    like: tuple[Example, ...] = ()
    unlike: tuple[Example, ...] = ()
    words: str = ""  # what the models should look like; their names play no part

    def __post_init__(self) -> None:
        for side in ("like", "unlike"):  # A list, or one example alone, is taken too.
            given = getattr(self, side)
            several = isinstance(given, list | tuple)
            object.__setattr__(self, side, tuple(given) if several else (given,))


@dataclass(frozen=True, slots=True)
class PieceFit:
    """Where a piece lies on a model, and how well."""

    matrix: tuple[tuple[float, ...], ...]  # (4, 4), from the piece's file into the model's
    share: float  # of the piece's surface that lies on the model, from 0 to 1
    tolerance: float  # how near counts as on it, in the model's units
    scale: float = 1.0  # not 1 if the piece is in other units
    verified: bool = True  # False if the file was out of reach, and stored points stood in for it
    without_table: bool = False  # `share` leaves out a plane that the piece stands on


@dataclass(frozen=True, slots=True)
class Hit:
    entry: Entry
    score: float  # a similarity that falls along the ranking; 1 for a copy, else at most 0.994
    copy: bool  # verified by its bytes or by alignment, and of the query's size and hand
    match: Match | None = None  # the verified relation: also scaled, mirrored, or a revision
    part: IndexedPart | None = None  # what matched, when it was not the whole file
    fit: PieceFit | None = None  # in a search with a piece
    shared: int = 0  # in a search for `SharedParts`, how many it has; `part` is the largest


@dataclass(frozen=True)
class Results:
    """The answer to one query."""

    query: Path | None  # of its first example that has one
    entry: Entry | None  # the query's own entry, when it is in the library
    hits: tuple[Hit, ...]
    method: str  # the one used: a descriptor's name when "combined" had no other
    missing: tuple[MissingDescriptor, ...] = ()  # what "combined" had to do without
    predicted_class: str | None = None  # with weights that know classes
    up: str = "auto"  # the direction that the query was embedded with
    hash: str = ""  # of the query's bytes
    title: str = ""  # the query in words, whatever its kind
    resembles: bool = True  # False if no model looks like the words or the picture
    unsearched: int = 0  # offline models that lack the embeddings which this query needs
    part: IndexedPart | None = None  # the query, when it was a `PartOf` the file at `query`
    plain: bool = False  # the piece is flat, or a bit of a ball or tube, so its hits tell little

    @property
    def notice(self) -> str | None:
        """Why the search did without a descriptor, in words."""
        return " ".join(map(str, self.missing)) or None


@dataclass(frozen=True)
class Problem:
    path: Path
    reason: str


@dataclass(frozen=True)
class Unreadable:
    """The files of one program whose format ShapeSearch cannot read."""

    program: str
    files: int
    export: str  # the format to save them in
    example: Path


@dataclass(frozen=True)
class Folder:
    path: Path
    models: int  # at any depth
    offline: bool = False
    excludes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Status:
    models: int
    offline: int
    problems: int
    weights: str  # the name or folder of the weights that search uses
    methods: tuple[str, ...]  # the descriptors that search has: ("dlan",) before GVCNN is added
    up: str
    previous_weights: str | None  # where `Library.go_back` leads
    next_weights: str | None  # a switch that has begun; the next `index` finishes it
    unreadable: int = 0  # 3D files of kinds that cannot be read; `Library.unreadable` has the kinds


@dataclass(frozen=True)
class Pending:
    """A descriptor that a second pass of indexing has yet to add to the library."""

    descriptor: str
    title: str
    download_bytes: int  # 0 if its network is on this machine
    declined: bool


@dataclass(frozen=True)
class IndexReport:
    """What one run of indexing did, in files."""

    added: int = 0
    changed: int = 0
    moved: int = 0
    deleted: int = 0
    unchanged: int = 0
    offline: int = 0
    problems: int = 0
    embedded: int = 0  # distinct contents that went through the networks
    unreadable: int = 0  # in the whole library, like `offline`
