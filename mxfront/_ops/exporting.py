"""How an operator says what it is in ONNX. Its rule stands beside it, in its family's file.

    @ONNX.rule(SwapAxis)
    def _(W: Model, data: Tensor, *, dim1: int, dim2: int) -> Tensor: ...

A rule takes the model that is being written, and the inputs. Any inputs beyond those that it names
are not computed, as a loss's labels need not be. As keyword-only parameters it names the attributes
that it needs, or `attrs`, `result_dtype` or the dialect's `least_rank`. It returns what the
operator predicts: a tensor, or a list that may end before the hidden outputs. The exporter casts
each to its dtype. For a case that ONNX cannot express, it raises `Unexportable`.

An operator needs no rule if it has a `FORMULA`, or is written with other operators.

A tensor's rank is known, but any size may be *open*. Such a size is itself a tensor, of int64 and
without axes. So a rule that only computes with sizes, and hands them on, serves every batch and
picture. One that tests an open size, or takes it for an `int`, is refused for that model.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from mxfront._core.dtypes import DType
from mxfront._ops.registry import Function, Operator, Table

# It has `dtype`, `ndim`, `shape`, `fixed` (the shape, with None for an open size), `size`, and
# `constant` (its elements, or None). Python's signs broadcast, and comparisons give bools.
Tensor: TypeAlias = Any
Size: TypeAlias = Any  # An int, or a tensor.

ONNX: Table[Function] = Table()
MARKS_LOSS: Table[bool] = Table()  # Its result serves training, so an export may leave it out.


class Unexportable(Exception):
    """Why a node cannot be written in ONNX. The exporter adds which node that is."""


class Model(Protocol):
    """The `W` of a rule."""

    opset: int

    def __getattr__(self, operator: str) -> Function:
        """Return what adds a node of ONNX: `W.ReduceSum(x, axes=[1], keepdims=0)`.

        A keyword becomes an input or an attribute, as the opset has it, and None is left out.
        `outputs=2` asks for a list. An input may be a number, which takes the dtype of its
        partners, a list of sizes, or a NumPy array. Where ONNX Runtime has no kernel for a dtype,
        the node works in another. A node that only moves or adds constants gives a constant.
        """

    def has(self, operator: str) -> bool:
        """Say whether the opset has an operator."""

    def needs(self, opset: int, what: str) -> None:
        """Refuse an opset before some version, unless the exporter is free to take a later one."""

    def apply(self, op: Operator | str, *inputs: Tensor, **attrs: Any) -> Any:
        """Return the visible output of one of our operators, or a list of several."""

    def walk(self, function: Any, args: Sequence[Tensor]) -> list[Tensor]:
        """Return the results of a function of the graph, such as a loop's body."""

    def constant(self, values: Any, dtype: DType | None = None) -> Tensor:
        """Return a tensor of a NumPy array's or a number's elements."""

    def cast(self, x: Tensor | Size, dtype: DType) -> Tensor:
        """Convert a tensor or a number."""

    def reshape(self, x: Tensor, shape: Sequence[Size]) -> Tensor:
        """Do as NumPy does. One size may be -1, and 0 is a size."""

    def shaped(self, x: Tensor, shape: Sequence[Size]) -> Tensor:
        """Note the shape that a tensor has, where ONNX's inference cannot tell it."""

    def expand(self, x: Tensor, shape: Sequence[Size]) -> Tensor:
        """Broadcast to a shape."""

    def transpose(self, x: Tensor, order: Sequence[int]) -> Tensor:
        """Put the axes in another order."""

    def slice(self, x: Tensor, axis: int, start: Size, stop: Size, step: int = 1) -> Tensor:
        """Cut one axis as Python's slice does. Either end may be None."""

    def full(self, shape: Sequence[Size], value: Any, dtype: DType) -> Tensor:
        """Return a tensor that holds one number everywhere."""

    def arange(self, count: Size) -> Tensor:
        """Return 0, 1, 2 and so on, in int64."""

    def branch(self, condition: Tensor, then: Function, otherwise: Function) -> list[Tensor]:
        """Return the list that one of two functions without arguments gives, as `If` does."""

    def loop(
        self,
        count: Size | None,
        condition: Tensor | None,
        states: Sequence[Tensor],
        step: Callable[..., tuple[Tensor | None, Sequence[Tensor]]],
    ) -> list[Tensor]:
        """Take at most `count` steps while a condition holds, as `Loop` does.

        `step(index, *states)` returns the next condition or None, and a list of the next states
        and then any further results. This returns the last states, and then those results stacked.
        """


def same_as(operator: str, **fixed: Any) -> Function:
    """Return the rule of an operator that is one of ONNX's, on the same inputs."""
    return lambda W, *inputs: getattr(W, operator)(*inputs, **fixed)


def unchanged(W: Model, data: Tensor) -> Tensor:
    """The rule of an operator that predicts its first input."""
    return data
