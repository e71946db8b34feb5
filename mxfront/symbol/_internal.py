"""The operators whose names start with an underscore, as functions on symbols."""

import typing as _typing

from mxfront._ops import namespaces as _namespaces
from mxfront.symbol._calls import symbol_function as _symbol_function

if _typing.TYPE_CHECKING:
    from mxfront.symbol._stubs.internal import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespaces.namespace(globals(), _symbol_function, _namespaces.INTERNAL)
