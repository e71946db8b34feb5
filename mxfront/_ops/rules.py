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
from mxfront._ops.registry import Attrs, Operator, Table

T = TypeVar("T")

Output: TypeAlias = tuple[Any, int]  # A node, which no rule looks into, and one of its outputs.
Outputs: TypeAlias = Sequence[Output]
Margins: TypeAlias = tuple[Ints, Ints]  # The widths before every axis, and after.


class Builder(Protocol):
    """The `B` of a rule that makes nodes, in a graph whose shapes are known."""

    def __call__(self, op: Operator, *inputs: Output, **attrs: object) -> Output:
        """Return the first output of a new node."""

    def shape(self, output: Output, /) -> Ints:
        """Return the shape of an output."""

    def dtype(self, output: Output, /) -> DType | None:
        """Return the dtype of an output."""

    def source(self, output: Output, /) -> tuple[Operation, Outputs] | None:
        """Return the operation that gives an output, and its inputs, if those can be read again."""


class Step(NamedTuple):
    """What an operator does to a layer's output, which is its first input or either of two."""

    kind: Literal["scale", "shift", "slopes", "limit"]
    commutes: bool = False
    low: float = -math.inf
    high: float = math.inf


# Simpler nodes that give the first output outside training, or None: from `B`, inputs and attrs.
# That output is of float32, and each input of float32 or bool.
SIMPLER: Table[Callable[[Builder, Outputs, Attrs], Output | None]] = Table()
# The attributes to change so that it works on channel-last images, or None: from attrs and rank.
CHANNELS_LAST: Table[Callable[[Attrs, int], Attrs | None]] = Table()
# The step as which a layer can take it over, or None: from its attrs.
EPILOGUE: Table[Callable[[Attrs], Step | None]] = Table()
# Whether it leaves its first input's elements in their order: from its attrs and that shape.
RESHAPES: Table[Callable[[Attrs, Ints], bool]] = Table()
# Whether, outside training, each sample of its result comes from that sample alone, given that both
# have the batch as their first axis: from its attrs and its first input's rank.
BY_SAMPLE: Table[Callable[[Attrs, int], bool]] = Table()
# Whether its result is one element, whatever its input's shape: from its attrs.
SINGLE_ELEMENT: Table[Callable[[Attrs], bool]] = Table()
# Its result has the axes of its first input, in order. `same_shape` and `keeps_shape` imply this.
KEEPS_AXES: Table[bool] = Table()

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


def unless_axis_0(key: str) -> Callable[[Attrs, int], bool]:
    """Return the `BY_SAMPLE` rule for working along the axis in the attribute `key`, or axis 1."""
    return lambda attrs, rank: attrs.get(key, 1) % rank != 0


def unless_vector(attrs: Attrs, rank: int) -> bool:
    """The `BY_SAMPLE` rule of an operator that works on the axes after the first."""
    return rank > 1
