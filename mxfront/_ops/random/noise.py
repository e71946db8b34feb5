"""Random numbers in bulk. C, where it is compiled, gives exactly what NumPy does here.

A call takes one 64-bit *key* from the generator. Its words are those of SplitMix64 from that seed,
of which each is a hash of its own number, so threads can make them in any order.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from mxfront._core.accel import native_kernels
from mxfront._ops.attribute_types import Ints
from mxfront._ops.random_state import generator
from mxfront._ops.registry import Array

_BLOCK = 1 << 14  # Words whose temporaries stay in the cache.
_FEW = 256  # Floats, which the generator itself draws more quickly than a key can be put to use.
_LOW_HALF = (1 << 32) - 1


def _key() -> int:
    return generator().bit_generator.random_raw()


def _words(key: int, start: int, stop: int) -> Array:
    x = np.arange(start + 1, stop + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15 + key
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x ^= x >> shift
        x *= factor
    x ^= x >> 31
    return x


@cache
def _quantiles() -> Any:
    """Return, in units of 2 ** -28, the normal values that are exceeded with certain chances.

    Those are the float32 from 2 ** -32 to 1 / 2 that end in 15 zeros. A line between neighbours is
    within 1e-6 of the truth, and needs no logarithm, whose last bit would depend on the machine.
    """
    from statistics import NormalDist

    chances = ((np.arange(31 * 256 + 2, dtype=np.int32) + 95 * 256) << 15).view(np.float32)
    return np.rint(np.array([*map(NormalDist().inv_cdf, chances.tolist())]) * -(2**28)).astype("i4")


def _normal(bits: Array, quantiles: Array) -> Any:
    tail = ((bits & 0x7FFFFFFF) | 1).astype(np.float32).view(np.int32)
    at = (tail >> 15).astype(np.intp) - 127 * 256
    here = quantiles.take(at)
    fall = np.multiply(here - quantiles[1:].take(at), tail & 0x7FFF, dtype=np.float32) * 2**-15
    return np.copysign((here - fall.astype(np.int32)).astype(np.float32) * 2**-28, bits.view("f4"))


def _floats(shape: Ints, quantiles: Array | None) -> Any:
    key, count, native = _key(), math.prod(shape), native_kernels()
    words = (count + 1) // 2
    if native:
        return native.noise(key, words, quantiles)[:count].reshape(shape)
    result = np.empty(2 * words, np.float32)
    for start in range(0, words, _BLOCK):
        bits = _words(key, start, min(start + _BLOCK, words)).view(np.int32)
        part = (bits >> 8 & 0xFFFFFF) * 2**-24 if quantiles is None else _normal(bits, quantiles)
        result[2 * start : 2 * (start + _BLOCK)] = part
    return result[:count].reshape(shape)


def _drawn_directly(shape: Ints, dtype: Any) -> Any:
    """Return the dtype in which the generator itself is to draw some floats, if it is."""
    return dtype if dtype is np.float64 else np.float32 if math.prod(shape) <= _FEW else None


def uniform(shape: Ints, dtype: Any) -> Any:
    """Draw from 0 up to 1: in float64 if that is the dtype, and otherwise in float32."""
    precision = _drawn_directly(shape, dtype)
    return generator().random(shape, precision) if precision else _floats(shape, None)


def normal(shape: Ints, dtype: Any) -> Any:
    """Like `uniform`, for the standard normal distribution. Float32 reaches 6.2 deviations."""
    if precision := _drawn_directly(shape, dtype):
        return generator().standard_normal(shape, precision)
    return _floats(shape, _quantiles())


def _below(bounds: Array | int, count: int) -> Any:
    words = _words(_key(), 0, count)
    return ((words >> 32) * bounds + ((words & _LOW_HALF) * bounds >> 32) >> 32).view(np.int64)


def integers(low: int, high: int, shape: Ints) -> Any:
    """Draw int64 from `low` up to `high`. The chances are equal to within a share of 2 ** -32."""
    bound, count, native = high - low, math.prod(shape), native_kernels()
    if bound > 1 << 32:
        return generator().integers(low, high, shape)
    result = native.integers(_key(), count, bound) if native else _below(bound, count)
    if low:
        result += low
    return result.reshape(shape)


def classes(weights: Array, draws: int) -> Any:
    """Draw (row, draw) classes in proportion to (row, class). Zeros alone give the last class."""
    key, native = _key(), native_kernels() if weights.dtype != np.float64 else None
    if native and (drawn := native.drawn_classes(key, weights, draws)) is not None:
        return drawn
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"expected probabilities of at least 0, got {weights[~valid][0]}")
    (rows, count), bounds = weights.shape, weights.cumsum(axis=1, dtype=np.float64)
    points = (_words(key, 0, rows * draws) >> 11).reshape(rows, draws) * 2**-53 * bounds[:, -1:]
    # Complex numbers sort by real part first, so one search serves every row.
    row = np.arange(rows)[:, None]
    found = (row + 1j * bounds).ravel().searchsorted(row + 1j * points, "right")
    return np.minimum(found - row * count, count - 1)


def permutation(count: int) -> Any:
    """Return the integers below `count` in a random order."""
    if count > _LOW_HALF:
        return generator().permutation(count)
    if native := native_kernels():
        return native.integers(_key(), count, 0)
    order = [0] * count
    for i, other in enumerate(_below(np.arange(1, count + 1, dtype=np.uint64), count).tolist()):
        order[i], order[other] = order[other], i
    return np.array(order, np.int64)
