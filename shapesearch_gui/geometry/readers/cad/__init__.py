"""CAD formats, all read and meshed by Open CASCADE: STEP, IGES, BREP and FreeCAD documents."""

from shapesearch_gui.errors import PassingError

try:
    from OCP.Message import Message
except ImportError as error:  # on a server without libGL, which its wheel links to
    raise PassingError(
        f"Open CASCADE cannot start: {error}. On Debian or Ubuntu, install libgl1."
    ) from error

Message.DefaultMessenger_s().ChangePrinters().Clear()  # It would print on standard output.
