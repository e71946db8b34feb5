"""The placeholder for an array of `mx.nd`, and the functions of that module which take one."""

from functools import partial
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import FLOATS
from mxfront._core.modes import modes
from mxfront._ir.lowering import NeedsValues, Placeholder
from mxfront._ir.spelling import COMPARISONS, Signs
from mxfront._ir.values import table_methods
from mxfront._ops import keys
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.namespaces import arrange
from mxfront._ops.registry import Function, Operator, find, lookup
from mxfront.ndarray._array import DIALECT
from mxfront.onnx._export.numbers import Number

ARRAYS = (Placeholder, array.Array)


def operate(op: Operator | str, *args: Any, **kwargs: Any) -> Any:
    """Call an operator, with arguments as its function in `mx.nd` takes them."""
    op = find(op) if isinstance(op, str) else op
    named, loose, given = arrange(op, args, kwargs, ARRAYS, ())
    return modes.lowering.call(op, [*named.values(), *loose], given)


def encoded(key: Any) -> tuple[tuple[Any, ...], list[Any]]:
    """Return a subscript as `_ops.keys` has it, and its index arrays."""
    items, indices = [], []
    for item in key if isinstance(key, tuple) else [key]:
        if isinstance(item, list):
            item = modes.lowering.wrap(modes.lowering.model.constant(item))
        if isinstance(item, ARRAYS):
            is_mask = item._type is np.bool_
            indices.append(item if is_mask else operate("Cast", item, dtype=np.int64))
            item = "array"
        items.append(item)
    return keys.encode(items), indices


class LegacyPlaceholder(Signs, Placeholder):
    """An `NDArray` without elements."""

    _dialect = DIALECT

    def _combine(self, name: str, other: Any, reflected: bool) -> Any:
        operators = BINARY[name]
        if not isinstance(other, (Number, *ARRAYS)):
            return operate(
                operators.reflected if reflected else operators.scalar, self, scalar=other
            )
        own = self
        if isinstance(other, Number):
            other = other.beside(self)
            own = self.astype(other._type)
        result = operate(operators.broadcasting, *((other, own) if reflected else (own, other)))
        return result.astype(self._type) if name in COMPARISONS and own is not self else result

    def __getattr__(self, name: str) -> Function:
        if name not in table_methods():
            raise AttributeError(name)
        return partial(operate, table_methods()[name], self)

    def __getitem__(self, key: Any) -> Any:
        key, indices = encoded(key)
        return operate("_index", self, *indices, key=key)

    def __neg__(self) -> Any:
        return operate("negative", self)

    def __abs__(self) -> Any:
        return operate("abs", self)

    def __matmul__(self, other: Any) -> Any:
        return operate("_matmul", self, other)

    def __floordiv__(self, other: Any) -> Any:
        if self._type not in FLOATS:
            raise NeedsValues
        return operate("_standard_floor_divide", self, self.zeros_like() + other)

    @property
    def T(self) -> Any:
        return self.transpose()

    def transpose(self, *axes: Any, **named: Any) -> Any:
        return operate("transpose", self, **named or {"axes": _sizes(axes)})

    def reshape(self, *shape: Any, **named: Any) -> Any:
        return operate("Reshape", self, **{"shape": _sizes(shape)} | named)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return operate("Cast", self, dtype=dtype)

    def copy(self) -> Any:
        return operate("_copy", self)

    detach = copy

    def as_nd_ndarray(self) -> Any:
        return self


def _sizes(given: tuple[Any, ...]) -> Any:
    return given[0] if len(given) == 1 and isinstance(given[0], tuple | list) else given


def _filled(value: Any, shape: Any, ctx: Any = None, dtype: Any = None) -> Any:
    tracer = modes.lowering
    sizes = [getattr(size, "tensor", size) for size in _sizes((shape,))]
    value = getattr(value, "tensor", value)
    return tracer.wrap(tracer.model.full(sizes, value, np.dtype(dtype or np.float32).type), DIALECT)


def _binary(name: str, lhs: Any, rhs: Any) -> Any:
    is_reflected = not isinstance(lhs, ARRAYS)
    return rhs._combine(name, lhs, True) if is_reflected else lhs._combine(name, rhs, False)


_FUNCTIONS: dict[str, Function] = {
    **{name: partial(_binary, name) for name in BINARY},
    "zeros": partial(_filled, 0),
    "ones": partial(_filled, 1),
    "full": lambda shape, val, *args, **kwargs: _filled(val, shape, *args, **kwargs),
    "arange": partial(operate, "_arange"),
    "eye": partial(operate, "_eye"),
}


def legacy_function(path: str) -> Function | None:
    """Return the function for placeholders that `mx.nd` has under a name, if there is one."""
    op = lookup(path)
    return _FUNCTIONS.get(path) or (partial(operate, op) if op else None)
