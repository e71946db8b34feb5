"""The vocabulary of shape and dtype rules.

A rule takes what is known of an operator's inputs and outputs, and the attributes that it names
as keyword-only parameters. It returns what follows: `(inputs, outputs)`, either of which may be
cut short. It need not compare that with what was known: its caller merges the two, and reports
a conflict. For anything else that cannot be, it raises ValueError.

None stands for what is not known: a dtype, a whole shape, or one size in a shape. A rule that
names `symbolic` learns whether it is reasoning about a graph, where a 0 in a `shape` attribute
means "unknown".
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeAlias

from mxfront._core.dtypes import INEXACT, DType, name_of
from mxfront._ops.signatures import wanted_by

Size: TypeAlias = int | None
Shape: TypeAlias = tuple[Size, ...]
Shapes: TypeAlias = Sequence[Shape | None]
DTypes: TypeAlias = Sequence[DType | None]
Claims: TypeAlias = tuple[Sequence[Any], Sequence[Any]]
Rule: TypeAlias = Callable[..., Claims]

NOTHING: Claims = ((), ())


def is_complete(shape: Shape | None) -> bool:
    """Say whether every size of a shape is known."""
    return shape is not None and None not in shape


def merge_shapes(first: Shape | None, second: Shape | None) -> Shape | None:
    """Return all that two descriptions of one shape say."""
    if first is None or first == second:
        return second
    if second is None:
        return first
    if len(first) == len(second):
        merged = tuple(b if a is None else a for a, b in zip(first, second, strict=True))
        if all(b is None or a == b for a, b in zip(merged, second, strict=True)):
            return merged
    raise ValueError(f"expected equal shapes, got {first} and {second}")


def merge_dtypes(first: DType | None, second: DType | None) -> DType | None:
    """Return the dtype that two descriptions agree on."""
    if first is None or second is None or first is second:
        return first or second
    raise ValueError(f"expected equal dtypes, got {name_of(first)} and {name_of(second)}")


def product(sizes: Iterable[Size]) -> Size:
    """Multiply sizes, of which some may be unknown."""
    known: tuple[Any, ...] = tuple(sizes)
    return None if None in known else math.prod(known)


def normal_axis(axis: int, rank: int) -> int:
    """Return an axis counted from the front."""
    if not -rank <= axis < rank:
        raise ValueError(f"expected an axis from {-rank} to {rank - 1}, got {axis}")
    return axis % rank


def normal_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
    """Return distinct axes counted from the front."""
    normal = tuple(normal_axis(axis, rank) for axis in axes)
    if len(set(normal)) < len(normal):
        raise ValueError(f"expected distinct axes, got {normal}")
    return normal


def with_size(shape: Shape, axis: int, *sizes: Size) -> Shape:
    """Return `shape` with one axis replaced by `sizes`: none, to drop it."""
    axis = normal_axis(axis, len(shape))
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def around(shape: tuple[int, ...], axis: int) -> tuple[int, int, int]:
    """Return a shape as (before an axis, along it, after it)."""
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis:][1:])


def broadcast(*shapes: Shape) -> Shape:
    """Return the shape to which NumPy would broadcast `shapes`."""
    rank = max(map(len, shapes))
    result: list[Size] = []
    for sizes in zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True):
        stretched = set(sizes) - {1, None}
        if len(stretched) > 1:
            raise ValueError(f"cannot broadcast {' with '.join(map(str, shapes))}")
        result.append(stretched.pop() if stretched else None if None in sizes else 1)
    return tuple(result)


def from_ranked(function: Callable[..., Any]) -> Rule:
    """Make a rule of a function from input shapes to the output shape, or a list of them.

    It is called once every input's rank is known, and must bear unknown sizes.
    """
    return _forward(function, lambda shape: shape is not None)


def from_complete(function: Callable[..., Any]) -> Rule:
    """Like `from_ranked`, for a function that needs every size."""
    return _forward(function, is_complete)


def _forward(function: Callable[..., Any], ready: Callable[[Shape | None], bool]) -> Rule:
    def rule(inputs: Shapes, outputs: Shapes, **attributes: Any) -> Claims:
        if not all(map(ready, inputs)):
            return NOTHING
        result = function(*inputs, **wanted_by(function, attributes))
        return (), result if isinstance(result, list) else [result]

    return rule


def same_shape(inputs: Shapes, outputs: Shapes) -> Claims:
    """All inputs and outputs have one shape."""
    shape = reduce(merge_shapes, (*inputs, *outputs))
    return [shape] * len(inputs), [shape] * len(outputs)


def shape_like(position: int) -> Rule:
    """Return the rule that the outputs have the shape of one input."""

    def rule(inputs: Shapes, outputs: Shapes) -> Claims:
        return [None] * position + [outputs[0]], [inputs[position]] * len(outputs)

    return rule


def given_shape(inputs: Shapes, outputs: Shapes, *, shape: Shape) -> Claims:
    """The output has the shape in the `shape` attribute."""
    return (), [shape]


def same_dtype(inputs: DTypes, outputs: DTypes) -> Claims:
    """All inputs and outputs have one dtype."""
    dtype = reduce(merge_dtypes, (*inputs, *outputs))
    return [dtype] * len(inputs), [dtype] * len(outputs)


def same_float(inputs: DTypes, outputs: DTypes) -> Claims:
    """All inputs and outputs have one dtype, of floating point."""
    claims = same_dtype(inputs, outputs)
    dtype = claims[1][0]
    if dtype is not None and dtype not in INEXACT:
        raise ValueError(f"expected a floating-point dtype, got {name_of(dtype)}")
    return claims


def same_dtype_except(*free: int) -> Rule:
    """Return `same_dtype` for an operator whose `free` inputs, such as indices, may have any."""

    def rule(inputs: DTypes, outputs: DTypes) -> Claims:
        tied = [None if i in free else dtype for i, dtype in enumerate(inputs)]
        dtype = reduce(merge_dtypes, (*tied, *outputs))
        return [None if i in free else dtype for i in range(len(inputs))], [dtype] * len(outputs)

    return rule


def dtype_like(position: int) -> Rule:
    """Return the rule that the outputs have the dtype of one input, whatever the others' are."""
    return shape_like(position)


def dtype_attribute(inputs: DTypes, outputs: DTypes, *, dtype: DType | None) -> Claims:
    """The output has the dtype that the `dtype` attribute names, or else the first input's."""
    return ((), [dtype]) if dtype else same_dtype(inputs[:1], outputs)


def fixed_dtype(*dtypes: DType) -> Rule:
    """Return the rule that the outputs always have these dtypes."""
    return lambda inputs, outputs: ((), dtypes)
