"""What the quantiser knows of operators: the tables that it reads, besides those of prediction."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from mxfront._ops.operation import Operation
from mxfront._ops.places import VIEWS
from mxfront._ops.registry import Array, Attrs, Table
from mxfront._ops.rules import ADDS_ZEROS, EPILOGUE, RESHAPES


class Layer(NamedTuple):
    """An operator of data, a weight whose first axis has the filters, and perhaps a bias."""

    axis: int  # Of the channels: in its result, its weight, and unless it `flattens` its data.
    rank: int | None  # Of its result, if the attributes tell.
    groups: int = 1
    flattens: bool = False  # It takes all of a sample for one row.
    is_dense: bool = False

    def is_depthwise(self, weight: Array) -> bool:
        """Say whether each of its filters reads a channel of its own."""
        return bool(weight.shape[self.axis] == 1 and len(weight) == self.groups)


# What an operator does between two layers. Each element of its result is:
#   affine      one of its first input, times a factor and plus a term that its other inputs give
#   curve       a function of one of its first input
#   selection   one of its first input, or 0
#   join        one of any input
#   mean        a mean of some of its first input
#   sum         the sum of one of each input, or with the others constant, affine
Role: TypeAlias = Literal["affine", "curve", "selection", "join", "mean", "sum"]

# The layer that can work on integers: from its attrs.
QUANTIZABLE: Table[Callable[[Attrs], Layer]] = Table()
# Its role outside training, or None: from its attrs. `role_of` also knows what other tables imply.
ROLE: Table[Callable[[Attrs], Role | None]] = Table()


def role_of(operation: Operation, count: int) -> Role | None:
    """Return the role of an operation that has `count` inputs."""
    operator, attrs = operation.op, operation.attrs
    if operator in ROLE:
        return ROLE[operator](attrs)
    if operator in RESHAPES or operator in VIEWS:
        return "selection"
    if operator in ADDS_ZEROS and ADDS_ZEROS[operator](operation):
        return "selection"
    step = EPILOGUE[operator](attrs) if operator in EPILOGUE else None
    if step is None:
        return None
    if step.kind == "shift" and step.commutes and count > 1:
        return "sum"
    return "affine" if step.kind in ("scale", "shift") else "curve"
