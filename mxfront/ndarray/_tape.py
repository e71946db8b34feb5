"""Differentiating what was recorded. The `dispatch` accelerator does the recording."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch, native_kernels, traversal
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes, switched
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._vm.calls import CALL
from mxfront.ndarray._calls import F
from mxfront.ndarray._parts import Parts
from mxfront.ndarray._scopes import leave_tape, look_at
from mxfront.ndarray._writes import placed

GRAD_REQS = ("null", "write", "add")

_LARGE = 1 << 16  # Elements from which a copy is worth several threads.


@dataclass(slots=True)
class Leaf:
    """What a variable's node holds: the array that receives its gradient, and in what way."""

    grad: Any
    grad_req: str
    variable: "weakref.ref[Any]"  # For `graph.VALUE`. The tape itself does not keep it alive.
    fresh: bool = False  # `backward` has reached it since a trainer last used the gradient.


def mark(variable: array.Array, grad: Any, grad_req: str) -> None:
    """Make an array a variable on the tape, cutting it off from whatever computed it."""
    if grad_req not in GRAD_REQS:
        raise KeyError(f"expected one of {', '.join(GRAD_REQS)} for grad_req, got {grad_req!r}")
    if grad is not None and grad.shape != variable.shape:
        raise MXNetError(f"expected shape {variable.shape} for a gradient, got {grad.shape}")
    look_at(variable)
    leaf = Leaf(grad, grad_req, weakref.ref(variable))
    variable._base, variable._entry = None, (Node(None, (), None, None, leaf), 0)
    variable._is_element = False


def leaf_of(variable: array.Array) -> Leaf | None:
    """Return what `mark` noted, if the array is a variable."""
    saved = variable._entry and variable._entry[0].saved
    return saved if isinstance(saved, Leaf) else None


def backward(
    heads: Sequence[Any], head_grads: Sequence[Any], retain_graph: bool, train_mode: bool
) -> None:
    """Give every variable behind `heads` its gradient."""
    leave_tape()
    nodes = recorded_nodes(heads)
    leaves = [n for n in nodes if n.operation is None and n.saved and n.saved.grad_req != "null"]
    if not leaves:
        raise MXNetError("no array behind these heads asks for a gradient: call attach_grad first")
    for node in nodes:
        if node.operation is None and node.saved and node.saved.grad_req == "null":
            node.saved.grad = None  # As in MXNet, it has zeros only until a pass goes by.
    with switched(recording=False, training=train_mode):
        found = flow_back(nodes, heads, head_grads, {(n, 0) for n in leaves}, retain_graph)
        # A gradient that is a head gradient may also be some variable's buffer.
        buffers = {id(node.saved.grad._storage) for node in leaves}
        found = {e: g.copy() if id(g._storage) in buffers else g for e, g in found.items()}
        for node in leaves:
            leaf, gradient = node.saved, found.pop((node, 0), None)
            leaf.fresh = True
            if leaf.grad_req == "write":
                _write(leaf.grad, gradient)
            elif gradient is not None:
                leaf.grad += gradient.astype(leaf.grad.dtype, copy=False)


def _write(buffer: Any, gradient: Any) -> None:
    if gradient is None:
        buffer[...] = 0
    elif (
        buffer.size >= _LARGE and native_kernels() and all(map(_suits_kernels, (buffer, gradient)))
    ):
        array.write((buffer,), native_kernels().assign, buffer._view, gradient._view)
    else:
        buffer[...] = gradient


def _suits_kernels(values: array.Array) -> bool:
    return values._type is np.float32 and bool(values._contiguous)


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
    for head in heads:
        if not isinstance(head, array.Array):
            raise TypeError(f"expected NDArray to differentiate, got {type(head).__name__}")
        if head._entry is None:
            raise MXNetError(
                "cannot differentiate an array that is not on the tape: compute it under "
                "autograd.record(), from an array on which attach_grad was called"
            )
    nodes = traversal.topological([head._entry for head in heads])
    if any(node.saved is None and node.operation is not None for node in nodes):
        raise MXNetError(
            "an earlier backward pass has freed this part of the tape: give that one "
            "retain_graph=True"
        )
    return nodes


def flow_back(
    nodes: list[Node],
    heads: Sequence[Any],
    head_grads: Sequence[Any],
    wanted: set[Entry],
    retain_graph: bool,
) -> dict[Entry, Any]:
    """Return the gradients of the `wanted` entries that the heads reach through `nodes`."""
    if len(head_grads) != len(heads):
        raise MXNetError(f"expected {len(heads)} head gradients, got {len(head_grads)}")
    found: dict[Entry, Any] = {}
    for head, given in zip(heads, head_grads, strict=True):
        seed = _seed(head, given)
        found[head._entry] = found[head._entry] + seed if head._entry in found else seed
    frame_of = _attached_frame if modes.recording else None
    dialect, earlier = heads[0]._dialect, modes.rule_dialect
    modes.rule_dialect, parts = dialect, Parts(found, wanted, retain_graph)
    try:
        traversal.backpropagate(F, nodes, found, wanted, frame_of, not retain_graph, parts)
    finally:
        modes.rule_dialect = earlier
        parts.steps.clear()  # They refer to it, which would keep the gradients until a collection.
    return found


def _seed(head: Any, given: Any) -> Any:
    if given is None:
        return F.ones_like(array.alias(head))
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
