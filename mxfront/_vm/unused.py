"""Zero gradients for the inputs that a compiled call did not use.

`backward` reaches only what is on the tape behind its heads, and leaves other gradients as they
were. So a result is tied to the inputs that it might not depend on, by a node that gives them none.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from mxfront._core.accel import array, dispatch
from mxfront._core.dtypes import INEXACT
from mxfront._ir import analysis, control
from mxfront._ir.assumptions import parts_of
from mxfront._ir.functions import Function, reachable
from mxfront._ir.graph import Graph, Node
from mxfront._ops.inference import dtype_like, shape_like
from mxfront._ops.operation import bind
from mxfront._ops.registry import Array, op
from mxfront._ops.rules import BATCHED, same_elements


@op(infer=shape_like(0), dtype=dtype_like(0), axisless=True)
def _tied(data: Array, *others: Array) -> Array:
    """Return `data`. On the tape, the other inputs get a gradient of zero from it."""
    return data


_tied.gradient("data")(lambda F, grad: grad)
BATCHED[_tied] = same_elements
_LEAVES = (array.Array, int, float)
_TIE = bind(_tied, {})


def within(values: Sequence[Any]) -> Sequence[Any]:
    """Return some values, and all that those which are data hold."""
    for each in values:
        if not isinstance(each, _LEAVES):
            return list(parts_of(tuple(values)))
    return values


def on_tape(values: Iterable[Any]) -> list[Any]:
    """Return the arrays among some values to which gradients can flow."""
    return [x for x in values if isinstance(x, array.Array) and x._entry and x._entry[0].saved]


def held_by(function: Function) -> list[Any]:
    """Return the arrays that a function, or one that it calls, has as constants."""
    if "held" not in function.derived:
        operations = (node.operation for each in reachable([function]) for node in each.graph.nodes)
        values = (o.attrs["value"].value for o in operations if o and o.op is control.CONSTANT)
        function.derived["held"] = list(
            {id(x): x for x in parts_of(tuple(values)) if isinstance(x, array.Array)}.values()
        )
    held: list[Any] = function.derived["held"]
    return held


def doubtful(graph: Graph, inputs: Sequence[Node]) -> list[list[int]]:
    """Return, for each head, the positions of the inputs that some run may not use for it."""
    used = {node: 1 << position for position, node in enumerate(inputs)}  # Sets, as bits.
    for node in graph.nodes:
        if node.operation is not None:
            used[node] = 0
            for source, _ in () if analysis.targets(node.operation) else node.inputs:
                used[node] |= used[source]
    states = set(graph.auxiliary)
    return [
        [i for i, node in enumerate(inputs) if not used[head] >> i & 1 and node not in states]
        for head, _ in graph.heads
    ]


def unreached(inputs: Sequence[Any], results: Sequence[Any]) -> list[Any]:
    """Return those of some recorded arrays that are not on the tape behind any of the results."""
    if len(inputs) < 2 and (not inputs or on_tape(results)):  # No other can have put it there.
        return []
    left = {each._entry for each in inputs}
    seen = {node for node, _ in left}  # The call began at these.
    todo = [each._entry for each in results if isinstance(each, array.Array) and each._entry]
    for entry in todo:
        left.discard(entry)
        if not left:
            return []
        if entry[0] not in seen:
            seen.add(entry[0])
            todo += entry[0].inputs
    return [each for each in inputs if each._entry in left]


def tied(result: Any, others: Sequence[Any], given: Iterable[Any]) -> Any:
    """Return a result from which `backward` also reaches `others`.

    It is the same object, unless that is one of the arrays that the call was `given`.
    """
    if not (others and isinstance(result, array.Array) and result._type in INEXACT):
        return result
    is_given = any(result is each for each in given)
    target = array.dialect_view(result, result._dialect) if is_given else result
    dispatch.record(_TIE, [result, *others], [target])
    return target
