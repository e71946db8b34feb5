"""The operators of `mx.np`, which stand outside the table.

A *composite* is a node that stands for the operators which a Python function calls. So it needs no
kernel and no rules of its own, and `_ir.lowering` finds those operators once its inputs' types are
known. A *primitive* is an ordinary operator that MXNet lacks, and that no namespace offers.
"""

from collections.abc import Callable
from typing import Any, Unpack

from mxfront._ops.operation import Operation
from mxfront._ops.registry import PRIMITIVES, Function, Operator, Table, Traits, declaring

# Given an operation: the function from its input arrays to its output, or to a list of several.
COMPOSITE: Table[Callable[[Operation], Callable[..., Any]]] = Table()


def primitive(**traits: Unpack[Traits]) -> Callable[[Function], Operator]:
    """Like `registry.op`, for a primitive. Gradient rules find it in their `F`."""
    return declaring(PRIMITIVES, traits)
