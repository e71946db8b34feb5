"""Random choices among given things: classes by their probabilities, rows, ranks."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._core.dtypes import name_of
from mxfront._ops.accumulation import most_exact
from mxfront._ops.attribute_types import DType, Ints
from mxfront._ops.axes_onnx import unsqueezed
from mxfront._ops.derivative import Ops, Value, Values, adjoint_of, refuse_gradient
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shape,
    Shapes,
    dtype_like,
    fixed_dtype,
    from_ranked,
    same_float,
    same_shape,
    shape_like,
)
from mxfront._ops.random import noise
from mxfront._ops.random.noise_onnx import unit
from mxfront._ops.random_state import generator
from mxfront._ops.reductions_onnx import ranked
from mxfront._ops.registry import Array, op

_MOST_TRIES_AT_ONCE = 1 << 20


def _multinomial_shapes(data: Shape, *, shape: Ints, dtype: Any) -> list[Shape]:
    if not data or data[-1] == 0:
        raise ValueError(f"expected at least one class along the last axis, got shape {data}")
    most = most_exact(dtype) + 1
    if (data[-1] or 0) > most:
        raise ValueError(f"expected at most {most} classes for {name_of(dtype)}, got {data[-1]}")
    return [data[:-1] + shape] * 2


def _multinomial_dtypes(inputs: DTypes, outputs: DTypes, *, dtype: DType) -> Claims:
    data = same_float(inputs, [outputs[1] if outputs[1:] else None])[0]
    return data, [dtype, *data]


@op(
    aliases=["sample_multinomial"],
    infer=from_ranked(_multinomial_shapes),
    dtype=_multinomial_dtypes,
    outputs=lambda *, get_prob: ("output0", "output1") if get_prob else ("output",),
    random=True,
)
def _sample_multinomial(
    data: Array, *, shape: Ints = (), get_prob: bool = False, dtype: DType = np.int32
) -> Array | Sequence[Array]:
    """Draw classes, whose probabilities lie along the last axis of `data`.

    The result has the other axes of `data`, and then `shape`. With `get_prob`, a second output
    holds the logarithm of each drawn class's probability, and carries a gradient.
    """
    drawn = noise.classes(data.reshape(-1, data.shape[-1]), math.prod(shape))
    drawn = drawn.reshape(data.shape[:-1] + shape)
    return (drawn, np.log(_take_classes(data, drawn))) if get_prob else drawn


@_sample_multinomial.gradient
def _(F: Ops, grads: Values, outs: Values, data_like: Value, *, get_prob: bool) -> Value | None:
    return F._add_to_classes(grads[1] * F.exp(-outs[1]), outs[0], data_like) if get_prob else None


def _flat_places(classes: Array, shape: Ints) -> Array:
    starts = np.arange(0, math.prod(shape), shape[-1])
    places: Array = classes.reshape(len(starts), classes.size // max(len(starts), 1)).astype(int)
    if places.size and not 0 <= places.min() <= places.max() < shape[-1]:
        raise ValueError(f"expected classes below {shape[-1]}, got {places.min()}..{places.max()}")
    return (places + starts[:, None]).reshape(classes.shape)


@op(infer=shape_like(1), dtype=dtype_like(0))
def _take_classes(data: Array, classes: Array) -> Array:
    """Return the entries of the classes drawn from each row of `data`."""
    return data.take(_flat_places(classes, data.shape))


@adjoint_of(_take_classes)
def _add_to_classes(values: Array, classes: Array, like: Array) -> Array:
    """Sum `values` into the entries that `_take_classes` would read from `like`."""
    places = _flat_places(classes, like.shape).ravel()
    return np.bincount(places, values.ravel(), like.size).reshape(like.shape)


@op(aliases=["shuffle"], infer=same_shape, random=True)
def _shuffle(data: Array) -> Array:
    """Return the rows of `data` in a random order."""
    return data.take(noise.permutation(len(data)), axis=0) if data.ndim else data


refuse_gradient(_shuffle)


def _zipfian_shapes(inputs: Shapes, outputs: Shapes, *, range_max: int, shape: Ints) -> Claims:
    if len(shape) != 2 or shape[1] > range_max:
        raise ValueError(
            f"expected a shape (rows, samples) with at most {range_max} samples, got {shape}"
        )
    return (), [shape, shape[:1]]


@op(
    infer=_zipfian_shapes,
    dtype=fixed_dtype(np.int64, np.int64),
    outputs=("output0", "output1"),
    random=True,
    differentiable=False,
)
def _sample_unique_zipfian(*, range_max: int, shape: Ints = ()) -> tuple[Array, Array]:
    """Fill each row with distinct classes below `range_max`, from a log-uniform distribution.

    The second output says how many draws each row took, repeats included.
    """
    samples, tries = np.empty(shape, np.int64), np.zeros(shape[0], np.int64)
    if samples.size:
        for row in range(shape[0]):
            samples[row], tries[row] = _distinct_ranks(shape[1], range_max)
    return samples, tries


def _firsts(ranks: Array) -> Array:
    """Return where each rank first occurs. Only the few large ones are sorted, and renumbered."""
    small, places = 4 * len(ranks), np.arange(len(ranks), dtype=np.min_scalar_type(len(ranks)))
    large = np.flatnonzero(ranks >= small)
    ranks[large] = small + np.unique(ranks[large], return_inverse=True)[1]
    first = np.full(small + len(large), len(ranks), places.dtype)
    np.minimum.at(first, ranks, places)
    return np.flatnonzero(first.take(ranks) == places)


def _distinct_ranks(count: int, range_max: int) -> tuple[Array, int]:
    found, tries = np.empty(0, np.int64), 0
    while True:
        size = min(max(4 * (count - len(found)), tries // 4), _MOST_TRIES_AT_ONCE)
        drawn = np.rint(np.exp(generator().random(size) * math.log(range_max))).astype(np.int64) - 1
        firsts = _firsts(np.concatenate([found, drawn]))[len(found) : count] - len(found)
        found = np.concatenate([found, drawn[firsts]])
        if len(found) == count:
            return found, tries + int(firsts[-1]) + 1
        tries += size


@ONNX.rule(_sample_multinomial)
def _(W: Model, data: Tensor, *, shape: Ints, get_prob: bool) -> list[Tensor]:
    chances = W.reshape(W.cast(data, np.float64), [-1, data.shape[-1]])
    totals = W.CumSum(chances, 1)
    points = unit(W, [totals.shape[0], math.prod(shape)]) * W.slice(totals, 1, -1, None)
    passed = unsqueezed(W, totals, [1]) <= unsqueezed(W, points, [2])
    classes = W.ReduceSum(W.cast(passed, np.int64), axes=[2], keepdims=0)
    results = [classes, W.Log(W.GatherElements(chances, classes, axis=1))]
    return [W.reshape(x, data.shape[:-1] + shape) for x in results[: 1 + get_prob]]


@ONNX.rule(_shuffle)
def _(W: Model, data: Tensor) -> Tensor:
    return W.Gather(data, ranked(W, unit(W, data.shape[:1]), 0, 0, True)[1]) if data.ndim else data
