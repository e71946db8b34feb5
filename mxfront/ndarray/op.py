"""The operators as functions on arrays, with none of the conveniences that `mx.nd` adds."""

import typing as _typing

from mxfront._ops.namespaces import namespace as _namespace
from mxfront.ndarray._calls import array_function as _array_function

if _typing.TYPE_CHECKING:
    from mxfront.ndarray._stubs.op import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(globals(), _array_function)
