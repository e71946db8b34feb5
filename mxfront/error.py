"""The exception classes of `mx.error`."""

from mxfront._core.errors import MXNetError

__all__ = ["InternalError", "MXNetError"]


class InternalError(MXNetError):
    """A fault in a library, and not in the program that calls it."""
