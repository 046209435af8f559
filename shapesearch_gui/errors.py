"""The errors that ShapeSearch raises. Each message says what failed and what to do."""


class ShapeSearchError(Exception):
    """The base of every error whose message is fit to show to a user."""


class Cancelled(ShapeSearchError):
    """The user stopped a job."""


class ReadError(ShapeSearchError):
    """A file holds no shape that we can use."""


class PassingError(ReadError):
    """A failure that lies with the machine, the disk or the moment, and not with the file."""


class WorkerError(ReadError):
    """A call crashed its process or ran out of time, twice."""


class LibraryError(ShapeSearchError):
    """A library cannot be opened, read or written."""


class WeightsError(ShapeSearchError):
    """A set of weights is missing, damaged or foreign."""


class DescriptorUnavailable(WeightsError):
    """A descriptor's pretrained network is not on this machine, or not yet in this library."""


class TrainingError(ShapeSearchError):
    """Training or evaluation cannot start or go on."""
