"""The methods of an array that is followed. Most are NumPy's function of the same name."""

from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.errors import MXNetError
from mxfront._ir.lowering import NeedsValues, Placeholder
from mxfront._ops.registry import Function
from mxfront.array_api._array import own
from mxfront.array_api._followed.creation import copied
from mxfront.array_api._followed.operands import xp
from mxfront.array_api._followed.views import as_dtype, reshaped, viewed_by
from mxfront.numpy._array import ndarray
from mxfront.numpy._methods import _sizes
from mxfront.numpy._plain import plain

_PRINTING = ("__repr__", "__str__", "__format__")


def _astype(
    x: Any,
    dtype: Any,
    order: Any = "K",
    casting: Any = "unsafe",
    subok: Any = True,
    copy: Any = True,
) -> Any:
    np.empty(0, x.dtype).astype(dtype, casting=casting)
    return xp.astype(x, dtype, copy=copy)


def _in_place(function: Function) -> Function:
    return lambda x, *args, **options: x.__setitem__(..., function(x, *args, **options))


def flat(x: Any) -> Any:
    """Return what stands for `x.flat`: a view with one axis."""
    if not (x._contiguous or x.ndim == 1):
        raise MXNetError("flat has no gradient unless the array is contiguous: use ravel()")
    return x.reshape(-1)


_METHODS: dict[str, Function] = {
    "astype": _astype,
    "clip": lambda x, min=None, max=None, *args, **options: xp.clip(x, min, max, *args, **options),
    "compress": lambda x, condition, *args, **options: xp.compress(condition, x, *args, **options),
    **dict.fromkeys(("copy", "__copy__", "__deepcopy__"), lambda x, order="C": copied(x)),
    "fill": lambda x, value: x.__setitem__(..., value),
    "flatten": lambda x, order="C": copied(x.ravel(order)),
    "partition": _in_place(xp.partition),
    "reshape": lambda x, *sizes, **options: reshaped(x, _sizes(sizes), **options),
    "sort": _in_place(xp.sort),
    "transpose": lambda x, *axes: viewed_by(np.transpose, x, _sizes(axes) if axes else None),
    "view": as_dtype,
    "__contains__": lambda x, value: bool((x == value).any()),
    "__divmod__": xp.divmod,
    "__rdivmod__": lambda x, other: xp.divmod(other, x),
}


def method(theirs: Any, x: Any, *args: Any, **kwargs: Any) -> Any:
    """Call one of the methods of NumPy's arrays."""
    name = theirs.__name__
    if name in _METHODS:
        return _METHODS[name](x, *args, **kwargs)
    if name in np.__all__:
        return getattr(xp, name)(x, *args, **kwargs)
    if isinstance(x, Placeholder):
        raise NeedsValues
    if name in _PRINTING:
        return theirs(x._view, *args)
    if hasattr(ndarray, name) and isinstance(x, array.Array):
        return own(getattr(ndarray, name)(x, *args, **kwargs))
    return own(plain(theirs, x, *args, **kwargs))
