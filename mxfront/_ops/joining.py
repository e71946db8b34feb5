"""Operators that join arrays along an axis, or cut one into several."""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.axes_onnx import least, squeezed, stacked_up
from mxfront._ops.derivative import Gradients, Ops, Value, Values
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    Shape,
    Shapes,
    dtype_like,
    from_ranked,
    merge_shapes,
    normal_axis,
    with_size,
)
from mxfront._ops.places import VIEWS, own_view
from mxfront._ops.registry import Array, op
from mxfront._ops.roles import ROLE
from mxfront._ops.rules import (
    BATCHED,
    BY_SAMPLE,
    CHANNELS_LAST,
    KEEPS_AXES,
    Batch,
    always,
    moved_axis,
    on_axes,
    unless_axis_0,
)

MAX_PARTS = 1_000_000


def numbered_outputs(count: int) -> list[str]:
    """Return the names of the outputs of an operator that has `count` alike."""
    if not 0 < count <= MAX_PARTS:
        raise ValueError(f"expected from 1 to {MAX_PARTS:,} outputs, got {count}")
    return [f"output{i}" for i in range(count)]


def _concat_shapes(inputs: Shapes, outputs: Shapes, *, dim: int) -> Claims:
    known = [shape for shape in (*inputs, *outputs) if shape is not None]
    if not known:
        return NOTHING
    try:
        open_shapes: list[Any] = [with_size(shape, dim, None) for shape in known]
        common: Any = reduce(merge_shapes, open_shapes)
    except ValueError:
        normal_axis(dim, len(known[0]))
        shown = ", ".join(map(str, known))
        raise ValueError(f"expected shapes that differ only at axis {dim}, got {shown}") from None
    *sizes, total = (shape and shape[dim] for shape in (*inputs, *outputs))
    given = sum(size for size in sizes if size)
    if None not in sizes:
        total = given
    elif sizes.count(None) == 1 and isinstance(total, int):
        sizes[sizes.index(None)] = total - given
    return [with_size(common, dim, n) for n in sizes], [with_size(common, dim, total)]  # type: ignore[arg-type]


@op(infer=_concat_shapes, aliases=["concat"])
def Concat(*data: Array, num_args: int, dim: int = 1) -> Array:
    """Join arrays along the existing axis `dim`."""
    return np.concatenate(data, dim)


CHANNELS_LAST[Concat] = moved_axis("dim")
BY_SAMPLE[Concat] = unless_axis_0("dim")
ROLE[Concat] = always("join")
KEEPS_AXES[Concat] = True


@op(
    infer=lambda inputs, outputs: ((), inputs[1:]),
    dtype=dtype_like(0),
    outputs=lambda *, num_args: numbered_outputs(num_args - 1),
)
def _split_like(data: Array, *parts: Array, num_args: int, dim: int) -> Array | Sequence[Array]:
    """Cut `data` along `dim` into pieces of the shapes of `parts`: the adjoint of `Concat`."""
    pieces = np.split(data, np.cumsum([part.shape[dim] for part in parts[:-1]], dtype=int), dim)
    return pieces if len(pieces) > 1 else data


@Concat.gradient
def _(F: Ops, grad: Value, data_like: Values, *, dim: int) -> Gradients:
    return F._split_like(grad, *data_like, dim=dim) if len(data_like) > 1 else [grad]


_split_like.gradient(lambda F, grads, *, dim: F.Concat(*grads, dim=dim))


def _stack_shapes(inputs: Shapes, outputs: Shapes, *, axis: int) -> Claims:
    part = reduce(merge_shapes, (*inputs, outputs[0] and with_size(outputs[0], axis)))
    if part is None:
        return NOTHING
    at = normal_axis(axis, len(part) + 1)
    return [part] * len(inputs), [(*part[:at], len(inputs), *part[at:])]


@op(infer=_stack_shapes)
def stack(*data: Array, axis: int = 0, num_args: int) -> Array:
    """Join arrays of one shape along a new axis."""
    return np.stack(data, axis)


@stack.gradient
def _(F: Ops, grad: Value, data_like: Values, *, axis: int, num_args: int) -> Gradients:
    parts = F.SliceChannel(grad, num_outputs=num_args, axis=axis) if num_args > 1 else [grad]
    return [F.reshape_like(part, like) for part, like in zip(parts, data_like, strict=True)]


def _split_shapes(
    inputs: Shapes, outputs: Shapes, *, num_outputs: int, axis: int, squeeze_axis: bool
) -> Claims:
    (whole,) = inputs
    if whole is None:
        return NOTHING
    at = normal_axis(axis, len(whole))
    size = whole[at]
    if size is not None and (size % num_outputs or (squeeze_axis and size != num_outputs)):
        wanted = "" if squeeze_axis else "a multiple of "
        raise ValueError(f"expected {wanted}{num_outputs} at axis {axis}, got the shape {whole}")
    part: Shape = (
        with_size(whole, at) if squeeze_axis else with_size(whole, at, size and size // num_outputs)
    )
    if not part:
        return (), [part] * num_outputs
    merged: Any = reduce(merge_shapes, outputs, part)  # type: ignore[arg-type]
    if squeeze_axis:
        whole = (*merged[:at], num_outputs, *merged[at:])
    else:
        whole = with_size(merged, at, merged[at] and merged[at] * num_outputs)
    return [whole], [merged] * num_outputs


@op(
    infer=_split_shapes,
    aliases=["split"],
    methods=["split"],
    outputs=lambda *, num_outputs: numbered_outputs(num_outputs),
)
def SliceChannel(
    data: Array, *, num_outputs: int, axis: int = 1, squeeze_axis: bool = False
) -> Array | Sequence[Array]:
    """Cut an axis into equal parts. With `squeeze_axis`, parts of size 1 lose that axis."""
    parts = list(np.moveaxis(data, axis, 0)) if squeeze_axis else np.split(data, num_outputs, axis)
    return parts if num_outputs > 1 else parts[0]


CHANNELS_LAST[SliceChannel] = moved_axis("axis", unless="squeeze_axis")
BY_SAMPLE[SliceChannel] = unless_axis_0("axis")


def split_attributes(indices_or_sections: int | Ints) -> dict[str, Any]:
    """Return the attributes of `_split_v2` for a number of parts, or the places of the cuts."""
    if isinstance(indices_or_sections, int | np.integer):
        return {"indices": [], "sections": indices_or_sections}
    if isinstance(indices_or_sections, tuple | list):
        return {"indices": [0, *indices_or_sections], "sections": 0}
    raise ValueError(f"split_v2: expected an integer or a tuple, got {indices_or_sections!r:.200}")


def _part_sizes(size: int | None, indices: Ints, sections: int) -> list[int | None]:
    if sections > 0:
        return [size and size // sections + (i < size % sections) for i in range(sections)]
    if size == 0:  # An empty axis can be cut anywhere.
        return [0] * len(indices)
    bounds = (*indices, indices[-1] if size is None else size)
    sizes: list[Any] = [end - begin for begin, end in pairwise(bounds)]
    if indices[0] or min(sizes) < 0:
        raise ValueError(f"expected indices that rise from 0 to at most {size}, got {indices}")
    return [*sizes[:-1], None] if size is None else sizes


def _split_v2_shapes(
    data: Shape, *, indices: Ints, axis: int, squeeze_axis: bool, sections: int
) -> list[Shape]:
    sizes = _part_sizes(data[normal_axis(axis, len(data))], indices, sections)
    if not squeeze_axis:
        return [with_size(data, axis, size) for size in sizes]
    if set(sizes) - {1, None}:
        raise ValueError(f"expected parts of size 1 to squeeze, got {sizes}")
    return [with_size(data, axis)] * len(sizes)


@op(
    infer=from_ranked(_split_v2_shapes),
    outputs=lambda *, indices, sections: numbered_outputs(max(sections, 0) or len(indices)),
)
def _split_v2(
    data: Array, *, indices: Ints, axis: int = 1, squeeze_axis: bool = False, sections: int = 0
) -> Array | Sequence[Array]:
    """Cut an axis into `sections` parts, or into parts that start at `indices`."""
    parts = np.array_split(data, sections if sections > 0 else indices[1:], axis)
    parts = [part.squeeze(axis) for part in parts] if squeeze_axis else parts
    return parts if len(parts) > 1 else parts[0]


@_split_v2.gradient
@SliceChannel.gradient
def _(F: Ops, grads: Values, data_like: Value, *, axis: int, squeeze_axis: bool) -> Value:
    if squeeze_axis:
        return F.reshape_like(F.stack(*grads, axis=axis), data_like)
    return F.Concat(*grads, dim=axis)


@BATCHED.rule(stack)
def _(batch: Batch) -> Any:
    axis = batch.attrs["axis"]
    return batch.again(*map(batch.full, range(len(batch.inputs))), axis=axis + (axis >= 0))


VIEWS[SliceChannel] = VIEWS[_split_v2] = own_view
CHANNELS_LAST[_split_v2] = CHANNELS_LAST[SliceChannel]
BATCHED[Concat] = BATCHED[_split_like] = on_axes("dim")
BATCHED[SliceChannel] = BATCHED[_split_v2] = on_axes("axis")


@ONNX.rule(SliceChannel)
def _(W: Model, data: Tensor, *, num_outputs: int, axis: int, squeeze_axis: bool) -> list[Tensor]:
    count = num_outputs if W.opset >= 18 else None
    parts = W.Split(data, axis=axis % data.ndim, num_outputs=count, outputs=num_outputs)
    return [squeezed(W, x, [axis] * squeeze_axis) for x in parts]


@ONNX.rule(_split_v2)
def _(
    W: Model, data: Tensor, *, indices: Ints, axis: int, squeeze_axis: bool, sections: int
) -> list[Tensor]:
    size = data.shape[axis]
    starts = [size // sections * i + least(W, size % sections, i) for i in range(1, sections)]
    bounds = pairwise([None, *(starts if sections > 0 else indices[1:]), None])
    return [squeezed(W, W.slice(data, axis, *each), [axis] * squeeze_axis) for each in bounds]


@ONNX.rule(_split_like)
def _(W: Model, data: Tensor, *parts: Tensor, dim: int) -> list[Tensor]:
    bounds = pairwise(accumulate([x.shape[dim] for x in parts], initial=0))
    return [W.slice(data, dim, *each) for each in bounds]


ONNX[Concat] = lambda W, *data, dim: W.Concat(*data, axis=dim % data[0].ndim)
ONNX[stack] = lambda W, *data, axis: stacked_up(W, data, axis % (data[0].ndim + 1))
