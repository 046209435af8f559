"""The command line. Each command is the function `command` in the module of its name.

Those modules import what is slow inside the function, so that `--help` answers at once.
"""

import sys
from importlib import import_module

import typer

from shapesearch_gui.cli.output import complain, keep_names_whole
from shapesearch_gui.errors import Cancelled, ShapeSearchError

COMMANDS = (
    *("index", "search", "status", "models", "info", "parts", "duplicates", "compare", "inspect"),
    *("tag", "tags", "collections", "searches", "up", "remove", "locate", "marks", "export"),
    *("measure", "train", "evaluate", "weights"),
)
INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit code: 0, 1 for a failure, 2 for wrong usage."""
    arguments = sys.argv[1:] if arguments is None else arguments
    keep_names_whole()
    try:
        _application(arguments)(arguments, prog_name="shapesearch")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (Cancelled, KeyboardInterrupt):
        return INTERRUPTED
    except ShapeSearchError as error:
        complain(str(error))
        return 1
    except OSError as error:  # such as a full disk under the output
        complain(f"{error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
        return 1
    return 0


def _application(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,  # importing rich would take longer than all the rest of --help
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_program)
    for name in [name for name in COMMANDS if arguments[:1] == [name]] or COMMANDS:
        command = import_module(f"{__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ShapeSearch {version('shapesearch')}")
        raise typer.Exit


def _program(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Search your library of 3D models by shape. With no command, the window opens."""
