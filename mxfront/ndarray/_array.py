"""The array class of `mx.nd`."""

import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike

from mxfront._core import dialects
from mxfront._core.accel import array, dispatch, indexing
from mxfront._core.devices import Context, cpu, usable
from mxfront._core.dtypes import as_dtype
from mxfront._core.errors import MXNetError
from mxfront._core.exports import exported
from mxfront._core.modes import modes
from mxfront._formats import params
from mxfront._ops import reshaping
from mxfront._ops.elementwise import _blocked
from mxfront._ops.joining import split_attributes
from mxfront._ops.namespaces import add_methods
from mxfront._ops.operation import bind
from mxfront._ops.registry import Array, Operator
from mxfront.ndarray import _arithmetic, _calls, _keys, _protocol, _results, _tape
from mxfront.ndarray._calls import F
from mxfront.ndarray._scopes import is_mapped, look_at, note_view, take_out

if TYPE_CHECKING:
    from mxfront.ndarray._stubs.methods import Methods
else:
    Methods = object  # `add_methods` supplies them.


class NDArray(indexing.Indexable, dispatch.Arithmetic, Methods):
    """An array of numbers. Make one with `mx.nd.array`, `mx.nd.zeros` and the like.

    Most operators are also methods: `x.sum(axis=0)` is `mx.nd.sum(x, axis=0)`.
    """

    __slots__ = ()
    __module__ = "mxfront.ndarray.ndarray"
    __array_priority__ = 1000.0  # So that NumPy's numbers leave `number * array` to us.

    __array_function__ = _protocol.array_function

    stype = "default"
    writable = True

    def __init__(self, handle: None = None) -> None:
        """Make an empty array, for `pickle` to fill."""
        if handle is not None or (hasattr(self, "size") and self.size):
            raise TypeError("NDArray cannot be called with values: use mx.nd.array")
        array.initialize(self, np.empty(0, np.float32), DIALECT, cpu())

    # What the accelerators hand back.
    _get_item = _keys.get_item
    _set_item = _keys.set_item
    _combine = _arithmetic.sign
    _combine_in_place = _arithmetic.combine_in_place

    def _apply(self, name: str) -> Any:
        return getattr(F, name)(self)

    def __imod__(self, other: Any) -> Any:
        return self._assign_combined("modulo", other)

    def __pos__(self) -> Any:
        return self.copy()

    def __invert__(self) -> Any:
        return -1 - self if self._view.dtype.kind in "iu" else F.logical_not(self)

    def __format__(self, spec: str) -> str:
        return format(self._only_element(TypeError), spec) if spec else str(self)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.shape))
        return f"\n{self._view}\n<{type(self).__name__} {shape} @{self._context}>"

    def _check_export(self) -> None:
        take_out(self, "converting to one of NumPy's own arrays, or storing into one,")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        self._check_export()
        return np.array(exported(self), dtype, copy=copy)

    def __dlpack__(
        self,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"expected the CPU for dl_device, got {dl_device}")
        self._check_export()
        options = {"stream": stream, "max_version": max_version, "dl_device": dl_device}
        return exported(self).__dlpack__(**options, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._view.__dlpack_device__()

    def to_dlpack_for_read(self) -> Any:
        """Return a DLPack capsule on the array's memory, which it keeps alive."""
        return self.__dlpack__()

    to_dlpack_for_write = to_dlpack_for_read

    def __reduce__(self) -> tuple[Any, ...]:
        return NDArray, (None,), self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        take_out(self, "pickling")
        return {"handle": bytearray(params.write_record(self._view, modes.np_shape))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["handle"] is None:
            return
        values = params.read_record(state["handle"], "a pickle")
        if not self.size:
            array.initialize(self, values, DIALECT, cpu())
        elif (values.shape, values.dtype.type) == (self.shape, self.dtype):
            self[...] = values
        else:
            raise MXNetError("a pickle cannot change the shape or dtype of an existing NDArray")

    def __copy__(self) -> "NDArray":
        return self.copy() if modes.scopes else from_values(self._view.copy(), self._context)

    def __deepcopy__(self, memo: object) -> "NDArray":
        return self.__copy__()

    @property
    def context(self) -> Context:
        """The device on which the array lives."""
        return self._context

    ctx = context

    asnumpy = _results.as_numpy
    asscalar = _results.as_scalar

    def item(self) -> Any:
        """Return the only element as a Python number."""
        take_out(self, "item()")
        return self._only_element(ValueError)

    def _check_float(self) -> None:
        take_out(self, "float(), a function of `math`, or storing into one of NumPy's own arrays")

    def _only_element(self, error: type[Exception]) -> Any:
        if modes.traces:
            look_at(self)
        if self.size != 1:
            raise error(f"expected an array with one element, got the shape {self.shape}")
        return self._view.item()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers."""
        take_out(self, "tolist()")
        return self._view.tolist()

    def wait_to_read(self) -> None:
        """Return at once: every call has finished by the time it returns."""

    def astype(self, dtype: DTypeLike, copy: bool = True) -> "NDArray":
        """Return the elements in another dtype. Without `copy`, the array itself may serve."""
        wanted = as_dtype(np.float32 if dtype is None else dtype)
        result: NDArray = self if not copy and wanted is self._type else F.Cast(self, dtype=wanted)
        return result

    def copy(self) -> "NDArray":
        """Return a copy, through which gradients flow."""
        result: NDArray | None = dispatch.at_once("_copy", self)
        return F._copy(self) if result is None else result

    def copyto(self, other: "NDArray | Context") -> "NDArray":
        """Copy into an array of the same shape and any dtype, or to a new array on a device."""
        if isinstance(other, Context):
            context, result = usable(other), self.copy()
            result._context = context
            return result
        if not isinstance(other, NDArray):
            raise TypeError(f"copyto: expected an NDArray or a Context, got {type(other).__name__}")
        if other.shape != self.shape:
            raise MXNetError(f"copyto: expected a target of shape {self.shape}, got {other.shape}")
        if other is not self:
            other[...] = self
        return other

    def as_in_context(self, context: Context) -> "NDArray":
        """Return the array itself if it is on `context`, and otherwise a copy there."""
        return self if context == self._context else self.copyto(context)

    def as_np_ndarray(self) -> Any:
        """Return a view that is an `mx.np` array. Gradients flow through it."""
        return dialects.numpy()._array.in_dialect(self)

    def as_nd_ndarray(self) -> Self:
        """Return the array itself."""
        return self

    def tostype(self, stype: str) -> "NDArray":
        """Return a copy with the storage type "default", the only one supported."""
        check_dense(stype)
        return self.copy()

    def _reshape(self, *sizes: Any, shape: Any = None, reverse: bool = False) -> "NDArray":
        if not sizes and shape is None:
            raise AssertionError("reshape: expected a shape")  # The class is MXNet's.
        codes = sizes[0] if len(sizes) == 1 else sizes or shape
        codes = tuple(map(operator.index, codes if np.iterable(codes) else [codes]))
        try:
            return self._viewed(reshaping.Reshape, {"shape": codes, "reverse": reverse})
        except MXNetError as error:
            raise _ShapeError(*error.args) from None

    def _viewed(self, op: Operator, given: dict[str, Any]) -> "NDArray":
        """Return the result of an operator that only changes the shape: a view, if possible."""
        operation = bind(op, given)
        shape = dispatch.plan_for(operation, [self]).shapes[-1]
        view: NDArray = part_or_copy(self, self._view.reshape(shape))
        if modes.recording:
            dispatch.record(operation, [self], [view])
        return view

    def _slice(self, start: int | None, stop: int | None) -> Any:
        """Return a view of some rows. Programs that split batches call this and `_at`."""
        return self[start:stop]

    def _at(self, idx: int) -> Any:
        """Return a view of one row."""
        return self[idx]

    def _transposed(self) -> "NDArray":
        return self if self.ndim < 2 else self.transpose()

    def transpose(self, *axes: Any, **kwargs: Any) -> "NDArray":
        """Return a copy with the axes in another order, given as a tuple or one by one."""
        result: NDArray = F.transpose(self, *([axes] if len(axes) > 1 else axes), **kwargs)
        return result

    def flatten(self, inplace: bool = False) -> Any:
        """Merge all axes but the first. The result is a copy, or with `inplace` a view."""
        return self._viewed(reshaping.Flatten, {}) if inplace else F.Flatten(self)

    def expand_dims(self, axis: int, inplace: bool = False) -> Any:
        """Insert an axis of size 1. The result is a copy, or with `inplace` a view."""
        if inplace:
            return self._viewed(reshaping.expand_dims, {"axis": axis})
        return F.expand_dims(self, axis=axis)

    def squeeze(self, axis: int | Sequence[int] | None = None, inplace: bool = False) -> Any:
        """Remove axes of size 1. The result is a copy, or with `inplace` a view."""
        if inplace:
            return self._viewed(reshaping.squeeze, {"axis": axis})
        return F.squeeze(self, axis=axis)

    def broadcast_to(self, shape: tuple[int, ...]) -> Any:
        """Return a copy that is stretched to `shape` by NumPy's rule."""
        target = tuple(shape)
        if np.broadcast_shapes(self.shape, target) != target or (0 in target and self.size):
            raise ValueError(f"broadcast_to: cannot broadcast {self.shape} to {target}")
        return F.broadcast_to(self, shape=target)

    def broadcast_like(self, other: "NDArray") -> Any:
        """Return a copy that is stretched to the shape of `other`."""
        return self.broadcast_to(other.shape)

    def split_v2(self, indices_or_sections: Any, axis: int = 0, squeeze_axis: bool = False) -> Any:
        """Cut an axis into a number of equal parts, or at a tuple of positions."""
        cuts = split_attributes(indices_or_sections)
        parts = cuts["sections"]
        if parts > 0 and self.shape[axis] % parts:
            raise ValueError(f"split_v2: cannot cut axis {axis} of {self.shape} in {parts} equally")
        return F._split_v2(self, axis=axis, squeeze_axis=squeeze_axis, **cuts)

    def slice_assign(self, rhs: "NDArray", begin: Any, end: Any, step: Any) -> Any:
        """Write `rhs` to the block that `slice` would take, and return the array itself."""
        return F._slice_assign(self, rhs, begin, end, step, out=self)

    def slice_assign_scalar(self, value: float, begin: Any, end: Any, step: Any) -> Any:
        """Fill the block that `slice` would take with `value`, and return the array itself."""
        return F._slice_assign_scalar(self, value, begin, end, step, out=self)

    def attach_grad(self, grad_req: str = "write", stype: str | None = None) -> None:
        """Make this a variable, whose gradient `backward` will "write" or "add" to `grad`."""
        check_dense(stype)
        zeros = array.wrap(np.zeros(self.shape, self.dtype), self._dialect, self._context)
        _tape.mark(self, zeros, grad_req)

    @property
    def grad(self) -> "NDArray | None":
        """The buffer that receives this array's gradient, if it has one."""
        leaf = _tape.leaf_of(self)
        return None if leaf is None or leaf.grad is None else array.alias(leaf.grad)

    @property
    def _fresh_grad(self) -> bool:
        """Whether `backward` has reached this variable since this was last set to False."""
        leaf = _tape.leaf_of(self)
        return leaf is not None and leaf.fresh

    @_fresh_grad.setter
    def _fresh_grad(self, fresh: bool) -> None:
        if leaf := _tape.leaf_of(self):
            leaf.fresh = fresh

    def detach(self) -> "NDArray":
        """Return a view through which no gradient flows."""
        view: NDArray = array.alias(self)
        if is_mapped(self):
            dispatch.record(bind(_blocked, {}), [self], [view])
            note_view(self)
        return view

    def backward(
        self, out_grad: "NDArray | None" = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """Compute the gradients of the variables behind this array; see `autograd.backward`."""
        _tape.backward([self], [out_grad], retain_graph, train_mode)


class _ShapeError(MXNetError, ValueError):
    """A reshape that does not fit. MXNet raises either class, depending on the misfit."""


def from_values(values: Array, context: Context | None) -> NDArray:
    """Return an array that takes over a fresh, C-contiguous NumPy array of a supported dtype."""
    result: NDArray = array.wrap(values, DIALECT, usable(context))
    return result


def part_or_copy(source: NDArray, values: Array) -> Any:
    """Return what NumPy made of an array's `_view`: a view if it made one, and off the tape."""
    if not values.size or np.may_share_memory(values, source._view):
        return array.share(source, values)
    return array.wrap(np.asarray(values, order="C"), source._dialect, source._context)


def check_dense(stype: str | None) -> None:
    """Refuse any storage type but the dense one."""
    if stype not in (None, "default"):
        raise MXNetError(
            f"sparse storage is not supported: expected stype 'default', got {stype!r}"
        )


DIALECT = array.Dialect(NDArray, least_rank=1, bool_comparisons=False)
# `mx.nd` under NumPy's shape semantics: its arrays, but a result may have no axes.
AXISLESS = array.Dialect(NDArray, least_rank=0, bool_comparisons=False)
_calls.install(DIALECT)
add_methods(NDArray, _calls.array_function)
