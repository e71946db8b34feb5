"""MXNet's integers: they come with the two ends of a range, and stand for a share of the larger."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mxfront._ir.mxnet_int8.recipes import F, Value

BYTES = (np.int8, np.uint8)
WITH_RANGE = ("output", "min_output", "max_output")

# The integer that stands for the larger end. MXNet's operators use one table or the other.
WHOLE = {np.int8: 127.0, np.uint8: 255.0, np.int32: 2.0**31}
CENTRED = WHOLE | {np.int8: 127.5, np.uint8: 255.5}
_LEAST_PEAK = 2.0**-60  # Of data that is all 0.


class Range(NamedTuple):
    """Two values of one element."""

    low: Value
    high: Value

    @classmethod
    def given(cls, low: float | None, high: float | None) -> "Range | None":
        """Return the range in two attributes, if they have one."""
        return None if low is None or high is None else cls(number(low), number(high))

    @classmethod
    def of(cls, data: Value) -> "Range":
        """Return the least range that holds some data."""
        return cls(*(F.reshape(end, shape=1) for end in (F.min(data), F.max(data))))

    @classmethod
    def within(cls, peak: Value) -> "Range":
        """Return the range from -peak to peak."""
        return cls(F.negative(peak), peak)

    def peak(self) -> Value:
        """Return the size of the larger end."""
        return F._maximum(F.abs(self.low), F.abs(self.high))

    def step(self, levels: float) -> Value:
        """Return what 1 stands for, if the larger end is at some integer."""
        return F._div_scalar(at_least_tiny(self.peak()), scalar=levels)


def number(value: float, dtype: Any = np.float32) -> Value:
    """Return a value of one element."""
    return F._full(shape=1, value=value, dtype=dtype)


def at_least_tiny(peak: Value) -> Value:
    """Return a size by which one can divide."""
    return F._maximum_scalar(peak, scalar=_LEAST_PEAK)


def rounded(data: Value, step: Value, dtype: Any, axis: int = 1) -> Value:
    """Return the number of steps in some real numbers."""
    return F._contrib_quantize_linear(data, step, number(0, dtype), axis=axis)


def scaled(data: Value, step: Value, axis: int = 1) -> Value:
    """Undo `rounded`."""
    return F._contrib_dequantize_linear(data, step, number(0, data.dtype), axis=axis)


def real(data: Value, low: Value, high: Value, levels: Any = CENTRED) -> Value:
    """Return the real numbers that integers stand for."""
    return scaled(data, Range(low, high).step(levels[data.dtype]))


def in_range(data: Value, ends: Range, dtype: Any, levels: Any = CENTRED) -> list[Value]:
    """Return real numbers as integers, and then their range."""
    return [rounded(data, ends.step(levels[dtype]), dtype), *ends]


def as_products(data: Value, factors: Sequence[tuple[Any, Range]]) -> list[Value]:
    """Return sums of products as the int32 that the factors' integers give, and then their range.

    MXNet reckons that range by `WHOLE` levels, though the factors have `CENTRED` ones.
    """
    step, nominal = (
        F.elemwise_mul(*(ends.step(levels[dtype]) for dtype, ends in factors))
        for levels in (CENTRED, WHOLE)
    )
    peak = F._mul_scalar(nominal, scalar=WHOLE[np.int32])
    return [rounded(data, step, np.int32), *Range.within(peak)]
