"""Sparse storage is not supported. Programs can still ask whether an array is sparse."""

from mxfront._ops.namespaces import namespace as _namespace
from mxfront._ops.unsupported import refusal as _refusal
from mxfront.ndarray._calls import array_function as _array_function


class BaseSparseNDArray:
    """The class of no array."""

    _refuses = True

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise _refusal(f"_sparse_{type(self).__name__}") or TypeError


class CSRNDArray(BaseSparseNDArray):
    """The class of no array."""


class RowSparseNDArray(BaseSparseNDArray):
    """The class of no array."""


__getattr__, __dir__ = _namespace(globals(), _array_function, "_sparse_")
