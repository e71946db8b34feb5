"""Transformations of images, as functions on arrays."""

import typing as _typing

from mxfront._ops.namespaces import namespace as _namespace
from mxfront.ndarray._calls import array_function as _array_function

if _typing.TYPE_CHECKING:
    from mxfront.ndarray._stubs.image import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(globals(), _array_function, "_image_")
