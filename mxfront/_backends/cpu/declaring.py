"""How a C kernel becomes a row of the kernel table."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from mxfront._backends.cpu import is_worthwhile
from mxfront._core.accel import native_kernels
from mxfront._core.dtypes import DType
from mxfront._ops.kernels import Choose, kernel
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.registry import Function, Operator
from mxfront._ops.signatures import parameters_of

Chooser = TypeVar("Chooser", bound=Choose)

native: Any = native_kernels()

BOTH_FLOATS = (np.float32, np.float64)


def tunes(
    *operators: Operator | None, dtypes: Sequence[DType] = (np.float32,)
) -> Callable[[Chooser], Chooser]:
    """Declare rows that see only plans whose outputs have one of `dtypes`, with no empty array."""

    def declare(choose: Chooser) -> Chooser:
        @kernel(*operators, device="cpu", dtypes=dtypes)
        def _(plan: Plan) -> Function | None:
            is_empty = any(shape is not None and 0 in shape for shape in plan.shapes)
            is_mixed = len({dtype for _, dtype in plan.outputs}) > 1
            return None if is_empty or is_mixed or not is_worthwhile(plan) else choose(plan)

        return choose

    return declare


def planned(operator: Operator, *shapes: tuple[int, ...], **attrs: Any) -> Function:
    """Return the best kernel of another operator, for float32 inputs of these shapes."""
    inputs = [StandIn(shape, np.float32) for shape in shapes]
    return Plan(bind(operator, attrs), inputs, 0, training=False).kernel


def replacing(plan: Plan, **routines: Function) -> Function:
    """Return an operator's own kernel, with those of these that it names as a `Routine`."""
    named = parameters_of(plan.operation.op.kernel).keywords
    return partial(plan.twin, **{name: routines[name] for name in named if name in routines})
