"""The backward step of a compiled graph's node on the tape."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

from mxfront._ir.graph import Node
from mxfront._vm.calls import CALL, Call, Receivers
from mxfront.ndarray._parts import RECORDED_STEPS, STEPS, Parts
from mxfront.ndarray._pullbacks import Recording


@STEPS.rule(CALL)
def _(parts: Parts, node: Node, frame: Any, grads: Any, live: set[Node]) -> None:
    call, *inputs = frame[1][: len(node.inputs)]
    if parts.retains:
        call = Call(call.step, call.kept.copy(), call.draws)
    receivers = partial(_receivers, parts, node, inputs)
    for position, gradient, is_new in call.step.gradients(call, inputs, _listed(grads), receivers):
        if gradient is not None and (entry := node.inputs[position + 1])[0] in live:
            parts.add(entry, gradient, is_new)


def _receivers(parts: Parts, node: Node, inputs: Sequence[Any]) -> Receivers:
    """Return the way to the buffer of each variable that gets no gradient but one of this node."""
    if parts.deliver is None:
        return {}
    if CALL not in parts.shared:
        parts.shared[CALL] = Counter(entry for each in parts.nodes for entry in each.inputs)
    reads, storages = parts.shared[CALL], {id(each._storage) for each in inputs}
    return {
        position: partial(parts.deliver_now, entry)
        for position, entry in enumerate(node.inputs[1:])
        if entry in parts.wanted and reads[entry] == 1 and entry not in parts.gradients
        if entry[0] not in parts.waiting and id(entry[0].saved.grad._storage) not in storages
    }


@RECORDED_STEPS.rule(CALL)
def _(parts: Parts, node: Node, frame: Any, grads: Any, live: set[Node]) -> None:
    """Fused operators have only a first derivative, so the graph runs again as it was written."""
    (call, *inputs), entries = frame[1][: len(node.inputs)], node.inputs[1:]
    varied = [position for position, (source, _) in enumerate(entries) if source in live]
    again = Recording(partial(call.step.replayed, call), inputs, varied, copies=False)
    for position, gradient in (again.pull_back(*_listed(grads)) or {}).items():
        if gradient is not None:
            parts.add(entries[position], gradient, False)


def _listed(grads: Any) -> list[Any]:
    return grads if type(grads) is list else [grads]
