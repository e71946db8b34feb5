"""Cutting, joining, padding, turning and converting large arrays, on all threads.

Each row shows one strided copy, `move`, where the elements are and where they go, as NumPy views.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._core.dtypes import DTYPES, cast_scalar
from mxfront._ops import creation, joining, keys, rearranging, reductions, slicing
from mxfront._ops.attribute_types import Ints
from mxfront._ops.numpy import moves  # noqa: F401 - For its `VIEWS`.
from mxfront._ops.operation import Operation
from mxfront._ops.places import VIEWS, outline, own_view
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function, find
from mxfront._ops.slicing import Block, along

empty_of, move, packed = native.empty_of, native.move, native.packed

LEAST = 4096  # Elements in a copy. NumPy starts on fewer more quickly.
_LONG_RUN = 128  # Filling round shorter ones takes longer than filling everything first.
_WIDEST_EDGE = 32  # Its gradient takes a move for each line.


def is_large(plan: Plan, copies: int = 1) -> bool:
    """Say whether the results have known shapes, and enough elements for so many copies."""
    sizes = [math.prod(shape or ()) for shape, _ in plan.outputs]
    return not plan.data_dependent and sum(sizes) >= LEAST * copies


def _spread_view(operation: Operation, shape: Ints, data: Array, like: Array) -> Array:
    axes = reductions.reduced_axes(len(shape), operation.attrs["axis"], operation.attrs["exclude"])
    return np.broadcast_to(
        data.reshape([1 if i in axes else n for i, n in enumerate(shape)]), shape
    )


# Beside those of `VIEWS`, the operators whose results are views until they are copied.
_VIEWING = """Reshape reshape_like Flatten expand_dims squeeze reverse Crop _cut_like _split_like
    _stretch_to cast_storage _copyto _identity_with_attr_like_rhs"""
_VIEWS = VIEWS | dict.fromkeys(map(find, _VIEWING.split()), own_view)


def _copies_of(plan: Plan, rule: Function) -> Function | None:
    """Return the kernel that copies the views which a rule takes of the first input."""
    if not is_large(plan, len(plan.outputs)):
        return None
    outlines = [outline(shape) for shape in plan.shapes[: plan.count]]
    try:
        views = rule(plan.operation, plan.outputs[0][0], *outlines)
    except ValueError:
        return None  # NumPy's kernel says what is wrong.
    if views is None:
        return None
    dtype, origin = np.dtype(plan.dtypes[0]), outlines[0].ctypes.data
    item, several = dtype.itemsize, len(plan.outputs) > 1
    parts = [
        (view.shape, (view.ctypes.data - origin) * item, [n * item for n in view.strides], shape)
        for view, (shape, _) in zip(views if several else [views], plan.outputs, strict=True)
    ]

    def kernel(data: Array, *others: Array) -> Any:
        data = np.ascontiguousarray(data)
        results = [
            packed(np.ndarray(sizes, dtype, data, start, strides)).reshape(shape)
            for sizes, start, strides, shape in parts
        ]
        return results if several else results[0]

    return kernel


@tunes(*_VIEWS, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    return _copies_of(plan, _VIEWS[plan.operation.op])


@tunes(reductions._spread, dtypes=(np.float32, np.float64))
def _(plan: Plan) -> Function | None:
    kernel, count = _copies_of(plan, _spread_view), math.prod(plan.shapes[1])
    if kernel and plan.operation.attrs["share"]:
        return lambda data, like: kernel(data / (count // data.size))
    return kernel


def filled(shape: Ints, value: Array) -> Array:
    """Return an array that is full of one element."""
    result: Array = empty_of(shape, value.dtype)
    move(result, value)
    return result


@tunes(find("zeros_like"), find("ones_like"), dtypes=DTYPES)
def _(plan: Plan) -> Function:
    """Unlike their formulas, this does not read the input, which is often a stand-in."""
    shape, value = plan.shapes[-1], np.array(plan.operation.op.name == "ones_like", plan.dtypes[0])
    return lambda like: filled(shape, value)


@tunes(rearranging._undiag, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    shape, zero = plan.shapes[-1], np.zeros((), plan.dtypes[0])
    k, *axes = map(plan.operation.attrs.__getitem__, ("k", "axis1", "axis2"))

    def kernel(data: Array, like: Array) -> Array:
        result = filled(shape, zero)
        line = result.diagonal(k, *axes)
        line.flags.writeable = True
        line[...] = data
        return result

    return kernel if len(shape) > 1 and is_large(plan) else None


@tunes(joining.Concat, joining.stack, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    (*parts, shape), attrs = plan.shapes, plan.operation.attrs
    if not is_large(plan, len(parts)):
        return None
    axis = attrs["dim"] if "dim" in attrs else attrs["axis"]
    if plan.operation.op is joining.stack:
        places = [(*along(axis % len(shape), slice(None))[:-1], i) for i in range(len(parts))]
    else:
        ends = accumulate((part[axis] for part in parts), initial=0)
        places = [along(axis, slice(*bounds)) for bounds in pairwise(ends)]

    def kernel(*arrays: Array) -> Any:
        out = empty_of(shape, arrays[0].dtype)
        for array, place in zip(arrays, places, strict=True):
            move(out[place], array)
        return out

    return kernel


def _framing(shape: Ints, block: Block, value: Array) -> Function:
    """Return a function that puts an array at a block of one that has `value` elsewhere."""
    ranges = [range(size)[cut] for size, cut in zip(shape, block, strict=False)]
    cut = [axis for axis, own in enumerate(ranges) if len(own) < shape[axis]]
    borders: Sequence[Any] = [...]
    if all(ranges[axis].step == 1 for axis in cut) and (
        not cut or len(ranges[cut[-1]]) * math.prod(shape[cut[-1] + 1 :]) >= _LONG_RUN
    ):
        sides = [(i, s) for i in cut for s in (slice(ranges[i].start), slice(ranges[i].stop, None))]
        borders = [(*block[:axis], side) for axis, side in sides]

    def framed(data: Array, *like: Array) -> Any:
        out = empty_of(shape, value.dtype)
        for border in borders:
            move(out[border], value)
        move(inner := out[block], data.reshape(inner.shape))
        return out

    return framed


@tunes(keys._place, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    shape, attrs = plan.shapes[-1], plan.operation.attrs
    if plan.count > 2 or attrs["flat"] or not is_large(plan):
        return None
    items = [item for item in keys.decode(attrs["key"], ()) if item is not None]
    key = [slice(item, item + 1 or None) if type(item) is int else item for item in items]
    if ... in key:
        key[key.index(...) : key.index(...) + 1] = [slicing.WHOLE] * (len(shape) + 1 - len(key))
    if not all(isinstance(item, slice) for item in key) or len(key) > len(shape):
        return None
    return _framing(shape, tuple(key), np.zeros((), plan.dtypes[0]))


@tunes(slicing._frame_like, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    part, shape, _ = plan.shapes
    try:
        block = slicing.window(shape, part, **plan.operation.attrs)
    except ValueError:
        return None
    return _framing(shape, block, np.zeros((), plan.dtypes[0])) if is_large(plan) else None


@tunes(slicing._slice_assign, slicing._slice_assign_scalar, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    attrs = dict(plan.operation.attrs)
    value = np.array(cast_scalar(attrs.pop("scalar", 0), plan.dtypes[0]))
    block = (*slicing.block_of(**attrs), ...)

    def kernel(whole: Array, part: Array = value) -> Any:
        out = packed(whole)
        move(out[block], part)
        return out

    return kernel if is_large(plan) else None


def _padding(shape: Ints, attrs: dict[str, Any]) -> tuple[Block, list[tuple[Block, Block]]]:
    """Return where an array lies in its padded form, and each border with what it repeats.

    They are in an order in which each border can be copied from what is there by then.
    """
    sides = rearranging.sides_of(attrs["pad_width"])
    block = tuple(
        slice(before, before + size) for size, (before, _) in zip(shape, sides, strict=True)
    )
    borders = []
    for axis, (before, after) in reversed(list(enumerate(sides))):
        end = block[axis].stop
        head, tail = slice(before, before + 1), slice(end - 1, end)
        if attrs["mode"] == "reflect":
            stop = end - 2 - after
            head, tail = (
                slice(2 * before, before, -1),
                slice(end - 2, stop if stop >= 0 else None, -1),
            )
        pairs = [(slice(before), head)] * bool(before) + [(slice(end, None), tail)] * bool(after)
        borders += [((*block[:axis], border), (*block[:axis], source)) for border, source in pairs]
    return block, borders


@tunes(rearranging.Pad, dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    (own, shape), attrs, dtype = plan.shapes, plan.operation.attrs, plan.dtypes[0]
    if not is_large(plan):
        return None
    block, borders = _padding(own, attrs)
    if attrs["mode"] == "constant":
        return _framing(shape, block, np.array(cast_scalar(attrs["constant_value"], dtype)))

    def kernel(data: Array) -> Any:
        out = empty_of(shape, dtype)
        move(out[block], data)
        for border, source in borders:
            move(out[border], out[source])
        return out

    return kernel


@tunes(rearranging._unpad)
def _(plan: Plan) -> Function | None:
    attrs = plan.operation.attrs
    if not is_large(plan) or (attrs["mode"] == "edge" and max(attrs["pad_width"]) > _WIDEST_EDGE):
        return None
    block, borders = _padding(plan.shapes[1], attrs)
    if attrs["mode"] == "constant":
        return lambda data, like: packed(data[block])

    def kernel(data: Array, like: Array) -> Any:
        data = packed(data)
        for border, source in reversed(borders):
            terms, sums = data[border], data[source]
            axis = len(border) - 1
            for line in np.split(terms, terms.shape[axis] // sums.shape[axis], axis):
                move(sums, line, adds=True)
        return packed(data[block])

    return kernel


@tunes(*map(find, ("Cast", "amp_cast", "_cast_like", "_widened")), dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    source, target = plan.dtypes[0], plan.dtypes[-1]
    if not is_large(plan) or source not in DTYPES:
        return None
    if source is target:
        return lambda data, *like: packed(data)
    convert = partial(native.converted, dtype=target)
    return (lambda data, *like: convert(data)) if np.float32 in (source, target) else None


@tunes(find("amp_multicast"), dtypes=DTYPES)
def _(plan: Plan) -> Function | None:
    pairs = list(zip(plan.dtypes, plan.dtypes[plan.count :], strict=False))
    if plan.count < 2 or not is_large(plan, plan.count):
        return None
    if not all(a is b or np.float32 in (a, b) for a, b in pairs):
        return None
    return lambda *data: [
        packed(x) if a is b else native.converted(x, b)
        for x, (a, b) in zip(data, pairs, strict=True)
    ]


@tunes(creation._linspace)
def _(plan: Plan) -> Function | None:
    start, stop, count, has_end = map(
        plan.operation.attrs.__getitem__, ("start", "stop", "num", "endpoint")
    )
    if not LEAST <= count < 2**31:
        return None
    step = (stop - start) / (count - has_end)

    def kernel() -> Array:
        result: Array = native.spaced(count, start, step)
        if has_end:
            result[-1] = stop
        return result

    return kernel
