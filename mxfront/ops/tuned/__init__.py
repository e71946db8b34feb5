"""C kernels that stand in for NumPy's on float32.

Each module here fills the `TUNED` column for the operators of one family. It is imported when the
first of those meets a float32 array, and only if the `kernels` accelerator is compiled.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from mxfront._accel import accelerators
from mxfront.ops.registry import Function, Operator, Table

if TYPE_CHECKING:
    from mxfront.ops.plan import Plan

# Given a plan whose outputs are float32 and none of whose arrays is empty: a function of the input
# arrays alone that gives the kernel's results, or None if NumPy should do this case.
TUNED: Table[Callable[["Plan"], Function | None]] = Table()

# The modules here that serve each module of operators, in alphabetical order.
_SERVED_BY = {
    "arithmetic": ["elementwise"],
    "elementwise": ["elementwise"],
    "fused": ["elementwise"],
    "joining": ["moving"],
    "nn.activation": ["elementwise"],
    "nn.batch_norm": ["normalization"],
    "nn.channels": ["elementwise", "sums"],
    "nn.convolution": ["convolution"],
    "nn.fully_connected": ["products"],
    "nn.fused_layer": ["fused_layer"],
    "nn.layer_norm": ["normalization"],
    "nn.pooling": ["pooling"],
    "nn.pullback": ["recurrent"],
    "nn.rnn": ["recurrent"],
    "nn.softmax": ["softmax"],
    "nn.softmax_output": ["softmax"],
    "products": ["products"],
    "reductions": ["rows", "sums"],
    "reshaping": ["moving"],
    "selecting": ["rows"],
    "updates.adam": ["updates"],
    "updates.adaptive": ["updates"],
    "updates.sgd": ["updates"],
}

_IS_COMPILED = accelerators()["kernels"] == "cython"


def tunes(*operators: Operator) -> Callable[[Function], Function]:
    """Declare a function as the entry in `TUNED` of some operators."""

    def declare(choose: Function) -> Function:
        TUNED.update(dict.fromkeys(operators, choose))
        return choose

    return declare


def native() -> Any:
    """Return the compiled kernels."""
    return import_module("mxfront._cy.kernels")


def kernel_for(plan: "Plan") -> Function | None:
    """Return the tuned kernel for a plan, if there is one."""
    if not _IS_COMPILED or any(dtype is not np.float32 for _, dtype in plan.outputs):
        return None
    if any(shape is not None and 0 in shape for shape in plan.shapes):
        return None
    op = plan.operation.op
    for module in _SERVED_BY.get(op.kernel.__module__.removeprefix("mxfront.ops."), ()):
        import_module(f"{__name__}.{module}")
    choose = TUNED.get(op)
    return choose(plan) if choose else None
