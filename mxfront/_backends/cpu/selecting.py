"""Selecting by positions, and the way back. Whatever only places rows is a gather, in one pass."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._backends.cpu.moving import filled, is_large
from mxfront._core.dtypes import DTYPES, cast_scalar
from mxfront._ops import coordinates, selecting, sequences
from mxfront._ops.accumulation import FEW_TERMS, is_crowded
from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import around
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function
from mxfront._ops.selecting import positions

added_rows, gathered = native.added_rows, native.gathered

_NOWHERE = -1  # A place for which a gather takes its other elements.
_LEAST_BLOCK = 8  # Elements. For smaller ones, a place for each would outweigh the array.


def _zero(plan: Plan) -> Array:
    return np.zeros((), plan.dtypes[-1])


def _blocks(shape: Ints, axes: int) -> Ints:
    """Return the extents of an array from whose first axes, taken as one, a gather selects."""
    return 1, math.prod(shape[:axes]), math.prod(shape[axes:])


def _sources(places: Array, count: int) -> Array:
    """Return, for each of `count` places, the last position that names it."""
    sources = np.full(count, _NOWHERE)
    sources[places.ravel()] = np.arange(places.size)
    return sources


@tunes(selecting.take, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    if not (plan.shapes[0] and is_large(plan)):
        return None
    shape, attrs, zero = plan.shapes[-1], plan.operation.attrs, _zero(plan)
    extents, mode = around(plan.shapes[0], attrs["axis"]), attrs["mode"]
    return lambda a, indices: gathered(
        a, extents, positions(indices, extents[1], mode), shape, zero
    )


@tunes(selecting.Embedding, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    (_, table, shape), zero = plan.shapes, _zero(plan)

    def kernel(data: Array, weight: Array) -> Any:
        return gathered(weight, (1, *table), positions(data, table[0], "clip"), shape, zero)

    return kernel if is_large(plan) else None


def _added_in_runs(data: Array, rows: Array, count: int, width: int, batch: int = 1) -> Any:
    """Like `added_rows`. Where a row has too many terms for float32, it adds up runs first."""
    if is_crowded(rows, 8 * FEW_TERMS):
        runs = np.arange(rows.size) // FEW_TERMS
        pairs, places = np.unique(runs * count + rows.ravel(), return_inverse=True)
        data, rows = added_rows(data, places, len(pairs), width, batch), pairs % count
    return added_rows(data, rows, count, width, batch)


@tunes(selecting._untake)
def _(plan: Plan) -> Function:
    shape, attrs = plan.shapes[-1], plan.operation.attrs
    (before, size, after), mode = around(shape, attrs["axis"]), attrs["mode"]

    def kernel(data: Array, like: Array, indices: Array) -> Any:
        rows = positions(indices, size, mode)
        return _added_in_runs(data, rows, size, after, before).reshape(shape)

    return kernel


@tunes(selecting._unpick)
def _(plan: Plan) -> Function | None:
    shape, attrs = plan.shapes[-1], plan.operation.attrs
    (before, size, after), mode = around(shape, attrs["axis"]), attrs["mode"]

    def kernel(data: Array, like: Array, index: Array) -> Any:
        places = positions(index, size, mode).ravel() + np.arange(0, before * size, size)
        return added_rows(data, places, before * size, 1).reshape(shape)

    return kernel if after == 1 else None


@tunes(selecting._contrib_boolean_mask, dtypes=DTYPES)
def _(plan: Plan) -> Function:
    shape, zero = plan.shapes[0], _zero(plan)
    axis = plan.operation.attrs["axis"] % len(shape)

    def kernel(data: Array, index: Array) -> Any:
        (kept,) = index.nonzero()
        result = (*shape[:axis], len(kept), *shape[axis + 1 :])
        return gathered(data, around(shape, axis), kept, result, zero)

    return kernel


@tunes(selecting._unmask, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    shape, zero, axis = plan.shapes[-1], _zero(plan), plan.operation.attrs["axis"]

    def kernel(data: Array, like: Array, index: Array) -> Any:
        (kept,) = index.nonzero()
        if data.shape != (*shape[: axis % len(shape)], len(kept), *shape[axis % len(shape) + 1 :]):
            return plan.twin(data, like, index)
        return gathered(data, around(data.shape, axis), _sources(kept, len(index)), shape, zero)

    return kernel if is_large(plan) else None


@tunes(coordinates.gather_nd, coordinates._gather_kept, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    if not is_large(plan):
        return None
    (whole, (axes, *_), shape), zero = plan.shapes, _zero(plan)
    extents, drops_repeats = _blocks(whole, axes), plan.operation.op is coordinates._gather_kept

    def kernel(data: Array, indices: Array) -> Any:
        places = coordinates.flattened(whole, indices)[0].ravel()
        if drops_repeats:
            places[_sources(places, extents[1])[places] != np.arange(places.size)] = _NOWHERE
        return gathered(data, extents, places, shape, zero)

    return kernel


@tunes(coordinates._ungather, coordinates._backward_gather_nd)
def _(plan: Plan) -> Function | None:
    *_, (axes, *_), shape = plan.shapes
    _, count, width = _blocks(shape, axes)

    def kernel(data: Array, *others: Array) -> Any:
        places, _ = coordinates.flattened(shape, others[-1])
        return _added_in_runs(data, places, count, width).reshape(shape)

    return kernel if math.prod(plan.shapes[0]) == math.prod(plan.shapes[-2][1:]) * width else None


def _scattered(blocks: Array, indices: Array, shape: Ints, otherwise: Array) -> Any:
    places, _ = coordinates.flattened(shape, indices)
    _, count, width = _blocks(shape, len(indices))
    return gathered(blocks, (1, places.size, width), _sources(places, count), shape, otherwise)


@tunes(
    coordinates.scatter_nd,
    coordinates._scatter_set_nd,
    coordinates._contrib_index_copy,
    dtypes=DTYPES,
)
def _(plan: Plan) -> Function | None:
    shape, zero, op = plan.shapes[-1], _zero(plan), plan.operation.op
    axes = 1 if op is coordinates._contrib_index_copy else plan.shapes[-2][0]
    if not is_large(plan) or math.prod(shape[axes:]) < _LEAST_BLOCK:
        return None
    if op is coordinates.scatter_nd:
        return lambda data, indices: _scattered(data, indices, shape, zero)
    if op is coordinates._scatter_set_nd:
        return lambda lhs, rhs, indices: _scattered(rhs, indices, shape, lhs)
    return lambda old, index, new: _scattered(new, index[None], shape, old)


@tunes(sequences.SequenceMask, sequences.SequenceReverse, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    shape, attrs = plan.shapes[0], plan.operation.attrs
    if plan.count == 1 or not is_large(plan) or math.prod(shape[2:]) < _LEAST_BLOCK:
        return None
    axis, extents = attrs["axis"], _blocks(shape, 2)
    value = np.array(cast_scalar(attrs.get("value", 0), plan.dtypes[0]))
    # Both are (time, batch).
    own = np.arange(extents[1]).reshape(shape[:2]).swapaxes(0, axis)
    steps, apart = np.arange(shape[axis])[:, None], 1 if axis else shape[1]

    def mask(data: Array, lengths: Array) -> Any:
        places = np.where(steps < lengths.astype(np.intp), own, _NOWHERE)
        return gathered(data, extents, places.swapaxes(0, axis), shape, value)

    def reverse(data: Array, given: Array) -> Any:
        lengths = sequences.lengths_of(data, given, axis, 0)
        places = own + np.where(steps < lengths, (lengths - 1 - 2 * steps) * apart, 0)
        return gathered(data, extents, places.swapaxes(0, axis), shape, value)

    return mask if plan.operation.op is sequences.SequenceMask else reverse


@tunes(sequences._place_last, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    shape, zero, axis = plan.shapes[-1], _zero(plan), plan.operation.attrs["axis"]

    def kernel(data: Array, like: Array, lengths: Array | None = None) -> Array:
        result = filled(shape, zero)
        result[sequences.last_steps(like, lengths, axis)] = data
        return result

    return kernel if is_large(plan) else None
