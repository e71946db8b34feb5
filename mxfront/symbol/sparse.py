"""Sparse storage is not supported: each function here says so."""

from mxfront._ops.namespaces import namespace as _namespace
from mxfront.symbol._calls import symbol_function as _symbol_function

__getattr__, __dir__ = _namespace(globals(), _symbol_function, "_sparse_")
