"""How large a model may be. Each limit is checked before the memory for it is taken."""

from shapesearch_gui.errors import ReadError

FILE_BYTES = 2_500_000_000  # also of an archive's member; a binary STL reaches FACES at this size
FACES = 50_000_000  # triangles, every placed copy counted
VERTICES = 3 * FACES
PLACEMENTS = 1_000_000  # nodes of a scene, every use counted
SCENE_DEPTH = 500
ARCHIVE_DEPTH = 3  # a ZIP in a ZIP in a ZIP
EXPANSION = 200  # unpacked bytes for each packed one; real models reach about 30
EXPANSION_FREE_BYTES = 64_000_000  # below this size any ratio is harmless


def check_bytes(size: int) -> None:
    if size > FILE_BYTES:
        raise ReadError(f"The model is larger than the limit of {FILE_BYTES / 1e9:g} GB.")


def expands_fairly(packed: int, unpacked: int) -> bool:
    return unpacked <= max(EXPANSION_FREE_BYTES, EXPANSION * packed)


def check_expansion(packed: int, unpacked: int) -> None:
    if not expands_fairly(packed, unpacked):
        raise ReadError(
            f"The data would unpack to more than the limit of {EXPANSION} times its size."
        )


def check_counts(faces: int = 0, vertices: int = 0) -> None:
    if faces > FACES:
        raise ReadError(f"The model has more than the limit of {FACES:,} triangles.")
    if vertices > VERTICES:
        raise ReadError(f"The model has more than the limit of {VERTICES:,} vertices.")


def check_placements(count: int) -> None:
    if count > PLACEMENTS:
        raise ReadError(f"The scene places more than the limit of {PLACEMENTS:,} parts.")


def too_deep() -> ReadError:
    return ReadError(f"The scene is nested deeper than the limit of {SCENE_DEPTH}.")
