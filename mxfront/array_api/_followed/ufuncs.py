"""Calls of ufuncs with any options, and Python's signs."""

import operator
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from mxfront._core.accel import array
from mxfront._core.dtypes import INEXACT
from mxfront._ir.lowering import NeedsValues, Placeholder, is_exporting
from mxfront._ops.registry import Function
from mxfront.array_api._array import Array, own
from mxfront.array_api._followed.composed import COMPOSED
from mxfront.array_api._followed.elementwise import BY_UFUNC, QUICK, gradient_free
from mxfront.array_api._followed.operands import (
    converted,
    operand,
    promoted,
    scalar_or_operand,
    stored,
    xp,
)
from mxfront.array_api._followed.products import matmul
from mxfront.array_api._mirroring import mirrored
from mxfront.ndarray._writes import overwrite
from mxfront.numpy._array import ndarray
from mxfront.numpy._plain import plain

_UFUNC_NAMES = {
    "lt": "less", "le": "less_equal", "eq": "equal", "ne": "not_equal", "gt": "greater",
    "ge": "greater_equal", "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide",
    "floordiv": "floor_divide", "mod": "remainder", "pow": "power", "and": "bitwise_and",
    "or": "bitwise_or", "xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift",
    "matmul": "matmul", "neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert",
}  # fmt: skip
SIGNS = {getattr(operator, f"__{sign}__"): getattr(np, f) for sign, f in _UFUNC_NAMES.items()}
IN_PLACE = {
    in_place: ufunc
    for sign, ufunc in SIGNS.items()
    if (in_place := getattr(operator, f"__i{sign.__name__.rstrip('_')}__", None))
}
_OPTIONS = frozenset(("where", "dtype", "casting", "order", "subok"))


def call(first: Any, ufunc: np.ufunc, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call a ufunc. `first` is its first placeholder, or else its first array."""
    inputs, outs = args[: ufunc.nin], kwargs.get("out", args[ufunc.nin :])
    options = {name: value for name, value in kwargs.items() if name != "out"}
    outs = [x for x in (outs if type(outs) is tuple else (outs,)) if x is not None]
    if not (outs or options):
        return _plain_ufunc(first, ufunc, inputs)
    if ufunc is np.vecdot and not outs:
        return COMPOSED[ufunc](*inputs, **options)
    is_written = is_exporting() and not outs
    if (
        isinstance(first, Placeholder)
        and not is_written
        and (options or not isinstance(outs[0], array.Array))
    ):
        raise NeedsValues
    if ufunc.nout > 1 or not options.keys() <= _OPTIONS or np.ndarray in map(type, outs):
        return own(plain(ufunc, *args, **kwargs))
    where, casting = options.get("where", True), options.get("casting", "same_kind")
    if (dtype := options.get("dtype")) is not None and np.dtype(dtype).kind != "b":
        inputs = tuple(converted(operand(x), dtype) for x in inputs)

    def compute() -> Any:
        result = mirrored(ufunc)(*inputs if where is True else _masked(where, inputs))
        if not outs:
            return result
        return stored(
            result if where is True else xp.where(where, result, outs[0]), outs[0], casting
        )

    return array.write(outs, compute)


def _masked(where: Any, inputs: tuple[Any, ...]) -> Iterator[Any]:
    """Yield inputs that are harmless where they do not count, so that no NaN flows back."""
    for x in map(scalar_or_operand, inputs):
        yield xp.where(where, x, x._type(1)) if getattr(x, "_type", None) in INEXACT else x


def _plain_ufunc(first: Any, ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Any:
    if ufunc in BY_UFUNC:
        return BY_UFUNC[ufunc](*inputs)
    inputs = tuple(map(scalar_or_operand, inputs))
    if ufunc in COMPOSED:
        return COMPOSED[ufunc](*inputs)
    if isinstance(first, Placeholder) and (ufunc is np.matmul or not is_exporting()):
        return own(first).__array_ufunc__(ufunc, "__call__", *inputs)
    if ufunc is np.matmul:
        return matmul(*inputs)
    if getattr(np, ufunc.__name__, None) is not ufunc:  # One of SciPy's, perhaps.
        special = vars(sys.modules["mxfront.array_api.special"])
        is_ours = ufunc.__name__ in special["__all__"] and ufunc.nin == 1
        return special[ufunc.__name__](*inputs) if is_ours else own(plain(ufunc, *inputs))
    if ufunc.nout == 1 and not any(getattr(x, "_type", None) in INEXACT for x in inputs):
        operands = map(operand, inputs) if ufunc is np.ldexp else promoted(*inputs)
        return gradient_free(ufunc.__name__)(*operands)
    if isinstance(first, Placeholder):
        return own(first).__array_ufunc__(ufunc, "__call__", *inputs)
    return own(ndarray.__array_ufunc__(first, ufunc, "__call__", *inputs))  # type: ignore[attr-defined]


def _in_place(quick: Function) -> Function:
    def update(target: Any, other: Any) -> Any:
        result = quick(target, other)
        if result is None or result.shape != target.shape:
            return None
        overwrite(target, result)
        return target

    def guarded(target: Any, other: Any) -> Any:
        return array.write((target,), update, target, other) if type(target) is Array else None

    return guarded


# How many operands each has, and what does it unless that gives None.
QUICK_CALLS: dict[Any, tuple[int, Function]] = {
    **{ufunc: (ufunc.nin, quick) for ufunc, quick in QUICK.items()},
    **{sign: (ufunc.nin, QUICK[ufunc]) for sign, ufunc in SIGNS.items() if ufunc in QUICK},
    **{sign: (2, _in_place(QUICK[ufunc])) for sign, ufunc in IN_PLACE.items() if ufunc in QUICK},
}
