"""Functions of `mx.nd` that choose among operators."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mxfront._ops.arithmetic import BINARY
from mxfront.base import numeric_types
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._calls import F
from mxfront.ndarray._creation import array


def _binary(name: str) -> Callable[[Any, Any], Any]:
    def function(lhs: Any, rhs: Any) -> Any:
        if isinstance(lhs, NDArray):
            return lhs._combine(name, rhs, False)
        if isinstance(rhs, NDArray):
            return rhs._combine(name, lhs, True)
        if isinstance(lhs, numeric_types) and isinstance(rhs, numeric_types):
            return BINARY[name].on_numbers(lhs, rhs)
        kinds = f"{type(lhs).__name__} and {type(rhs).__name__}"
        raise TypeError(f"{name}: expected NDArrays or numbers, got {kinds}")

    function.__name__ = function.__qualname__ = name
    function.__module__ = NDArray.__module__
    function.__doc__ = f"{BINARY[name].broadcasting.doc} Either may be a number."
    return function


add = _binary("add")
subtract = _binary("subtract")
multiply = _binary("multiply")
divide = true_divide = _binary("divide")
modulo = _binary("modulo")
maximum = _binary("maximum")
minimum = _binary("minimum")
equal = _binary("equal")
not_equal = _binary("not_equal")
greater = _binary("greater")
greater_equal = _binary("greater_equal")
lesser = _binary("lesser")
lesser_equal = _binary("lesser_equal")
logical_and = _binary("logical_and")
logical_or = _binary("logical_or")
logical_xor = _binary("logical_xor")
_power = _binary("power")


def power(base: Any, exp: Any) -> Any:
    """Return base ** exp, broadcasting the shapes. Either may be a number."""
    return _power(base, exp)


def concatenate(arrays: Sequence[NDArray], axis: int = 0, always_copy: bool = True) -> Any:
    """Join a list of arrays along `axis`. Without `always_copy`, a lone array is not copied."""
    return arrays[0] if len(arrays) == 1 and not always_copy else F.Concat(*arrays, dim=axis)


def moveaxis(tensor: NDArray, source: int | Sequence[int], destination: int | Sequence[int]) -> Any:
    """Return a copy with the axes `source` at `destination`, and the rest in their order."""
    # An array whose axis i has size i shows the order that NumPy would give.
    order = np.moveaxis(np.empty(range(tensor.ndim)), source, destination).shape
    return F.transpose(tensor, axes=order)


def onehot_encode(indices: NDArray, out: NDArray) -> Any:
    """Fill the matrix `out` with a one-hot row for each of `indices`, and return it."""
    return F._onehot_encode(indices, out, out=out)


def split_v2(
    ary: NDArray, indices_or_sections: Any, axis: int = 0, squeeze_axis: bool = False
) -> Any:
    """Cut an axis into a number of equal parts, or at a tuple of positions."""
    return ary.split_v2(indices_or_sections, axis, squeeze_axis)


def histogram(a: NDArray, bins: int | NDArray = 10, range: Sequence[float] | None = None) -> Any:
    """Return counts and edges. `bins` has the edges, or is a number of equal bins over `range`.

    The counts are int64. With a number and no range, the bins span the data and both results are
    float32.
    """
    if isinstance(bins, NDArray):
        return F._histogram(a, bins)
    if not isinstance(bins, int | np.integer):
        raise ValueError(f"histogram: expected an integer or NDArray for bins, got {bins!r:.200}")
    if range is None:
        return tuple(map(array, np.histogram(a.asnumpy(), bins)))
    return F._histogram(a, bin_cnt=bins, range=range)


def isnan(data: NDArray) -> Any:
    """Return 1 where an element is NaN, and 0 elsewhere."""
    return F._not_equal(data, data)


def _holds_floats(function: str, data: object) -> bool:
    if not isinstance(data, NDArray):
        raise TypeError(f"{function}: expected NDArray for data, got {type(data).__name__}")
    return data._view.dtype.kind == "f"


def isinf(data: NDArray) -> Any:
    """Return 1 where an element is infinite, and 0 elsewhere."""
    return abs(data) == np.inf if _holds_floats("isinf", data) else F.zeros_like(data)


def isfinite(data: NDArray) -> Any:
    """Return 1 where an element is neither infinite nor NaN, and 0 elsewhere."""
    return abs(data) < np.inf if _holds_floats("isfinite", data) else F.ones_like(data)


def waitall() -> None:
    """Return at once: every call has finished by the time it returns."""
