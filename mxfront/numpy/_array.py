"""The array class of `mx.np`: a second dialect on the array core."""

from collections.abc import Iterator
from functools import wraps
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from mxfront._core.accel import array, dispatch
from mxfront._core.devices import Context, cpu, usable
from mxfront._core.dtypes import ALL_BY_DESCRIPTOR, FLOATS, DType, as_any_dtype
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._formats.params import read_record
from mxfront._ir.lowering import Placeholder, has_open
from mxfront._ops.numpy.elementwise import _convert
from mxfront._ops.operation import bind
from mxfront._ops.registry import Array, find
from mxfront.ndarray import _arithmetic, _keys
from mxfront.ndarray._array import DIALECT as LEGACY
from mxfront.ndarray._array import NDArray, _ShapeError
from mxfront.ndarray._nested import assembled
from mxfront.ndarray._scopes import take_out, would_lose_gradient
from mxfront.numpy._methods import _FUNCTIONS, Methods, _in_place, _sizes, hide_operators, namespace


def _reduction(name: str) -> Any:
    """Return a method that, for all of a float array, goes straight to the core's operator."""
    whole, invoke, general = bind(find(name), {}), dispatch.invoke, getattr(Methods, name)

    @wraps(general)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not args and not kwargs and self._type in FLOATS and self.shape and self.size:
            return invoke(whole, (self,))[0]
        return general(self, *args, **kwargs)

    return method


class ndarray(Methods, NDArray):  # type: ignore[misc]
    """An array with NumPy's API and gradients. Make one with `mx.np.array`, `zeros` and the like.

    As in MXNet, a contiguous slice is a view, and any other is a copy.
    """

    __slots__ = ()
    __module__ = "mxfront.numpy"

    def __init__(self, handle: None = None) -> None:
        super().__init__(handle)
        array.initialize(self, np.empty(0, np.float32), DIALECT, cpu())

    dtype = NDArray._descriptor

    __imod__, __ipow__ = _in_place("modulo"), _in_place("power")
    __ifloordiv__, __iand__ = _in_place("floor_divide"), _in_place("bitwise_and")
    __ior__, __ixor__ = _in_place("bitwise_or"), _in_place("bitwise_xor")
    __imatmul__ = _in_place("matmul")

    def _combine(self, name: str, other: Any, reflected: bool) -> Any:
        if modes.rule_dialect is not None:  # Gradient rules are written for the core's arithmetic.
            return _arithmetic.sign(self, name, other, reflected)
        if not isinstance(other, OPERANDS):
            return NotImplemented
        if isinstance(other, ndarray) and other._dialect is not DIALECT:
            return other._combine(name, self, not reflected)  # The array API's rules win.
        return Methods._combine(self, name, other, reflected)

    def _combine_in_place(self, name: str, other: Any) -> Any:
        return getattr(namespace(), _FUNCTIONS.get(name, name))(self, other, out=self)

    def _apply(self, name: str) -> Any:
        return getattr(namespace(), name)(self)

    def _get_item(self, key: Any) -> Any:
        return _keys.get_item(self, _with_masks(key))

    def _set_item(self, key: Any, value: Any) -> None:
        try:
            _keys.set_item(self, _with_masks(key), value)
        except ValueError as error:
            raise _ShapeError(*error.args) from None

    def _transposed(self) -> Any:
        return self.transpose()

    def _check_export(self) -> None:
        """Refuse to lend the memory where what another library computes would have no gradient."""
        super()._check_export()
        if would_lose_gradient([self], of_any_tape=True):
            raise MXNetError(
                "converting a recorded array would lose its gradient: "
                "use detach() or asnumpy(), or convert it under autograd.pause()"
            )

    def __complex__(self) -> complex:
        take_out(self, "complex(), or a function of `cmath`,")
        return complex(self._only_element(TypeError))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __iter__(self) -> Iterator[Self]:
        if not self.ndim:
            raise TypeError("cannot iterate over an array without axes")
        return super().__iter__()

    def __repr__(self) -> str:
        values = self._view
        plain = self._type is np.float32 or (self._type is np.bool_ and self.size > 0)
        extras = [f"dtype={values.dtype}"] * (not plain)
        text = np.array2string(values, separator=", ", prefix="array(")
        if not values.size and values.shape != (0,):
            extras.insert(0, f"shape={values.shape}")
        return f"array({', '.join([text, *extras])})"

    def __str__(self) -> str:
        return str(self._view)

    def __format__(self, spec: str) -> str:
        return format(self._view, spec) if self.ndim else format(self._view.item(), spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return ndarray, (None,), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        take_out(self, "pickling")
        return {"values": self._view.copy()}  # MXNet's record has no code for some of our dtypes.

    def __setstate__(self, state: dict[str, Any]) -> None:
        if self.size:
            raise MXNetError("a pickle cannot replace an existing array")
        values = state["values"] if "values" in state else read_record(state["handle"], "a pickle")
        array.initialize(self, owned(values), self._dialect, cpu())

    def __copy__(self) -> Any:
        if modes.scopes:
            return self.copy()
        return array.wrap(self._view.copy(), self._dialect, self._context)

    sum, mean, prod = map(_reduction, ("sum", "mean", "prod"))
    max, min = map(_reduction, ("max", "min"))

    def _reshape(self, *sizes: Any, order: str = "C") -> Any:  # type: ignore[override]
        if not sizes:
            raise TypeError("reshape: expected a shape")
        return namespace().reshape(self, _sizes(sizes), order)

    def reshape_view(self, *sizes: Any) -> Any:
        """Like `reshape`, but return a view."""
        shape = self._view.reshape(_sizes(sizes)).shape
        return namespace()._shaping.viewed(self, shape)

    @property
    def itemsize(self) -> int:
        """The number of bytes in an element."""
        return self._view.itemsize

    @property
    def nbytes(self) -> int:
        """The number of bytes in all the elements."""
        return self._view.nbytes

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next, along each axis."""
        return self._view.strides

    @property
    def flat(self) -> Any:
        """A view with one axis."""
        return self.reshape_view(self.size)

    @property
    def real(self) -> Any:
        """The array itself, or a copy of the real parts if it is complex."""
        return in_dialect(namespace().real(self), self._dialect) if self._is_complex() else self

    @property
    def imag(self) -> Any:
        """A copy of the imaginary parts."""
        return in_dialect(namespace().imag(self), self._dialect)

    def conj(self) -> Any:
        """Return a copy with the imaginary parts negated."""
        return (
            in_dialect(namespace().conj(self), self._dialect) if self._is_complex() else self.copy()
        )

    conjugate = conj

    def _is_complex(self) -> bool:
        return self._view.dtype.kind == "c"

    def tobytes(self, order: Any = "C") -> bytes:
        """Return the elements as they lie in memory."""
        take_out(self, "tobytes()")
        return self._view.tobytes(order)

    def astype(self, dtype: DTypeLike, copy: bool = True, **kwargs: Any) -> Any:
        """Return the elements in another dtype. Without `copy`, the array itself may serve."""
        if kwargs.keys() - {"order", "casting", "subok"} or kwargs.get("order", "K") not in "KC":
            raise ValueError(f"astype: cannot do {kwargs}")
        if not np.can_cast(
            self._view.dtype, wanted := dtype_of(dtype), kwargs.get("casting", "unsafe")
        ):
            raise TypeError(f"astype: cannot cast {self._view.dtype} to {dtype} with {kwargs}")
        return cast(self, wanted) if self._view.dtype != wanted or not copy else self.copy()

    def copy(self, order: str = "C") -> Any:
        """Return a copy, through which gradients flow."""
        if order not in ("C", "K", "A"):
            raise NotImplementedError(f"copy: arrays are always in the order C, not {order}")
        return super().copy()

    def item(self, *args: Any) -> Any:
        """Return one element as a Python number; by default, the only one."""
        take_out(self, "item()")
        return self._view.item(*args)

    def fill(self, value: Any) -> None:
        """Set every element."""
        self[...] = value

    def sort(self, axis: int = -1, kind: Any = None, order: Any = None) -> None:  # type: ignore[override]
        """Sort in place."""
        sort = namespace().sort
        array.write((self,), lambda: self.fill(sort(self, axis, kind, order)))

    def as_in_ctx(self, ctx: Context) -> Any:
        """Return the array itself if it is on `ctx`, and otherwise a copy there."""
        return self.as_in_context(ctx)

    device = NDArray.context

    def to_device(self, device: Any, /, *, stream: Any = None) -> Any:
        """Like `as_in_ctx`, as the array API standard spells it."""
        if stream is not None:
            raise ValueError("to_device: the CPU has no streams")
        return self.as_in_context(cpu() if device == "cpu" else usable(device))

    @property
    def mT(self) -> Any:
        """A copy with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"mT: expected matrices, got the shape {self.shape}")
        return dispatch.call(_SWAP_AXES, (self,), {"dim1": self.ndim - 2, "dim2": self.ndim - 1})

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        """Return `mx.array_api`, the namespace of the array API standard."""
        if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12"):
            raise ValueError(f"the array API standard is supported to 2024.12, not {api_version!r}")
        standard = import_module("mxfront.array_api")
        standard._policy.follow_scipys_switch()
        return standard

    def as_nd_ndarray(self) -> Any:
        """Return a view that is an `mx.nd` array. Gradients flow through it."""
        return in_dialect(self, LEGACY)


DIALECT = array.Dialect(ndarray, least_rank=0, bool_comparisons=True, reshape_copies=True)
hide_operators(ndarray, NDArray)

ARRAYS = (array.Array, Placeholder)
PYTHON_NUMBERS = frozenset((bool, int, float, complex))
NUMBERS = (bool, int, float, complex, np.generic)
OPERANDS = (array.Array, *NUMBERS, np.ndarray, list, tuple)


def dtype_of(value: Any, default: Any = np.float32) -> DType:
    """Return the scalar class for anything that NumPy takes as a dtype. None is `default`."""
    return as_any_dtype(default if value is None else value)


def _with_masks(key: Any) -> Any:
    """Return a key in which True and False are masks without axes, not 1 and 0."""
    if isinstance(key, tuple):
        return tuple(np.array(item) if isinstance(item, bool | np.bool_) else item for item in key)
    return np.array(key) if isinstance(key, bool | np.bool_) else key


def owned(values: Any) -> Array:
    """Return fresh values as memory that an array can take over: themselves, if they are so."""
    contiguous = np.asarray(values, order="C")
    if contiguous.dtype in ALL_BY_DESCRIPTOR and contiguous.flags.carray:
        return contiguous
    return np.require(contiguous, dtype_of(contiguous.dtype.newbyteorder("=")), ["A", "W"])


def from_values(values: Any, ctx: Context | None = None) -> Any:
    """Return an array that takes over fresh NumPy values, or a contiguous copy of them."""
    return array.wrap(owned(values), DIALECT, usable(ctx))


def in_dialect(source: Any, dialect: Any = DIALECT) -> Any:
    """Return an array as one of some dialect: itself, or a view at the same place on the tape."""
    if source._dialect is dialect:
        return source
    return (
        source.in_dialect(dialect)
        if isinstance(source, Placeholder)
        else array.dialect_view(source, dialect)
    )


def cast(source: Any, dtype: DType) -> Any:
    """Return an array in some dtype: itself, if it has that one."""
    if source._type is dtype:
        return source
    return (modes.lowering or dispatch).call(_convert, (source,), {"dtype": dtype})


def asarray(value: Any, ctx: Context | None = None) -> Any:
    """Return an operand as an array: itself, a view, or a copy of NumPy's or Python's values.

    Python's floats become float32. Its integers and bools, and NumPy's arrays, keep their kind.
    """
    if isinstance(value, ARRAYS):
        return in_dialect(value)
    if modes.lowering and has_open(value):
        x = modes.lowering.as_array(value, DIALECT)
        return cast(x, np.float32) if x._type is np.float64 else x
    return assembled(value, lambda: _copied(value, ctx))


def _copied(value: Any, ctx: Context | None) -> Any:
    values: Array = np.array(value, order="C")
    if values.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
        values = values.astype(np.float32)
    if values.dtype.kind not in "biufc":
        raise TypeError(f"expected numbers, got {type(value).__name__} of dtype {values.dtype}")
    return from_values(values, ctx)


_SWAP_AXES = find("SwapAxis")
