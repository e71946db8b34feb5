"""A stretch of a program's steps on single numbers, as one step on the tape.

`numeric_parts/journal.pxi` notes those steps and makes the nodes. A node's first output is an array
that was written to. Its second is the first input of the same journal's next node, so that the
backward pass meets them in order. The other inputs are that array before, and those that were read.
"""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from mxfront._core.accel import numeric
from mxfront._ir.graph import Node
from mxfront._ops.composites import primitive
from mxfront._ops.derivative import refuse_gradient
from mxfront._ops.inference import fixed_dtype
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.registry import Array
from mxfront.ndarray._parts import STEPS, Parts


@primitive(dtype=fixed_dtype(np.float64), outputs=lambda: ["output", "order"])
def _journal(*data: Array) -> Array:
    """Stand on the tape for a compiled function's steps on single numbers."""
    raise ValueError("a compiled loop over elements can be differentiated, but not made a graph")


refuse_gradient(
    _journal, "within `grad`, a compiled loop over elements has no second derivative: nest `grad`"
)
_OPERATION = bind(_journal, {})


@lru_cache(1024)
def plan_for(count: int) -> Plan:
    """Return the plan of a node with so many inputs. Its shapes mean nothing."""
    plan = Plan(_OPERATION, [StandIn((), np.float64)] * count, 0, False)
    return plan.settled([StandIn((), np.float64)] * 2)


@STEPS.rule(_journal)
def _(parts: Parts, node: Node, frame: Any, grads: list[Any], live: set[Node]) -> None:
    (links, start, stop, visits, written), earlier = frame[1][0], node.inputs[0]
    if (sweep := parts.shared.get(links)) is None:
        sweep = parts.shared[links] = numeric.Sweep(links)
    if (grad := grads[0]) is not None:
        goes_on = written.entry[0] in live
        is_own = (node, 0) in parts.owned and (node, 0) not in parts.wanted
        grad = grad.copy() if not grad._contiguous or (goes_on and not is_own) else grad
        sweep.take(written, grad, goes_on)
        if goes_on:
            parts.add(written.entry, grad, True)
    sweep.run(start, stop)
    for visit in visits:
        if visit.entry[0] in live and sweep.reaches(visit):
            add = partial(_give, parts, sweep, visit)
            parts.when_cheap(visit.entry, visit.count * 4 > visit.size, add)
    if earlier[0] in live:
        parts.gradients[earlier] = sweep


def _give(parts: Parts, sweep: Any, visit: Any) -> None:
    sweep.give(visit, parts.private(visit.entry, visit.zeros))
