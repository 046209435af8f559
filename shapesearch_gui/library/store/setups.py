"""Which weights and up direction a library is embedded with, and changing from one to another."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from shapesearch_gui.errors import Cancelled, LibraryError, WeightsError
from shapesearch_gui.library.file_tasks import EDITION
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.sql import (
    AMONG,
    Connection,
    id_list,
    put_setting,
    scalar,
    setting,
)

if TYPE_CHECKING:
    from shapesearch_gui.descriptors.weights.sets import Weights

_SETTLED = "all embedded with"


@dataclass(frozen=True)
class Setup:
    weights: str = "default"  # a name, or an absolute folder
    up: str = "auto"
    fingerprints: dict[str, str] = field(default_factory=dict)  # by descriptor

    @property
    def spaces(self) -> dict[str, int]:
        """Each descriptor's key in the table of embeddings."""
        return {m: _number(m, mark, self.up) for m, mark in self.fingerprints.items()}

    @property
    def key(self) -> str:
        return f"{_number(*sorted(self.spaces.values())):x}"

    def keeping(self, methods: Collection[str]) -> "Setup":
        kept = {method: mark for method, mark in self.fingerprints.items() if method in methods}
        return replace(self, fingerprints=kept)

    def agrees(self, other: "Setup") -> bool:
        """Whether the two are the same but for a descriptor that one has yet to add."""
        mine, theirs = self.fingerprints.items(), other.fingerprints.items()
        same_choice = (self.weights, self.up) == (other.weights, other.up)
        return same_choice and (mine <= theirs or theirs <= mine)

    def fits(self, weights: "Weights") -> bool:
        return all(
            method in weights.methods and weights.matches(method, mark)
            for method, mark in self.fingerprints.items()
        )


@dataclass(frozen=True)
class Setups:
    current: Setup = field(default_factory=Setup)  # what search uses
    previous: Setup | None = None  # its embeddings are kept, for going back
    next: Setup | None = None  # being computed
    # Those that hold the only embeddings of some models, such as ones on an absent drive.
    earlier: tuple[Setup, ...] = ()

    @property
    def all(self) -> list[Setup]:
        return [setup for setup in (self.current, self.previous, self.next, *self.earlier) if setup]


def stored(db: Connection) -> Setups:
    saved = json.loads(setting(db, "setups") or "{}")
    earlier = tuple(Setup(**setup) for setup in saved.pop("earlier", ()))
    roles = {role: Setup(**setup) for role, setup in saved.items() if setup}
    return Setups(**roles, earlier=earlier)


def open_weights(setup: Setup, exact: bool = True) -> "Weights":
    """The setup's weights, even if renamed. Unless `exact`, changed ones of its name will do."""
    from shapesearch_gui.descriptors.weights import sets

    try:
        weights = sets.open_weights(setup.weights)
    except WeightsError as error:
        trouble = f"This library's weights cannot be opened. {error} Choose other weights."
    else:
        if not exact or setup.fits(weights):
            return weights
        trouble = f"The weights {setup.weights} have changed. Index the library again."
    for weights in sets.list_weights() if setup.fingerprints else ():
        if setup.fits(weights):
            return weights
    raise WeightsError(trouble)


def choose(
    setups: Setups, name: str | os.PathLike[str] | None, up: str | None
) -> tuple[Setup, "Weights"]:
    """The setup that the user asks for; what they leave out is as the library remembers."""
    from shapesearch_gui.descriptors.weights import sets

    last = setups.next or setups.current
    weights = sets.open_weights(os.fspath(name)) if name else open_weights(last, exact=False)
    # Bundled and saved sets go by name, which outlives a move of the program or its data.
    named = weights.bundled or weights.folder.parent == sets.saved_folder().resolve()
    reference = weights.name if named else str(weights.folder)
    marks = {method: weights.fingerprint(method) for method in weights.methods}
    return Setup(reference, check_up(up or last.up), marks), weights


def check_up(up: str) -> str:
    if up != "auto":
        from shapesearch_gui.geometry.pose import UPS

        up = up.lower() if len(up) > 1 else f"+{up.lower()}"
        if up not in UPS:
            raise LibraryError(f"Up must be auto or one of {', '.join(UPS)}, not {up!r}.")
    return up


def begin(database: Database, target: Setup) -> None:
    """Note that the library is on its way to `target`, so that a later run carries on."""
    with database.write() as db:
        setups = stored(db)
        _store(db, replace(setups, next=None if target.agrees(setups.current) else target))


def finish(db: Connection, target: Setup) -> None:
    """Let search use `target` from now on."""
    setups = stored(db)
    if target.agrees(setups.current):
        earlier = _needed(db, target, (setups.current, *setups.earlier))
        _store(db, replace(setups, current=target, earlier=earlier))
        return
    if not setups.next or not target.agrees(setups.next):
        raise Cancelled("The switch of weights was given up.")
    old = setups.current
    # Weights that were overwritten under the same name are not there to go back to.
    replaced = (old.weights, old.up) == (target.weights, target.up)
    worth_keeping = not replaced and scalar(db, "SELECT 1 FROM entries")
    earlier = _needed(db, target, (old, *setups.earlier))
    _store(db, Setups(target, old if worth_keeping else None, earlier=earlier))
    _delete_unused_embeddings(db)


def drop_unneeded(db: Connection) -> None:
    """Forget the earlier setups whose models now have current embeddings."""
    setups = stored(db)
    if (earlier := _needed(db, setups.current, setups.earlier)) != setups.earlier:
        _store(db, replace(setups, earlier=earlier))
        _delete_unused_embeddings(db)


def embedded_with(setup: Setup) -> str:
    """SQL that holds if the setup has embedded the content of the row `e`."""
    sql = "EXISTS (SELECT 1 FROM embeddings v WHERE v.content = e.content AND space = {})"
    return f"({' AND '.join(map(sql.format, setup.spaces.values())) or 0})"


def _needed(db: Connection, current: Setup, older: tuple[Setup, ...]) -> tuple[Setup, ...]:
    """Those of the older setups, newest first, without which some entry has no embeddings."""
    used = [current]
    for setup in older:
        covered = " OR ".join(map(embedded_with, used))
        sql = f"SELECT 1 FROM entries e WHERE NOT ({covered}) AND {embedded_with(setup)}"
        if scalar(db, sql):
            used.append(setup)
    return tuple(used[1:])


def _delete_unused_embeddings(db: Connection) -> None:
    kept = id_list(space for setup in stored(db).all for space in setup.spaces.values())
    db.execute(
        f"""DELETE FROM embeddings WHERE rowid IN
        (SELECT rowid FROM embeddings WHERE space NOT {AMONG})""",
        (kept,),
    )


def declined(db: Connection) -> list[str]:
    """The descriptors that the user does not want added to this library."""
    return json.loads(setting(db, "declined") or "[]")


def decline(db: Connection, methods: Iterable[str]) -> None:
    if (chosen := sorted(methods)) != declined(db):
        put_setting(db, "declined", json.dumps(chosen))


def is_settled(db: Connection, setup: Setup) -> bool:
    """Whether every model within reach is known to be embedded, so that no rescan need check."""
    return setting(db, _SETTLED) == f"{setup.key} {EDITION}" and setup == stored(db).current


def settle(db: Connection, setup: Setup) -> None:
    put_setting(db, _SETTLED, f"{setup.key} {EDITION}")


def unsettle(db: Connection) -> None:
    db.execute("DELETE FROM settings WHERE key = ?", (_SETTLED,))


def go_back(database: Database) -> None:
    with database.write() as db:
        setups = stored(db)
        if setups.next:
            _store(db, replace(setups, next=None))
        elif setups.previous:
            open_weights(setups.previous)
            earlier = _needed(db, setups.previous, (setups.current, *setups.earlier))
            _store(db, Setups(setups.previous, setups.current, earlier=earlier))
        else:
            raise LibraryError("This library has no previous weights to go back to.")


def repoint(database: Database, name: str, new_name: str | None) -> None:
    """Follow weights that were renamed. With None, forget previous ones that were deleted."""

    def moved(setup: Setup | None) -> Setup | None:
        if setup and setup.weights == name:
            return replace(setup, weights=new_name) if new_name else None
        return setup

    with database.write() as db:
        old = stored(db)
        current, earlier = moved(old.current) or old.current, filter(None, map(moved, old.earlier))
        _store(db, Setups(current, moved(old.previous), moved(old.next), tuple(earlier)))


def _store(db: Connection, setups: Setups) -> None:
    if setups != stored(db):
        put_setting(db, "setups", json.dumps(asdict(setups)))
        unsettle(db)


@lru_cache(256)
def _number(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:6])
