"""Decide, before a run, which descriptors this machine can use."""

from collections.abc import Iterable
from dataclasses import dataclass

from shapesearch_gui.descriptors.descriptor import Descriptor
from shapesearch_gui.descriptors.downloads import hub
from shapesearch_gui.errors import DescriptorUnavailable
from shapesearch_gui.progress import MissingDescriptor, Progress


@dataclass(frozen=True)
class Availability:
    ready: tuple[str, ...]
    missing: tuple[MissingDescriptor, ...] = ()

    def require(self, names: Iterable[str], consequence: str = "") -> None:
        """Raise `DescriptorUnavailable` if one of these is missing."""
        for missing in self.missing:
            if missing.name in names:
                raise DescriptorUnavailable(f"{consequence} {missing.cause}".strip())

    def report(self, progress: Progress) -> None:
        """Tell the user what the run does without. It cannot do without everything."""
        if self.missing and not self.ready:
            raise DescriptorUnavailable(self.missing[0].cause)
        for missing in self.missing:
            progress.lacks(missing)


def check(
    descriptors: Iterable[Descriptor], prepared: Iterable[str], progress: Progress, download: bool
) -> Availability:
    """Find or `download` the pretrained files of all but the `prepared` descriptors."""
    ready, causes, done = [], {}, set(prepared)
    for descriptor in descriptors:
        try:
            file = None if descriptor.name in done else descriptor.download
            if file and not (hub.fetch(file, progress) if download else hub.find(file)):
                raise DescriptorUnavailable(f"{file.title} is not on this machine.")
            ready.append(descriptor)
        except DescriptorUnavailable as error:
            causes[descriptor] = str(error)
    return Availability(
        tuple(one.name for one in ready),
        tuple(missing(one, ready, cause) for one, cause in causes.items()),
    )


def missing(
    descriptor: Descriptor, others: Iterable[Descriptor], cause: str = ""
) -> MissingDescriptor:
    """The notice that search uses only the `others`."""
    used = tuple(other.title for other in others)
    cause = cause or not_downloaded(descriptor)
    return MissingDescriptor(descriptor.name, descriptor.title, used, cause)


def bytes_to_download(descriptor: Descriptor) -> int:
    """A quick look, which does not check the bytes of a file that is there."""
    file = descriptor.download
    return file.size if file and not any(hub.places(file)) else 0


def not_downloaded(descriptor: Descriptor) -> str:
    what = descriptor.download.title if descriptor.download else descriptor.title
    return f"{what} is not yet part of this library. Index again with a network connection."
