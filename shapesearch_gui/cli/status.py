"""shapesearch status"""

from dataclasses import asdict
from typing import TYPE_CHECKING

from shapesearch_gui.cli.options import JsonOption, LibraryOption
from shapesearch_gui.cli.output import print_json, print_line, print_table

if TYPE_CHECKING:
    from shapesearch_gui.library.records import Pending


def command(library: LibraryOption = None, as_json: JsonOption = False) -> None:
    """Show what the library holds, and its problem files."""
    from shapesearch_gui.library.library import Library

    with Library(library) as opened:
        status, folders, problems = opened.status(), opened.folders(), opened.problems()
        unreadable = opened.unreadable()
        pending = opened.pending()
    if as_json:
        listed = {"problems": list(map(asdict, problems)), "folders": list(map(asdict, folders))}
        listed["unreadable"] = list(map(asdict, unreadable))
        listed["pending"] = list(map(asdict, pending))
        print_json({**asdict(status), **listed, "library": opened.folder})
        return
    facts = [
        ("Models", f"{status.models:,}" + f" ({status.offline:,} offline)" * bool(status.offline)),
        ("Weights", status.weights),
        ("Switching to", status.next_weights and f"{status.next_weights}; `index` finishes it"),
        ("Descriptors", ", ".join(status.methods)),
        *(("Not yet added", _describe(one)) for one in pending),
        ("Up", status.up),
    ]
    print_table(("Library", str(opened.folder)), [fact for fact in facts if fact[1]])
    if folders:
        print_line()
        rows = [
            (f"{f.models:,}", f"{f.path}" + " (offline)" * f.offline, " ".join(f.excludes))
            for f in folders
        ]
        print_table(("Models", "Folder", "Excludes" * any(row[2] for row in rows)), rows)
    if unreadable:
        print_line()
        print_table(
            ("Files", "Not read: format of", "Export as", "Such as"),
            [(f"{kind.files:,}", kind.program, kind.export, kind.example) for kind in unreadable],
        )
    if problems:
        print_line()
        print_table(("Problem", "Cause"), [(problem.path, problem.reason) for problem in problems])


def _describe(pending: "Pending") -> str:
    size = f", a download of {pending.download_bytes >> 20:,} MB" if pending.download_bytes else ""
    command = "index --download" if pending.declined else "index"
    return f"{pending.title}{size}; `{command}` adds it"
