"""The operators that MXNet kept apart as contributions, as functions on symbols."""

import typing as _typing

from mxfront._core import pickling as _pickling
from mxfront._ops.namespaces import namespace as _namespace
from mxfront.symbol._calls import symbol_function as _symbol_function
from mxfront.symbol._control import cond as cond
from mxfront.symbol._control import foreach as foreach
from mxfront.symbol._control import while_loop as while_loop
from mxfront.symbol.random import _samplers

rand_zipfian = _samplers.rand_zipfian

if _typing.TYPE_CHECKING:
    from mxfront.symbol._stubs.contrib import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(globals(), _symbol_function, "_contrib_")

_pickling.publish(globals())
