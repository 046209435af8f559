"""The causes of refusal that several formats share."""

from collections.abc import Iterator
from contextlib import contextmanager

from shapesearch_gui.errors import ReadError

# What a field of the wrong type or out of range raises
MALFORMED = (LookupError, ValueError, TypeError, AttributeError, ArithmeticError)


def cut_short() -> ReadError:
    return ReadError("The file is cut short. Download, copy or export it again.")


def damaged(what: str) -> ReadError:
    return ReadError(f"The file is damaged: {what}.")


def no_geometry() -> ReadError:
    return ReadError("The file holds no triangles or points.")


def not_a(format_name: str) -> ReadError:
    return ReadError(f"The content is not {format_name}, whatever the file's name says.")


def in_other_files() -> ReadError:
    return ReadError("This assembly keeps its parts in other files. Export it as a single file.")


def locked() -> ReadError:
    return ReadError("The archive is locked with a password. Unpack it first.")


def unusual_compression() -> ReadError:
    return ReadError("The archive has an unusual compression. Unpack it first.")


def nurbs(format_name: str) -> ReadError:
    return ReadError(f"The {format_name} holds NURBS surfaces. Export it as a mesh or as STEP.")


@contextmanager
def malformed(what: str) -> Iterator[None]:
    """Refuse a document whose fields are missing, of the wrong type or out of range.

    A scene description has hundreds of fields. Readers use them as the format defines them, and
    this turns the error that a wrong one raises into a refusal.
    """
    try:
        yield
    except MALFORMED as error:
        raise damaged(what) from error


@contextmanager
def disk_errors() -> Iterator[None]:
    """Turn an `OSError` into a refusal that has it as its cause."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ReadError("The file does not exist.") from error
    except OSError as error:
        raise ReadError(f"The file cannot be read: {error.strerror or error}.") from error
