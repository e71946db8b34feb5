"""The operators whose names start with an underscore, as functions on arrays."""

import typing as _typing

from mxfront._ops import namespaces as _namespaces
from mxfront.ndarray._calls import array_function as _array_function
from mxfront.ndarray.utils import _cvimread as _cvimread

if _typing.TYPE_CHECKING:
    from mxfront.ndarray._stubs.internal import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespaces.namespace(globals(), _array_function, _namespaces.INTERNAL)
