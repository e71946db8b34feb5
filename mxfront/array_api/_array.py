"""The array class of the standard's namespace: a third dialect on the array core."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.devices import cpu
from mxfront._core.dtypes import FLOATS
from mxfront._core.exports import exported
from mxfront._core.modes import modes
from mxfront._ir.lowering import NeedsValues, Placeholder
from mxfront.ndarray import _results
from mxfront.ndarray._array import part_or_copy
from mxfront.ndarray._nested import holds_gradient
from mxfront.numpy._array import ARRAYS, OPERANDS, in_dialect, ndarray
from mxfront.numpy._methods import Methods, Sizes, _in_place, _sizes, named
from mxfront.numpy._moving import values_of

BY_UFUNC: dict[np.ufunc, Callable[..., Any]] = {}  # So that `numpy_array + x` is `x + numpy_array`.
_WIDENING = (np.atleast_1d, np.atleast_2d, np.atleast_3d)  # They take any number of arrays.
# They take one array, and move none of its elements if they can help it.
_VIEWING = frozenset(
    (
        *(np.reshape, np.ravel, np.squeeze, np.expand_dims),
        *_WIDENING,
        *(np.transpose, np.matrix_transpose, np.linalg.matrix_transpose),
        *(np.swapaxes, np.moveaxis, np.rollaxis, np.flip, np.fliplr, np.flipud, np.rot90),
        *(np.diagonal, np.linalg.diagonal, np.real),
        *(np.split, np.array_split, np.hsplit, np.vsplit, np.dsplit, np.unstack),
    )
)

# The functions behind the names that the core and `mx.np` have for Python's operators.
_FUNCTIONS = {
    "modulo": "remainder",
    "power": "pow",
    "lesser": "less",
    "lesser_equal": "less_equal",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
}


def standard_sign(name: str) -> Any:
    """Return the function behind one of Python's signs."""
    return getattr(sys.modules["mxfront.array_api"], _FUNCTIONS.get(name, name))


def _unary(name: str) -> Callable[[Any], Any]:
    def method(self: Any) -> Any:
        return standard_sign(name)(self)

    return method


def viewed_by(function: Callable[..., Any], x: Any, *args: Any, **kwargs: Any) -> Any:
    """Call a NumPy function that only rearranges `x`. Where it gives views, so does this."""
    if isinstance(x, Placeholder):
        return function(x, *args, **kwargs)
    args = tuple(map(values_of, args))
    kwargs = {name: values_of(value) for name, value in kwargs.items()}
    found = function(x._view, *args, **kwargs)
    is_several = isinstance(found, list | tuple)
    results = [_result(x, part) for part in (found if is_several else [found])]
    if modes.recording and holds_gradient(x):
        copies = function(in_dialect(x), *args, **kwargs)  # `mx.np` has the gradients.
        for result, copy in zip(results, copies if is_several else [copies], strict=True):
            result._entry = copy._entry
    return type(found)(results) if is_several else results[0]


def _result(x: Any, part: Any) -> Any:
    if isinstance(part, np.generic):
        return array.wrap(np.array(part), x._dialect, x._context)
    part.flags.writeable = True  # A diagonal is not, and our arrays have no such flag.
    return part_or_copy(x, part)


def _viewing(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return viewed_by(function, self, *args, **kwargs)

    return named(method, function.__name__, f"Like `numpy.{function.__name__}`.")


def _as_index(item: Any) -> Any:
    """Return an item of a key. An integer without axes is a number, as NumPy's scalar would be."""
    is_integer = isinstance(item, array.Array) and not item.ndim and item._view.dtype.kind in "iu"
    return item._view.item() if is_integer else item


def reshaped(x: Any, shape: Sizes, order: Any, copy: bool | None) -> Any:
    """Return an `Array` in another shape, on NumPy's terms."""
    result = viewed_by(np.reshape, x, shape, order)
    if isinstance(x, Placeholder):
        if copy is False:  # Only the strides tell whether that is an error.
            raise NeedsValues
        return result
    if copy is False and result._storage is not x._storage:
        raise ValueError(f"reshape: the strides {x.strides} allow no view of shape {result.shape}")
    return result.copy() if copy and result._storage is x._storage else result


class Array(ndarray):
    """An `mx.np` array with the standard's operators, and NumPy's views and elements."""

    __slots__ = ()
    __module__ = "mxfront.array_api"

    def __init__(self, handle: None = None) -> None:
        super().__init__(handle)
        array.initialize(self, np.empty(0), DIALECT, cpu())

    asnumpy, asscalar = _results.as_plain_numpy, _results.as_plain_scalar

    __neg__, __pos__ = _unary("negative"), _unary("positive")
    __abs__, __invert__ = _unary("abs"), _unary("bitwise_invert")
    __ilshift__, __irshift__ = _in_place("left_shift"), _in_place("right_shift")

    def _combine(self, name: str, other: Any, reflected: bool) -> Any:  # type: ignore[override]
        if modes.rule_dialect is not None or not isinstance(other, OPERANDS):
            return super()._combine(name, other, reflected)
        return standard_sign(name)(other, self) if reflected else standard_sign(name)(self, other)

    def _combine_in_place(self, name: str, other: Any) -> Any:
        if self._is_element:
            return standard_sign(name)(self, other)
        return array.write((self,), self._update, name, other)

    def _update(self, name: str, other: Any) -> Any:
        result = standard_sign(name)(self, other)
        if result.shape != self.shape:
            raise ValueError(f"{name} in place: the shape {self.shape} would be {result.shape}")
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise TypeError(f"{name} in place: cannot write {result.dtype} to {self.dtype}")
        self[...] = result
        return self

    def _get_item(self, key: Any) -> Any:
        items = tuple(map(_as_index, key)) if isinstance(key, tuple) else _as_index(key)
        return super()._get_item(items)

    def _reshape(self, *sizes: Any, order: Any = "C", copy: bool | None = None) -> Any:  # type: ignore[override]
        if not sizes:
            raise TypeError("reshape: expected a shape")
        return reshaped(self, _sizes(sizes), order, copy)

    def transpose(self, *order: Any, axes: Any = None) -> Any:
        """Return a view with the axes in another order; by default, reversed."""
        return viewed_by(np.transpose, self, _sizes(order) if order else axes)

    ravel, squeeze = _viewing(np.ravel), _viewing(np.squeeze)
    swapaxes, diagonal = _viewing(np.swapaxes), _viewing(np.diagonal)
    mT = property(_viewing(np.matrix_transpose))

    @property
    def real(self) -> Any:
        """The array itself, or a view of the real parts if it is complex."""
        return part_or_copy(self, self._view.real) if self._is_complex() else self

    @property
    def imag(self) -> Any:
        """A view of the imaginary parts, or zeros if the array is real."""
        return part_or_copy(self, self._view.imag) if self._is_complex() else super().imag

    @property
    def flat(self) -> Any:
        """A view with one axis; NumPy's iterator, where the strides allow no such view."""
        if self._contiguous or self.ndim == 1:
            return self.reshape(-1)
        self._check_export()
        return exported(self).flat

    def copy(self, order: str = "C") -> Any:
        """Return a copy, through which gradients flow."""
        result = super().copy(order)
        result._is_element = self._is_element
        return result

    def __copy__(self) -> Any:
        return self.copy()

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if func in _WIDENING and len(args) > 1:
            return tuple(map(func, args))
        if func in _VIEWING and args and args[0] is self:
            return viewed_by(func, *args, **kwargs)
        return own(super().__array_function__(func, types, args, kwargs))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        is_plain = type(inputs[0]) in _PLAIN and type(inputs[-1]) in _PLAIN
        if is_plain and ufunc in BY_UFUNC and method == "__call__" and not kwargs:
            return BY_UFUNC[ufunc](*inputs)
        return own(super().__array_ufunc__(ufunc, method, *inputs, **kwargs))  # type: ignore[misc]

    def __repr__(self) -> str:
        text = np.array2string(self._view, separator=", ", prefix="Array(")
        shape = f" shape={self.shape}," * (not self.size and self.ndim > 1)
        return f"Array({text},{shape} dtype={self.dtype})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Array, (None,), self.__getstate__()


DIALECT = array.Dialect(Array, least_rank=0, bool_comparisons=True, strided_views=True)
_PLAIN = frozenset((Array, ndarray, np.ndarray, bool, int, float))


def own(result: Any) -> Any:
    """Return a result with each array in it as an `Array`, on the same memory and tape entry."""
    if isinstance(result, ARRAYS):
        return in_dialect(result, DIALECT)
    if isinstance(result, list | tuple):
        items = map(own, result)
        return type(result)(*items) if hasattr(result, "_fields") else type(result)(items)
    return result


def _keeping_class(method: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(method)(lambda *args, **kwargs: own(method(*args, **kwargs)))


def _totalling(function: Callable[..., Any], of_floats: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(of_floats)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if self._type in FLOATS:
            return in_dialect(of_floats(self, *args, **kwargs), DIALECT)
        return function(self, *args, **kwargs)

    return method


# On integers these follow NumPy, where `mx.np` would keep a narrow dtype or give float32.
_TOTALS = (np.sum, np.prod, np.mean, np.var, np.std, np.cumsum, np.cumprod, np.trace, np.dot)
_SPECIAL = ["__ceil__", "__floor__", "__round__", "__trunc__"]


def adopt_methods(cls: type, base: type) -> None:
    """Give a class the methods that the standard lacks: those of `mx.np`, with its own results."""
    for total in _TOTALS:
        setattr(cls, total.__name__, _totalling(total, getattr(base, total.__name__)))
    for name in [name for name in vars(Methods) if not name.startswith("_")] + _SPECIAL:
        if name not in vars(cls):
            setattr(cls, name, _keeping_class(getattr(base, name)))


adopt_methods(Array, ndarray)
