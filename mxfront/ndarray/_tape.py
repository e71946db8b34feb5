"""Differentiating what was recorded. The `dispatch` accelerator does the recording."""

from collections.abc import Callable, Sequence
from typing import Any

from mxfront._core.accel import array, dispatch, traversal
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._vm.calls import CALL
from mxfront.ndarray._calls import F
from mxfront.ndarray._leaves import Leaf
from mxfront.ndarray._parts import Parts
from mxfront.ndarray._scopes import leave_tape, look_at
from mxfront.ndarray._writes import placed

GRAD_REQS = ("null", "write", "add")


def mark(variable: array.Array, grad: Any, grad_req: str) -> Leaf:
    """Make an array a variable on the tape, cutting it off from whatever computed it."""
    if grad_req not in GRAD_REQS:
        raise KeyError(f"expected one of {', '.join(GRAD_REQS)} for grad_req, got {grad_req!r}")
    if grad is not None and grad.shape != variable.shape:
        raise MXNetError(f"expected shape {variable.shape} for a gradient, got {grad.shape}")
    look_at(variable)
    leaf = Leaf(grad, grad_req, variable)
    variable._base, variable._entry = None, (Node(None, (), None, None, leaf), 0)
    variable._is_element = False
    return leaf


def leaf_of(variable: array.Array) -> Leaf | None:
    """Return what `mark` noted, if the array is a variable."""
    entry = variable._entry
    return entry[0].saved if entry and type(entry[0].saved) is Leaf else None


def backward(
    heads: Sequence[Any], head_grads: Sequence[Any], retain_graph: bool, train_mode: bool
) -> None:
    """Give every variable behind `heads` its gradient."""
    leave_tape()
    nodes, variables = _recorded(heads)
    wanted = {(node, 0) for node in variables if node.saved.grad_req != "null"}
    if not wanted:
        raise MXNetError("no array behind these heads asks for a gradient: call attach_grad first")
    for node in variables if len(wanted) < len(variables) else ():
        if node.saved.grad_req == "null":
            node.saved.drop_buffer()  # As in MXNet, it has zeros only until a pass goes by.
    earlier = modes.recording, modes.training
    modes.recording, modes.training = False, bool(train_mode)
    try:
        buffers = {id(node.saved.grad._storage) for node, _ in wanted}
        seeds = [each if each is None else _apart(each, buffers) for each in head_grads]
        if len(buffers) == len(wanted):
            flow_back(nodes, heads, seeds, wanted, retain_graph, Leaf.receive)
        else:
            _deliver_to_shared(variables, flow_back(nodes, heads, seeds, wanted, retain_graph))
    finally:
        modes.recording, modes.training = earlier


def _apart(head_grad: Any, buffers: set[int]) -> Any:
    """Return a head gradient, or a copy if it is some variable's buffer, which is soon written."""
    return head_grad.copy() if id(getattr(head_grad, "_storage", None)) in buffers else head_grad


def _deliver_to_shared(variables: list[Node], gradients: dict[Entry, Any]) -> None:
    """Fill buffers that may overlap: all writes come first, so that none erases an addition."""
    for request in ("write", "add"):
        for node in variables:
            if node.saved.grad_req == request:
                node.saved.receive([gradients.pop((node, 0), None)])


def copied(head: Any) -> tuple[dict[Node, Node], Entry]:
    """Return a copy of each node on the tape behind an array, and the array's place among those.

    Each use of an array that is not on the tape gets a variable of its own. A compiled call runs
    again, and gives way to its operators.
    """
    copies: dict[Node, Node] = {}
    replaced: dict[Entry, Entry] = {}

    def place(entry: Entry) -> Entry:
        entry = replaced.get(entry, entry)
        return (Node(None, ()), 0) if entry is dispatch.CONSTANT else (copies[entry[0]], entry[1])

    for node in recorded_nodes([head]):
        nodes = [node]
        if node.operation and node.operation.op is CALL:
            call, *inputs = _attached_frame(node)[1][: len(node.inputs)]
            heads = [each._entry or dispatch.CONSTANT for each in call.step.replayed(call, inputs)]
            replaced.update(zip(outputs_of(node), heads, strict=True))
            nodes = traversal.topological(heads, [source for source, _ in node.inputs])
        for each in nodes:
            copies[each] = Node(each.operation, tuple(map(place, each.inputs)))
    result = place(head._entry)
    behind = set(traversal.topological([result]))
    return {node: copy for node, copy in copies.items() if copy in behind}, result


def recorded_nodes(heads: Sequence[Any]) -> list[Node]:
    """Return the tape behind some arrays in order, provided that all of it is still there."""
    return _recorded(heads)[0]


def _recorded(heads: Sequence[Any]) -> tuple[list[Node], list[Node]]:
    """Like `recorded_nodes`, and return the variables among them too."""
    for head in heads:
        if not isinstance(head, array.Array):
            raise TypeError(f"expected NDArray to differentiate, got {type(head).__name__}")
        if head._entry is None:
            raise MXNetError(
                "cannot differentiate an array that is not on the tape: compute it under "
                "autograd.record(), from an array on which attach_grad was called"
            )
    nodes, variables, is_whole = traversal.recorded([head._entry for head in heads])
    if not is_whole:
        raise MXNetError(
            "an earlier backward pass has freed this part of the tape: give that one "
            "retain_graph=True"
        )
    return nodes, variables


def flow_back(
    nodes: list[Node],
    heads: Sequence[Any],
    head_grads: Sequence[Any],
    wanted: set[Entry],
    retain_graph: bool,
    deliver: Callable[[Leaf, list[Any]], None] | None = None,
) -> dict[Entry, Any]:
    """Return the gradients of the `wanted` entries that the heads reach through `nodes`.

    Those of variables go to `deliver` instead, if there is one, each as soon as it is complete.
    """
    if len(head_grads) != len(heads):
        raise MXNetError(f"expected {len(heads)} head gradients, got {len(head_grads)}")
    found: dict[Entry, Any] = {}
    for head, given in zip(heads, head_grads, strict=True):
        entry = head._entry
        found[entry] = found[entry] + _seed(head, given) if entry in found else _seed(head, given)
    frame_of = _attached_frame if modes.recording else None
    dialect, earlier = heads[0]._dialect, modes.rule_dialect
    modes.rule_dialect, parts = dialect, Parts(nodes, found, wanted, retain_graph, deliver)
    try:
        traversal.backpropagate(F, nodes, found, wanted, frame_of, not retain_graph, parts, deliver)
    finally:
        modes.rule_dialect = earlier
    return found


def _seed(head: Any, given: Any) -> Any:
    if given is None:
        ones = dispatch.at_once("ones_like", head)
        return F.ones_like(array.alias(head)) if ones is None else ones
    if not isinstance(given, array.Array):
        raise TypeError(f"expected NDArray or None as a head gradient, got {type(given).__name__}")
    if given.shape != head.shape:
        raise MXNetError(f"expected shape {head.shape} for a head gradient, got {given.shape}")
    return given if given._type is head._type else F._cast_like(given, head)


def _attached_frame(node: Node) -> tuple[Any, list[Any]]:
    """Return what a node saved, with each value at the place on the tape that it had then."""
    plan, values = node.saved
    entries = [*node.inputs, *((node, output) for output in range(node.operation.num_outputs))]
    return plan, list(map(placed, values, entries))
