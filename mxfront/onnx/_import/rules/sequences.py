"""Sequences of tensors, and optional values. At run time, a sequence is a tuple of arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from mxfront._ir.control import no_kernel
from mxfront._ops.composites import COMPOSITE, primitive
from mxfront._ops.inference import NOTHING, normal_axis, with_size
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array
from mxfront.ndarray._calls import F as ON_ARRAYS
from mxfront.numpy._function import F
from mxfront.onnx._import.reading import dtype_of
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Items, Tensor, builder, constant


def _position(items: tuple[Any, ...], position: Any, spare: int = 0) -> int:
    """Return a position counted from the front: by default, the last."""
    at = len(items) - 1 + spare if position is None else int(position.item())
    if not -len(items) <= at < len(items) + spare:
        raise ValueError(f"a sequence of {len(items)} has no position {at}")
    return at + len(items) * (at < 0)


def _inserted(items: tuple[Any, ...], item: Any, position: Any = None) -> Any:
    at = _position(items, position, spare=1)
    return (*items[:at], item, *items[at:])


def _erased(items: tuple[Any, ...], position: Any = None) -> Any:
    at = _position(items, position)
    return items[:at] + items[at + 1 :]


def _joined(items: tuple[Any, ...], *, axis: int, flag: bool) -> Any:
    return ON_ARRAYS.stack(*items, axis=axis) if flag else ON_ARRAYS.Concat(*items, dim=axis)


def _split(data: Any, split: Any = None, *, axis: int, flag: bool) -> Any:
    size, lengths = data.shape[axis], np.array(1) if split is None else split._view
    if lengths.min(initial=1) < 1 - lengths.ndim or (lengths.ndim and lengths.sum() != size):
        raise ValueError(f"cannot cut an axis of size {size} into parts of {lengths}")
    starts = np.cumsum(lengths) - lengths if lengths.ndim else np.arange(0, size, int(lengths))
    parts = ON_ARRAYS._split_v2(data, indices=starts.tolist(), axis=axis) if starts.size else []
    parts = parts if isinstance(parts, list) else [parts]
    if flag or split is not None:
        return tuple(parts)
    return tuple(ON_ARRAYS._to_shape(x, shape=with_size(data.shape, axis)) for x in parts)


_ACTIONS: dict[str, Callable[..., Any]] = {
    "construct": lambda *items: items,
    "insert": _inserted,
    "erase": _erased,
    "at": lambda items, position: items[_position(items, position)].copy(),
    "length": lambda items: ON_ARRAYS._filled(shape=(), value=len(items), dtype="int64"),
    "join": _joined,
    "split": _split,
}


@primitive(dtype=lambda inputs, outputs: NOTHING)
def _sequence(
    *args: Array,
    action: Literal["construct", "insert", "erase", "at", "length", "join", "split"],
    axis: int | None = None,
    flag: bool = False,
) -> Any:
    """Make, change or read a tuple of arrays. `flag` is ONNX's `new_axis` or `keepdims`."""
    no_kernel()


_sequence.least_inputs = 0


@COMPOSITE.rule(_sequence)
def _(operation: Operation) -> Callable[..., Any]:
    attrs = operation.attrs
    action = _ACTIONS[attrs["action"]]
    return (
        action if attrs["axis"] is None else partial(action, axis=attrs["axis"], flag=attrs["flag"])
    )


def _node(action: str, dtype: Any, *inputs: Tensor | None, **attrs: Any) -> Tensor:
    entries = [builder().entry(x) for x in inputs if x is not None]
    node = builder().node(bind(_sequence, {"action": action, **attrs}), entries)
    return Tensor(() if action == "length" else None, dtype, (node, 0))


@rule("SequenceEmpty")
def _(*, dtype: int = 1) -> Tensor:
    return _node("construct", Items(dtype_of(dtype)))


@rule("SequenceConstruct")
def _(*inputs: Tensor) -> Tensor:
    result = _node("construct", Items(inputs[0]._type), *inputs)
    result.item_at = lambda position: inputs[position]
    return result


@rule("SequenceInsert")
def _(items: Tensor, item: Tensor, position: Tensor | None = None) -> Tensor:
    return _node("insert", items._type, items, item, position)


@rule("SequenceErase")
def _(items: Tensor, position: Tensor | None = None) -> Tensor:
    return _node("erase", items._type, items, position)


@rule("SequenceAt")
def _(items: Tensor, position: Tensor) -> Tensor:
    if items.item_at and position.number is not None:
        found: Tensor | None = items.item_at(position.number)
        if found is not None:
            return found
    return _node("at", items._type.dtype, items, position)


@rule("SequenceLength")
def _(items: Tensor) -> Tensor:
    return _node("length", np.int64, items)


@rule("ConcatFromSequence")
def _(items: Tensor, *, axis: int, new_axis: bool) -> Tensor:
    return _node("join", items._type.dtype, items, axis=axis, flag=new_axis)


@rule("SplitToSequence")
def _(data: Tensor, split: Tensor | None = None, *, axis: int, keepdims: bool) -> Tensor:
    def part(position: int) -> Any:
        """Exporters take a sequence apart at once, which then need not be made."""
        lengths = np.array(1) if split is None else split.known
        if position < 0 or lengths is None or data._shape is None or data.origin:
            return None
        length = int(lengths[position] if lengths.ndim else lengths)
        start = int(lengths[:position].sum()) if lengths.ndim else position * length
        whole = (None,) * normal_axis(axis, data.ndim)
        cut = F.slice(data, begin=(*whole, start), end=(*whole, start + length))
        return cut if keepdims or split is not None else F.squeeze(cut, axis=axis)

    result = _node("split", Items(data._type), data, split, axis=axis, flag=keepdims)
    result.item_at = part
    return result


# A graph's inputs always have values.
@rule("OptionalHasElement")
def _(value: Tensor | None = None) -> Tensor:
    return constant(value is not None)


@rule("OptionalGetElement")
def _(value: Tensor) -> Tensor:
    return value
