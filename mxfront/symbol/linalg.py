"""Linear algebra over batches of matrices, as functions on symbols."""

import typing as _typing

from mxfront._ops.namespaces import namespace as _namespace
from mxfront.symbol._calls import symbol_function as _symbol_function

if _typing.TYPE_CHECKING:
    from mxfront.symbol._stubs.linalg import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(globals(), _symbol_function, "_linalg_")
