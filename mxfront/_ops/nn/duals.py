"""Forward-mode derivatives of NumPy code, to any order.

Code that keeps to +, -, *, @, the functions of `_TANGENTS`, the methods of `Dual` and `linear`,
and writes to no array, runs on arrays and on duals alike. Duals nest for higher orders. Within one
computation, every value is a plain array, and so a constant, or else has the full depth.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from mxfront._ops.registry import Array

# Each takes the result, the operands, and their tangents.
_TANGENTS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: lambda out, a, b, da, db: da + db,
    np.subtract: lambda out, a, b, da, db: da - db,
    np.multiply: lambda out, a, b, da, db: da * b + a * db,
    np.matmul: lambda out, a, b, da, db: da @ b + a @ db,
    np.negative: lambda out, a, da: -da,
    np.exp: lambda out, a, da: da * out,
    np.log: lambda out, a, da: da * np.exp(-out),
    np.tanh: lambda out, a, da: da * (1 - out * out),
}


class Dual(NDArrayOperatorsMixin):
    """An array, and its derivative in one direction."""

    def __init__(self, value: Any, tangent: Any) -> None:
        self.value, self.tangent, self.shape = value, tangent, value.shape

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc not in _TANGENTS:
            return NotImplemented
        values = list(map(_value, inputs))
        result = ufunc(*values)
        return Dual(result, _TANGENTS[ufunc](result, *values, *map(tangent, inputs)))

    def __getitem__(self, key: Any) -> Any:
        return Dual(self.value[key], self.tangent[key])

    @property
    def T(self) -> Any:
        return Dual(self.value.T, self.tangent.T)

    def reshape(self, *shape: Any) -> Any:
        """Like an array's."""
        return Dual(self.value.reshape(*shape), self.tangent.reshape(*shape))

    def sum(self, axis: int) -> Any:
        """Like an array's."""
        return Dual(self.value.sum(axis), self.tangent.sum(axis))


def _value(x: Any) -> Any:
    return x.value if isinstance(x, Dual) else x


def tangent(x: Any) -> Any:
    """Return the outermost derivative of `x`, which is zero for a constant."""
    return x.tangent if isinstance(x, Dual) else np.zeros_like(x)


def plain(x: Any) -> Array:
    """Return `x` without its derivatives, for comparisons and other constants."""
    while isinstance(x, Dual):
        x = x.value
    return np.asarray(x)


def linear(function: Callable[..., Any], *arrays: Any) -> Any:
    """Apply a function of arrays that is linear in all of them together."""
    if Dual not in map(type, arrays):
        return function(*arrays)
    return Dual(linear(function, *map(_value, arrays)), linear(function, *map(tangent, arrays)))


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Like `np.where`."""
    return linear(lambda a, b: np.where(condition, a, b), chosen, otherwise)


def concatenate(arrays: list[Any], axis: int = 0) -> Any:
    """Like `np.concatenate`."""
    return linear(lambda *parts: np.concatenate(parts, axis), *arrays)


def stack(arrays: list[Any]) -> Any:
    """Like `np.stack`."""
    return linear(lambda *parts: np.array(parts), *arrays)
