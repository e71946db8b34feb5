"""The backward steps of reading and writing a part of an array, at the cost of the part.

The rules of `_index` and `_put` each make a whole new array, which would make a loop over elements
quadratic. Here a gradient that nothing else refers to is changed in place instead.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.modes import QUIET, modes
from mxfront._ir.graph import Entry, Node
from mxfront._ops import keys
from mxfront._ops.accumulation import scatter_dtype
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Operator, Table
from mxfront.ndarray._calls import F
from mxfront.ndarray._places import ELEMENT

_READ_ONE, _WRITE_ONE = map(ELEMENT.operation, (keys._index, keys._put))

# What replaces an operator's rules in a pass that is not recorded. It takes the `Parts`, the node,
# its frame, its output's gradient (a list, if it has several, with None where there is none), and
# the nodes from which a wanted entry can be reached.
STEPS: Table[Callable[..., None]] = Table()
RECORDED_STEPS: Table[Callable[..., None]] = Table()  # Likewise, in a pass that is.


def change(operation: Operation, inputs: Sequence[Any]) -> Any:
    """Run one of `keys.IN_PLACE` on its first input's own memory, and return that input."""
    target = inputs[0]
    if modes.recording:
        dispatch.record(operation, inputs, [target])
    kernel, views = keys.IN_PLACE[operation.op], [x._view for x in inputs]
    array.write((target,), lambda: QUIET.copy().run(kernel, *views, **operation.attrs))
    return target


@lru_cache(1024)
def _with_key_of(operation: Operation, op: Operator) -> Operation:
    return bind(op, dict(operation.attrs))


class Parts:
    """What `traversal.backpropagate` hands the nodes of these operators to.

    `owned` has the entries whose gradients nothing else refers to. `waiting` has small terms for
    which no gradient is there yet: one may still come that saves making zeros. `shared` is for
    what `STEPS` keep from one node to another. If it `retains`, the tape may be passed again.
    `nodes` and `deliver` are those of the sweep.
    """

    def __init__(
        self,
        nodes: list[Node],
        gradients: dict[Entry, Any],
        wanted: set[Entry],
        retains: bool,
        deliver: Any,
    ) -> None:
        self.nodes, self.deliver = nodes, deliver
        self.gradients, self.wanted, self.retains = gradients, wanted, retains
        self._is_recorded = modes.recording
        self.owned: set[Entry] = set()
        self.waiting: dict[Node, list[Callable[[], None]]] = {}
        self.shared: dict[Any, Any] = {}
        self.steps = RECORDED_STEPS if self._is_recorded else STEPS

    def settle(self, node: Node) -> None:
        """Add the terms that wait for a node's outputs."""
        for add in self.waiting.pop(node):
            add()

    def deliver_now(self, entry: Entry, box: list[Any]) -> None:
        """Deliver a variable's whole gradient before the sweep comes to its node."""
        self.wanted.remove(entry)
        self.deliver(entry[0].saved, box)

    def when_cheap(self, entry: Entry, is_large: bool, add: Callable[[], None]) -> None:
        """Call what adds a term to a part of an entry's gradient, now or when the pass is there."""
        if is_large or entry in self.gradients:
            add()
        else:
            self.waiting.setdefault(entry[0], []).append(add)

    def private(self, entry: Entry, make: Callable[[], Any]) -> Any:
        """Return an entry's gradient so that it can be changed in place, or else `make` one."""
        total = self.gradients.get(entry)
        if total is None or not self._is_private(entry, total):
            total = self.gradients[entry] = make() if total is None else F._copy(total)
            self.owned.add(entry)
        return total

    def _is_private(self, entry: Entry, gradient: Any) -> bool:
        """Say whether an element of an entry's gradient can be changed with no more ado."""
        return entry in self.owned and not self._is_recorded and gradient._contiguous

    def _read(self, node: Node, frame: Any, grad: Any, live: set[Node]) -> None:
        (plan, values), entry = frame, node.inputs[0]
        if entry[0] not in live:
            return
        like, inputs = plan.stand_ins[0], (grad, *values[1 : plan.count])
        add = partial(self._add_part, entry, like, node.operation, inputs)
        self.when_cheap(entry, grad.size * 4 > like._view.size, add)

    def _add_part(self, entry: Entry, like: Any, read: Operation, inputs: Sequence[Any]) -> None:
        grad = inputs[0]
        total: Any = self.gradients.get(entry)
        if read is _READ_ONE and self._is_private(entry, total):
            elements, position = total._view.reshape(-1), inputs[1]._view.item()
            elements[position] = elements.item(position) + grad._view.item()
        elif total is None or _needs_precision(read, inputs):
            placing = _with_key_of(read, keys._place)
            self.add(entry, dispatch.invoke(placing, (grad, like, *inputs[1:]))[0], True)
        else:
            total = total if entry in self.owned else F._copy(total)
            self.gradients[entry] = change(_with_key_of(read, keys._add_at), (total, *inputs))
            self.owned.add(entry)

    def _written(self, node: Node, frame: Any, grad: Any, live: set[Node]) -> None:
        (plan, values), (old, new) = frame, node.inputs[:2]
        operation, indices, like = node.operation, values[2 : plan.count], plan.stand_ins[1]
        is_last = (node, 0) not in self.wanted
        if (
            operation is _WRITE_ONE
            and self._is_private((node, 0), grad)
            and is_last
            and not like.shape
        ):
            elements, position = grad._view.reshape(-1), indices[0]._view.item()
            if new[0] in live:
                self.add(
                    new,
                    array.wrap(np.array(elements[position]), grad._dialect, grad._context),
                    True,
                )
            if old[0] in live:
                elements[position] = 0
                self.add(old, grad, True)
            return
        if new[0] in live:
            (part,) = dispatch.invoke(_with_key_of(operation, keys._index), (grad, *indices))
            self.add(new, part if part.shape == like.shape else F.reshape_like(part, like), True)
        if old[0] in live:
            is_owned = is_last and (node, 0) in self.owned
            if operation.op is keys._put:
                grad = change(operation, (grad if is_owned else F._copy(grad), like, *indices))
            self.add(old, grad, is_owned or operation.op is keys._put)

    def add(self, entry: Entry, term: Any, is_owned: bool) -> None:
        """Add a term to an entry's gradient. It `is_owned` if nothing else refers to it."""
        earlier = self.gradients.get(entry)
        self.gradients[entry] = term if earlier is None else earlier + term
        if is_owned or earlier is not None:
            self.owned.add(entry)


for _steps in (STEPS, RECORDED_STEPS):
    _steps.update({keys._index: Parts._read, keys._put: Parts._written})
    _steps[keys._add_at] = Parts._written


def _needs_precision(read: Operation, inputs: Sequence[Any]) -> bool:
    """Say whether the terms that fall on one element must be added up in a wider dtype."""
    grad, *indices = inputs
    if grad._type is np.float64:
        return False
    return bool(scatter_dtype(grad._view, [x._view for x in indices]) != grad._view.dtype)
