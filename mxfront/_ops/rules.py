"""The tables in which passes look up what they know about operators, and their vocabulary.

A table's entries stand with their operators, each in its family's file:

    @CHANNELS_LAST.rule(Pooling)
    def _(attrs: Attrs, rank: int) -> Attrs | None: ...

An operator that has no entry is left as it is. See also `formulas.FORMULA` and `plan.LOOP`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from mxfront._core.dtypes import DType
from mxfront._ops.attribute_types import Ints
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Array, Attrs, Operator, Table

T = TypeVar("T")

Output: TypeAlias = tuple[Any, int]  # A node, which no rule looks into, and one of its outputs.
Outputs: TypeAlias = Sequence[Output]
Margins: TypeAlias = tuple[Ints, Ints]  # The widths before every axis, and after.


class Builder(Protocol):
    """The `B` of a rule that makes nodes, in a graph whose shapes are known."""

    @property
    def training(self) -> bool | None:
        """The mode in which the graph will run."""

    def __call__(self, op: Operator, *inputs: Output, **attrs: object) -> Output:
        """Return the first output of a new node."""

    def shape(self, output: Output, /) -> Ints:
        """Return the shape of an output."""

    def dtype(self, output: Output, /) -> DType | None:
        """Return the dtype of an output."""

    def source(self, output: Output, /) -> tuple[Operation, Outputs] | None:
        """Return the operation that gives an output, and its inputs, if those can be read again."""


class Batch(Protocol):
    """A call that `vmap` noted for one example, to be made for all of them at once.

    An input that is `mapped` has the examples along a further, first axis. `shapes` has those of
    one example's inputs, and then of its outputs.
    """

    F: Any
    size: int
    inputs: Sequence[Any]
    mapped: Sequence[bool]
    shapes: Sequence[Ints]
    attrs: Attrs

    def again(self, *inputs: Any, **changed: object) -> Any:
        """Return the outputs of the same operator, with some attributes changed."""

    def full(self, position: int, /) -> Any:
        """Return an input with the batch's axis, along which it is repeated if it is not mapped."""

    def like(self, position: int, /) -> Any:
        """Return a stand-in for a batch of what has this position among `shapes`."""

    def aligned(self, position: int, rank: int, /) -> Any:
        """Return an input so that it broadcasts with a batch whose examples have `rank` axes."""

    def reshaped(self, value: Any, shape: Ints, /) -> Any:
        """Return an array in another shape, without a copy."""

    def constant(self, values: Array, /) -> Any:
        """Return an array that takes over NumPy's values."""


class Step(NamedTuple):
    """What an operator does to a layer's output, which is its first input or either of two."""

    kind: Literal["scale", "shift", "slopes", "limit"]
    commutes: bool = False
    low: float = -math.inf
    high: float = math.inf


# Simpler nodes that give the first output outside training, or None: from `B`, inputs and attrs.
# That output is of float32, each input of float32 or bool, or but for the first of integers.
SIMPLER: Table[Callable[[Builder, Outputs, Attrs], Output | None]] = Table()
# Likewise in any mode, but with nodes that have gradients.
TRAINABLE: Table[Callable[[Builder, Outputs, Attrs], Output | None]] = Table()
# The attributes to change so that it works on channel-last images, or None: from attrs and rank.
CHANNELS_LAST: Table[Callable[[Attrs, int], Attrs | None]] = Table()
# That its results do not depend on the order of its one input's elements.
IGNORES_ORDER: Table[bool] = Table()
# A cheap operation that gives its first output again, and what that reads; or None. From its
# operation, its inputs and its outputs. Training then need not keep that output.
AGAIN: Table[Callable[[Operation, Outputs, Outputs], tuple[Operation, Outputs] | None]] = Table()
# The step as which a layer can take it over, or None: from its attrs.
EPILOGUE: Table[Callable[[Attrs], Step | None]] = Table()
# The attributes with which `nn.normalized.NORMALIZED` can take it over, or None: from its attrs.
RECTIFIER: Table[Callable[[Attrs], Attrs | None]] = Table()
# The positions of its weights. What computes those from a graph's inputs need run only once.
WEIGHTS: Table[Ints] = Table()
# That it has inputs, such as scales, which need only one run if single numbers alone give them.
HAS_SETTINGS: Table[bool] = Table()
# Whether it leaves its first input's elements in their order: from its attrs and that shape.
RESHAPES: Table[Callable[[Attrs, Ints], bool]] = Table()
# Whether, outside training, each sample of its result comes from that sample alone, given that both
# have the batch as their first axis: from its attrs and its first input's rank.
BY_SAMPLE: Table[Callable[[Attrs, int], bool]] = Table()
# Whether its result is one element, whatever its input's shape: from its attrs.
SINGLE_ELEMENT: Table[Callable[[Attrs], bool]] = Table()
# Its result has the axes of its first input, in order. `same_shape` and `keeps_shape` imply this.
KEEPS_AXES: Table[bool] = Table()

# The outputs for a whole batch, each with the examples' elements in order, in any shape. Without an
# entry, or where that gives None, `vmap` calls the operator once for each example.
BATCHED: Table[Callable[[Batch], Any]] = Table()

# The zeros that an operation puts round its input, if that is all that it does.
ADDS_ZEROS: Table[Callable[[Operation], Margins | None]] = Table()
# An operation that also puts these zeros round its first input, if there is one.
ABSORBS_ZEROS: Table[Callable[[Operation, Margins], Operation | None]] = Table()

# How a file for MXNet gives a window more `pad` on one side than on the other: by first padding the
# data with this number, by a "cut" of the result, or not at all. From attrs and padding per side.
UNEVEN_PADDING: Table[Callable[[Attrs, Ints], float | Literal["cut"] | None]] = Table()
# A version, an attribute and its text. In older files that meant "none", so loading drops it.
OBSOLETE: Table[tuple[int, str, str]] = Table()
# Casts that a graph may be saved without. Each output then gives way to the input at its position.
AUTOMATIC_CAST: Table[bool] = Table()


def to_last(rank: int) -> Ints:
    """Return the order of axes that takes channel-first images to channel-last."""
    return (0, *range(2, rank), 1)


def to_first(rank: int) -> Ints:
    """Return the order that undoes `to_last`."""
    return (0, rank - 1, *range(1, rank - 1))


def order_of(attrs: Attrs, rank: int) -> Ints:
    """Return a `transpose`'s order of axes, in full."""
    return tuple(axis % rank for axis in attrs["axes"] or range(rank)[::-1])


def always(answer: T) -> Callable[..., T]:
    """Return a rule, for any table, that has one answer."""
    return lambda *arguments: answer


def first_input(B: Builder, inputs: Outputs, attrs: Attrs) -> Output:
    """The `SIMPLER` rule of an operator that copies its first input."""
    return inputs[0]


def moved_axis(key: str, unless: str = "") -> Callable[[Attrs, int], Attrs | None]:
    """Return the `CHANNELS_LAST` rule for working along the axis in the attribute `key`."""
    return lambda attrs, rank: None if attrs.get(unless) else {key: to_first(rank)[attrs[key]]}


def moved_axes(key: str, only_if: str = "") -> Callable[[Attrs, int], Attrs | None]:
    """Like `moved_axis`, for several. It does not apply where none are named."""

    def rule(attrs: Attrs, rank: int) -> Attrs | None:
        applies = attrs[key] and attrs.get(only_if, True)
        return {key: tuple(to_first(rank)[axis] for axis in attrs[key])} if applies else None

    return rule


def unless_axis_0(key: str) -> Callable[[Attrs, int], bool]:
    """Return the `BY_SAMPLE` rule for working along the axis in the attribute `key`, or axis 1."""
    return lambda attrs, rank: attrs.get(key, 1) % rank != 0


def unless_vector(attrs: Attrs, rank: int) -> bool:
    """The `BY_SAMPLE` rule of an operator that works on the axes after the first."""
    return rank > 1


def by_element(batch: Batch) -> Any:
    """The `BATCHED` rule of an operator that broadcasts its inputs, and works on each element."""
    count = len(batch.inputs)
    return batch.again(*(batch.aligned(i, len(batch.shapes[count])) for i in range(count)))


def stacked(batch: Batch) -> Any:
    """The `BATCHED` rule of an operator that takes any first axes, if all its inputs have them."""
    return batch.again(*map(batch.full, range(len(batch.inputs))))


def same_elements(batch: Batch) -> Any:
    """The `BATCHED` rule of an operator that only gives its first input another shape."""
    return batch.full(0)


def stretching(batch: Batch) -> Any:
    """The `BATCHED` rule of an operator that broadcasts its first input to its result's shape."""
    shape, own = batch.shapes[len(batch.inputs)], batch.shapes[0]
    data = batch.reshaped(batch.full(0), (batch.size, *[1] * (len(shape) - len(own)), *own))
    return batch.F._stretch_to(data, batch.like(len(batch.inputs)))


def on_axes(*keys: str) -> Callable[[Batch], Any]:
    """Return the `BATCHED` rule for working along the axis, or the axes, in some attributes."""

    def shifted(axis: Any) -> Any:
        return axis + (axis >= 0) if isinstance(axis, int) else tuple(map(shifted, axis))

    def rule(batch: Batch) -> Any:
        if not batch.shapes[0] or any(batch.attrs[key] in (None, ()) for key in keys):
            return None
        inputs = map(batch.full, range(len(batch.inputs)))
        return batch.again(*inputs, **{key: shifted(batch.attrs[key]) for key in keys})

    return rule
