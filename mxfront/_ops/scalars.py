"""A number as an operand, beside an array whose dtype may be too narrow for it.

A float is rounded to the array's precision, as the elements were, so `x == 0.1` finds them. But no
number is cut to fit the dtype's range, and in a comparison no fraction is cut off.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS, DType, cast_scalar


@cache
def _limits(dtype: Any, subnormal: bool) -> tuple[Any, Any]:
    """Return the least and the greatest value; for floats, magnitude."""
    if dtype in FLOATS:
        info = np.finfo(dtype)
        least = info.smallest_subnormal if subnormal else info.smallest_normal
        return float(least), float(info.max)
    if issubclass(dtype, np.integer):
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (0, 1) if dtype is np.bool_ else (-math.inf, math.inf)


def in_range(scalar: Any, dtype: Any, subnormal: bool = False) -> bool:
    """Say whether a real number lies within a dtype's range, where its precision is whole."""
    least, most = _limits(dtype, subnormal)
    if dtype not in FLOATS:
        return bool(least <= scalar <= most)
    return bool(least <= abs(scalar) <= most or not 0 < abs(scalar) < math.inf)


def for_arithmetic(scalar: Any, dtype: DType) -> Any:
    """Return a number in the dtype in which to compute with it: `dtype`, or else a wider one."""
    if in_range(scalar, dtype) or dtype is np.uint64 or math.isnan(scalar):
        return cast_scalar(scalar, dtype)
    if dtype in FLOATS:
        return np.float64(scalar)
    least, most = _limits(np.int64, False)
    return cast_scalar(scalar if type(scalar) is int else min(max(scalar, least), most), np.int64)


def for_comparison(scalar: Any, dtype: DType) -> Any:
    """Return a number in `dtype`, or else a float64 that compares with the elements as it does."""
    if dtype in FLOATS:
        return dtype(scalar) if in_range(scalar, dtype, subnormal=True) else np.float64(scalar)
    if in_range(scalar, dtype):
        return cast_scalar(scalar, dtype) if scalar == int(scalar) else np.float64(scalar)
    return np.float64(math.inf if scalar > 0 else -math.inf if scalar < 0 else math.nan)
