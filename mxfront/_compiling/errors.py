"""What goes wrong in compiling."""

from mxfront._core.errors import MXNetError


class BuildError(MXNetError):
    """A module cannot be compiled. `details` is what Cython or the C compiler printed."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


class Unsupported(Exception):
    """A function stays in Python. The message is the reason, and follows "it"."""
