"""Where the bundled files, the user's data and the caches are."""

import os
from pathlib import Path

import platformdirs

DATABASE = "library.db"  # in each library's folder
_PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """`resources` or `models_weights`: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / folder
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def data_folder() -> Path:
    """What the user would miss: libraries, saved weights and preferences."""
    return Path(os.environ.get("SHAPESEARCH_DATA") or platformdirs.user_data_dir("ShapeSearch"))


def cache_folder() -> Path:
    """What rebuilds itself when deleted."""
    return Path(os.environ.get("SHAPESEARCH_CACHE") or platformdirs.user_cache_dir("ShapeSearch"))
