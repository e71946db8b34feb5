"""What goes wrong in an import."""

from mxfront._core.errors import MXNetError


class Unsupported(MXNetError, NotImplementedError):
    """Valid ONNX that we cannot run. MXNet's importer raises NotImplementedError."""


class LimitError(MXNetError):
    """A file that asks for too much. It ends the import at once."""


# All that a rule may raise for a node that makes no sense. `RuntimeError` covers MXNetError.
COMPLAINTS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)
