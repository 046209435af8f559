"""Turn a query with its filters into what is stored for a saved search, and back."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from shapesearch_gui.errors import LibraryError
from shapesearch_gui.library.pieces.query import Containing
from shapesearch_gui.library.records import (
    EVERYTHING,
    Entry,
    Example,
    Filter,
    PartOf,
    Picture,
    Query,
    SharedParts,
)
from shapesearch_gui.library.store import listing, saved_searches
from shapesearch_gui.library.store.database import Connection
from shapesearch_gui.library.store.saved_searches import Definition, StoredExample
from shapesearch_gui.locations import cache_folder
from shapesearch_gui.rendering import pictures

AnyQuery = Query | SharedParts | Containing
_PICTURE_SIDE = 1024  # pixels that are kept of a picture with no file


@dataclass(frozen=True)
class SavedSearch:
    """The arguments for `Library.search` or, without a `query`, the filter for `entries`."""

    query: AnyQuery | None = None
    where: Filter = EVERYTHING
    options: dict[str, Any] = field(default_factory=dict)  # such as "up"


def define(db: Connection, search: SavedSearch) -> Definition:
    query, kind = search.query or Query(), "similar"
    if isinstance(query, SharedParts):
        query, kind = Query((query.model,)), "shared parts"
    elif isinstance(query, Containing):
        query, kind = Query((query.piece,)), "containing"
    if search.query and not query.like and not query.words.strip():
        raise LibraryError("A search needs a model, a picture or words to look for.")
    where = {k: value for k, value in vars(search.where).items() if value != getattr(EVERYTHING, k)}
    if search.where.folder:
        where["folder"] = str(Path(search.where.folder).absolute())
    like, unlike = ([_stored(db, one) for one in side] for side in (query.like, query.unlike))
    options = {key: value for key, value in search.options.items() if value is not None}
    definition = Definition(like, unlike, query.words, where, options, kind)
    saved_searches.check(definition)
    return definition


def restore(db: Connection, definition: Definition) -> SavedSearch:
    like, unlike = (
        tuple(_example(db, one) for one in side) for side in (definition.like, definition.unlike)
    )
    query: AnyQuery | None = None
    if definition.kind == "containing":
        query = Containing(like[0])
    elif definition.kind == "shared parts":
        query = SharedParts(cast(Path | Entry, like[0]))
    elif like or definition.words:
        query = Query(like, unlike, definition.words)
    return SavedSearch(query, saved_searches.filter_of(definition), definition.options)


def _stored(db: Connection, example: Example) -> StoredExample:
    from PIL.Image import Image

    match example:
        case PartOf(model, number):
            whole = _stored(db, model)
            return StoredExample(whole.path, whole.hash, part=number)
        case Entry():
            return StoredExample(str(example.path), example.hash)
        case Picture(Image() as image, box):
            small, data = pictures.upright(image).copy(), io.BytesIO()
            small.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
            small.save(data, "PNG")
            return StoredExample(picture=True, box=box, png=data.getvalue())
        case Picture(str() | os.PathLike() as file, box):
            return StoredExample(str(Path(file).absolute()), picture=True, box=box)
        case Image():
            return _stored(db, Picture(example))
        case str() | os.PathLike() if pictures.is_picture(Path(example)):
            return _stored(db, Picture(example))
        case str() | os.PathLike() if Path(example).is_relative_to(cache_folder()):
            raise LibraryError(
                "A search with a painted region cannot be saved, since its file is not kept."
            )
        case str() | os.PathLike():
            entry = listing.at(db, Path(example))
            return _stored(db, entry) if entry else StoredExample(str(Path(example).absolute()))
    raise LibraryError("A search with a mesh in memory cannot be saved. Search with its file.")


def _example(db: Connection, stored: StoredExample) -> Example:
    path = Path(stored.path)
    if stored.png:
        return Picture(_decoded(stored.png), stored.box)
    if stored.picture:
        return Picture(path, stored.box)
    # As with marks: the same bytes at the path, else elsewhere, else what is at the path now.
    same = saved_searches.find_model(db, stored)
    model = listing.by_id(db, [same])[0] if same else listing.at(db, path) or path
    return PartOf(model, stored.part) if stored.part else model


def _decoded(png: bytes) -> Any:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
            if max(image.size) <= _PICTURE_SIDE:
                return image.copy()
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise LibraryError("The picture of this saved search is damaged.") from error
    raise LibraryError("The picture of this saved search is too large.")
