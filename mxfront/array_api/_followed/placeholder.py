"""What stands for an `Array` while a call is being lowered.

Like a recorded array, it turns NumPy's functions into those of `mx.np`: but only where they are
known to give what NumPy gives. All else raises `NeedsValues`, and is left to the run.
"""

from typing import Any

import numpy as np

from mxfront._core.accel import numeric
from mxfront._core.devices import Context
from mxfront._core.dtypes import ALL_DTYPES, FLOATS
from mxfront._ir.lowering import PLACEHOLDERS, NeedsValues, is_exporting
from mxfront._ops.registry import Function
from mxfront.array_api._array import DIALECT, Array, own
from mxfront.array_api._followed.elementwise import BY_UFUNC
from mxfront.array_api._mirroring import mirrored
from mxfront.numpy import _placeholder
from mxfront.numpy._array import in_dialect
from mxfront.numpy._function import F
from mxfront.numpy._meanings import MEANINGS
from mxfront.numpy._methods import _FUNCTIONS
from mxfront.numpy._protocols import _as_numpy, _counterpart, _our_ufunc, _translated

_MOVING = (
    np.reshape, np.ravel, np.squeeze, np.transpose, np.matrix_transpose, np.swapaxes, np.moveaxis,
    np.flip, np.diagonal, np.broadcast_to, np.concatenate, np.stack, np.repeat, np.roll, np.tile,
    np.take, np.take_along_axis, np.where,
)  # fmt: skip
_TOTALS = (np.sum, np.prod, np.cumsum, np.cumprod)
_OF_REALS = (
    np.mean, np.var, np.std, np.max, np.min, np.argmax, np.argmin, np.argsort, np.searchsorted,
    np.all, np.any, np.count_nonzero, np.diff,
)  # fmt: skip
_OF_FLOATS = (np.matmul, np.tensordot, np.linalg.vector_norm, np.linalg.matrix_norm)
_OF_LAPACK = (
    np.linalg.cholesky, np.linalg.det, np.linalg.eigh, np.linalg.eigvalsh, np.linalg.inv,
    np.linalg.matrix_power, np.linalg.pinv, np.linalg.qr, np.linalg.slogdet, np.linalg.solve,
    np.linalg.svd, np.linalg.svdvals,
)  # fmt: skip
# In an export, these serve for every dtype.
_ALIKE = frozenset((
    np.append, np.hstack, np.vstack, np.dstack, np.column_stack, np.split, np.array_split,
    np.hsplit, np.vsplit, np.dsplit, np.atleast_1d, np.atleast_2d, np.atleast_3d, np.fliplr,
    np.flipud, np.rot90, np.rollaxis, np.resize, np.pad, np.delete, np.insert, np.diagflat,
    np.nonzero, np.argwhere, np.flatnonzero, np.unique, np.matmul, np.dot, np.inner, np.outer,
    np.vdot, np.kron, np.tensordot, np.linalg.norm, np.median, np.average, np.unravel_index,
    np.quantile, np.percentile, np.interp, np.cross, np.nanmean, np.nanvar, np.nanstd,
    np.linalg.multi_dot, *_OF_LAPACK,
))  # fmt: skip
_REALS = [dtype for dtype in ALL_DTYPES if not issubclass(dtype, np.complexfloating)]

# For each function that lowers, the dtypes that its first argument may have.
LOWERED: dict[Any, Any] = {
    **dict.fromkeys(_MOVING, ALL_DTYPES),
    **dict.fromkeys(_TOTALS + _OF_REALS, _REALS),
    **dict.fromkeys(_OF_FLOATS, FLOATS),
    **dict.fromkeys(_OF_LAPACK, (np.float32, np.float64)),
}


def _dtype_for(func: Function, first: Any) -> Any:
    """Return the dtype of a function's first array, once it is known that the call lowers."""
    dtype = getattr(first[0] if isinstance(first, list | tuple) else first, "dtype", None)
    dtypes = LOWERED.get(func, ())
    if is_exporting() and (_our_ufunc if type(func) is np.ufunc else _counterpart)(
        func
    ):  # As on the tape. On other integers, ours may differ.
        dtypes = ALL_DTYPES if func in _ALIKE else [*dtypes, *FLOATS]
    if dtype is None or dtype.type not in dtypes:
        raise NeedsValues
    return dtype


class Placeholder(_placeholder.Placeholder):
    """An `Array` without elements. It has copies where that has views."""

    _dialect = DIALECT
    _is_element = False

    __neg__, __pos__, __abs__, __invert__ = map(
        numeric.Method, (np.negative, np.positive, np.absolute, np.invert)
    )
    __array_namespace__, mT, real = Array.__array_namespace__, Array.mT, Array.real
    reshape = Array._reshape
    __dlpack__ = _placeholder.Placeholder._refuse
    ctx = device = property(lambda self: self._context)

    def _combine(self, name: str, other: Any, reflected: bool) -> Any:
        ufunc = getattr(np, _FUNCTIONS.get(name, name))
        return mirrored(ufunc)(*((other, self) if reflected else (self, other)))

    def __getitem__(self, key: Any) -> Any:
        return own(super().__getitem__(key))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Array, name):
            raise AttributeError(name)
        raise NeedsValues

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        if kwargs or method != "__call__":
            raise NeedsValues
        if ufunc in BY_UFUNC:  # Beside NumPy's functions, its numbers keep their dtypes.
            operands = (np.asarray(x) if isinstance(x, np.generic) else x for x in inputs)
            return BY_UFUNC[ufunc](*operands)
        _dtype_for(ufunc, [x for x in inputs if hasattr(x, "dtype")] if is_exporting() else inputs)
        return own(_as_numpy(MEANINGS.get(ufunc) or _our_ufunc(ufunc), inputs, {}))

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if func is np.shape:
            return self.shape
        dtype, ours = _dtype_for(func, args[0] if args else None), _counterpart(func)
        assert ours is not None
        if ours.names:
            args, kwargs = args[:1], dict(zip(ours.names[1:], args[1:], strict=False), **kwargs)
        given = _translated(func, ours, kwargs)
        if given is None or given.get("order") in ("A", "K"):  # These depend on the strides.
            raise NeedsValues
        if func in _TOTALS and given.get("dtype") is None:
            given["dtype"] = np.zeros(0, dtype).sum().dtype
        return own(_as_numpy(ours.function, args, given))

    def detach(self) -> Any:
        """Return the values, through which no gradient flows."""
        return own(F.BlockGrad(self))

    def as_in_context(self, context: Context) -> Any:
        """Return the placeholder itself: a graph stays on one context."""
        if context != self._context:
            raise NeedsValues
        return self

    def as_np_ndarray(self) -> Any:
        """Return the same output as a placeholder of `mx.np`."""
        return in_dialect(self)


for _name, _method in vars(Array).items():
    if isinstance(_method, numeric.Method) and _name[0] != "_":
        setattr(Placeholder, _name, _method)
PLACEHOLDERS[DIALECT] = Placeholder
