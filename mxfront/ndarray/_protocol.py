"""NumPy's functions on arrays of `mx.nd`.

NumPy hands some of them to the array's method of the same name, which has MXNet's rules: `sum`
would wrap round on bytes. Those take the way of `mx.np`'s arrays, and still give an `NDArray`.
"""

from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront.ndarray._results import Result

_UNLIKE_ON_INTEGERS = frozenset((np.sum, np.prod, np.clip))
_UNLIKE = frozenset((np.mean, np.round, np.around, np.take, np.argsort))
_ATTRIBUTES = {np.shape: "shape", np.ndim: "ndim", np.size: "size"}  # Libraries ask at every call.
_NUMPYS = np.empty(0).__array_function__


def array_function(self: Any, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """Serve as `NDArray.__array_function__`."""
    if func in _ATTRIBUTES and len(args) + len(kwargs) == 1:
        return getattr(self, _ATTRIBUTES[func])
    if len(types) > 1 and any(each.__array_function__ not in _KNOWN for each in types):
        return NotImplemented
    is_unlike = func in _UNLIKE or (func in _UNLIKE_ON_INTEGERS and self._type not in FLOATS)
    if not (is_unlike and args and args[0] is self):
        return _NUMPYS(func, (), args, kwargs)
    named = {key: _as_numpy(value) for key, value in kwargs.items()}
    result = func(*map(_as_numpy, args), **named)
    if not hasattr(result, "as_nd_ndarray") or kwargs.get("out") is not None:
        return kwargs.get("out", result)
    result = result.astype(np.int64) if result.dtype == np.uint64 else result
    return (result if result.ndim else result.reshape(1)).as_nd_ndarray()


_KNOWN = (array_function, np.ndarray.__array_function__, Result.__array_function__)


def _as_numpy(value: Any) -> Any:
    return value.as_np_ndarray() if hasattr(value, "as_np_ndarray") else value
