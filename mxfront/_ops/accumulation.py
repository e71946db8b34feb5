"""Adding up many terms without losing the small ones, or overflowing on the way."""

from collections.abc import Iterable, Sequence
from functools import cache, wraps
from math import prod
from typing import Any, cast

import numpy as np

from mxfront._core.dtypes import FLOATS, DType, name_of
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.registry import Array, Declared, Function
from mxfront._ops.signatures import parameters_of

FEW_TERMS = 1024  # Added one by one in float32, so many still give five digits.
LONGEST_DOT = 64 * FEW_TERMS  # BLAS keeps dozens of running sums.


def widened(data: Array) -> Array:
    """Return float16 as float32: BLAS has no half precision, and sums in it lose too much."""
    return data.astype(np.float32) if data.dtype == np.float16 else data


def widened_dtype(dtype: DType | None) -> DType | None:
    """Return the dtype that `widened` gives."""
    return np.float32 if dtype is np.float16 else dtype


def accumulator(dtype: np.dtype[Any]) -> Any:
    """Return the widest dtype of the same kind, taking bools as integers."""
    return {"f": np.float64, "c": np.complex128}.get(dtype.kind, np.int64)


def needs_double(terms: Array, dtype: Any) -> bool:
    """Say whether a dtype is too narrow to carry a total from term to term."""
    return dtype is np.float16 or (dtype is np.float32 and terms.size > FEW_TERMS)


def added_up(data: Array, axis: int | tuple[int, ...], keepdims: Any = False) -> Any:
    """Return a sum in the dtype that `widened` gives. Only a long one costs double precision."""
    data = widened(data)
    if data.size > FEW_TERMS and data.dtype == np.float32:
        axes = (axis,) if isinstance(axis, int) else axis
        # NumPy adds in pairs, which loses little, but only along an axis that is contiguous.
        if prod(data.shape[i] for i in axes if data.strides[i] != data.itemsize) > FEW_TERMS:
            return np.add.reduce(data, axis, np.float64, keepdims=keepdims).astype(np.float32)
    return np.add.reduce(data, axis, keepdims=keepdims)


def scatter_dtype(values: Array, indices: Iterable[Array]) -> Any:
    """Return the dtype in which to add values at the places that some index arrays name."""
    if values.dtype.kind == "f" and any(x.size > FEW_TERMS and x.dtype != bool for x in indices):
        return np.float64
    return np.float32 if values.dtype == np.float16 else values.dtype


def is_crowded(positions: Array, most: int = FEW_TERMS) -> bool:
    """Say whether some position, of which none is negative, occurs more than `most` times."""
    if positions.size <= most:
        return False
    flat = positions.ravel()
    # Counting by the last bits alone needs few counters, and mostly settles it.
    return bool(np.bincount(flat & 1023).max() > most and np.bincount(flat).max() > most)


def in_float32(rule: Declared) -> Declared:
    """Make the gradient rule of `data` work in float32 where that is float16.

    It is for rules that square, count or divide on the way to a result of ordinary size.
    """
    parameters = parameters_of(rule)
    position = parameters.positional.index("data") - 1

    def each(convert: Function, values: Any) -> Any:
        if isinstance(values, Sequence):
            return [each(convert, value) for value in values]
        return None if values is None else convert(values)

    @wraps(rule)
    def wide(F: Ops, *values: Value, **attrs: object) -> object:
        data = values[position]
        if getattr(data, "_type", np.float16) is not np.float16:  # A symbol may be of any dtype.
            return rule(F, *values, **attrs)
        gradients = rule(F, *each(F._widened, values), **attrs)
        return each(lambda gradient: F._cast_like(gradient, data), gradients)

    vars(wide)["_parameters"] = parameters
    return cast(Declared, wide)


@cache
def most_exact(dtype: Any) -> int:
    """Return the integer up to which a dtype holds every one."""
    if dtype in FLOATS:
        return int(2 ** (np.finfo(dtype).nmant + 1))
    return 1 if dtype is np.bool_ else int(np.iinfo(dtype).max)


def exactly(positions: Any, dtype: Any, size: int) -> Any:
    """Return positions among `size` elements, unless a conversion to `dtype` would change one."""
    if size > most_exact(dtype) and (changed := positions.astype(dtype) != positions).any():
        raise ValueError(
            f"{name_of(dtype)} cannot hold the position {np.asarray(positions)[changed][0]:,}: "
            "convert the input to a wider dtype"
        )
    return positions
