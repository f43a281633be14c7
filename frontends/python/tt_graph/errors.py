"""What the library raises. The message is the C API's, in full."""


class Error(Exception):
    """The base of all the others."""


class InvalidError(Error, ValueError):
    """A bad graph, argument, array, data file or program."""


class NoRoomError(Error):
    """The graph does not fit the machine."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class UnavailableError(Error):
    """The back end is not installed, or cannot run this machine."""


class RunError(Error):
    """The run stuck, or the device reported a fault."""


class HostMemoryError(Error, MemoryError):
    """The host is out of memory."""


class InternalError(Error):
    """A defect in tt-graph."""
