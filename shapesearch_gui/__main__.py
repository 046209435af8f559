"""The `shapesearch` program: a command if one is given, else the window."""

import os
import sys


def main() -> int:
    from shapesearch_gui import cli

    arguments = sys.argv[1:]
    if not _asks_for_window(arguments, cli.COMMANDS):
        if _reads_a_model(arguments):
            from shapesearch_gui.processes.workers import start_early

            if arguments[0] == "inspect":  # It draws its two figures side by side.
                start_early("shapesearch_gui.descriptors.explanation.figures")
            start_early("shapesearch_gui.library.file_tasks", "shapesearch_gui.geometry.sides")
        return cli.main(arguments)
    from shapesearch_gui.gui import app

    return app.main(arguments)


def _reads_a_model(arguments: list[str]) -> bool:
    """A reader takes longer to start than the command does, so the two start side by side."""
    return arguments[0] in ("search", "inspect", "compare") and any(map(os.path.isfile, arguments))


def _asks_for_window(arguments: list[str], commands: tuple[str, ...]) -> bool:
    """The window takes --library, and models or folders as a file manager hands them over."""
    if not arguments:
        return True
    if any(argument in commands for argument in arguments):
        return False
    return arguments[0].partition("=")[0] == "--library" or os.path.lexists(arguments[0])


if __name__ == "__main__":
    sys.exit(main())
