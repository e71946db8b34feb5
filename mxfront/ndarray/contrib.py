"""The operators that MXNet kept apart as contributions, as functions on arrays."""

import typing as _typing

from mxfront._core import pickling as _pickling
from mxfront._ops.namespaces import namespace as _namespace
from mxfront.ndarray._calls import array_function as _array_function
from mxfront.ndarray._contrib import adamw_update as adamw_update
from mxfront.ndarray._contrib import cond as cond
from mxfront.ndarray._contrib import foreach as foreach
from mxfront.ndarray._contrib import isfinite as isfinite
from mxfront.ndarray._contrib import isinf as isinf
from mxfront.ndarray._contrib import isnan as isnan
from mxfront.ndarray._contrib import mp_adamw_update as mp_adamw_update
from mxfront.ndarray._contrib import multi_adamw_update as multi_adamw_update
from mxfront.ndarray._contrib import multi_lamb_update as multi_lamb_update
from mxfront.ndarray._contrib import multi_mp_adamw_update as multi_mp_adamw_update
from mxfront.ndarray._contrib import multi_mp_lamb_update as multi_mp_lamb_update
from mxfront.ndarray._contrib import while_loop as while_loop
from mxfront.ndarray.random import _samplers

rand_zipfian = _samplers.rand_zipfian

if _typing.TYPE_CHECKING:
    from mxfront.ndarray._stubs.contrib import *  # noqa: F403
else:
    __getattr__, __dir__ = _namespace(globals(), _array_function, "_contrib_")

_pickling.publish(globals())
