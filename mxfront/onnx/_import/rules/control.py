"""Branches and loops. A subgraph becomes a function, which also takes the values that it reads."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry, Node
from mxfront._ir.mxnet_control.operators import FOREACH
from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import normal_axis
from mxfront._ops.operation import bind
from mxfront._ops.registry import Operator
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.programs import CHOICE
from mxfront.onnx._import.table import Step, rule
from mxfront.onnx._import.tensors import Items, Tensor, builder, constant, filling


class _Body:
    """What a function does with tensors of some types. `free` lists what else it reads."""

    def __init__(self, compute: Callable[..., list[Tensor]], types: Sequence[Any] = ()) -> None:
        self._inputs = [(Node(None, (), f"arg{i}"), 0) for i in range(len(types))]
        pairs = zip(types, self._inputs, strict=True)
        first = len(builder().made)
        self.results = compute(*[Tensor(shape, dtype, x) for (shape, dtype), x in pairs])
        if any(x.narrow for x in self.results):
            raise Unsupported("the dtype of one of its results is not supported here")
        self._heads = list(map(builder().entry, self.results))
        own, needed = set(builder().made[first:]), {node for node, _ in self._heads}
        self._nodes: list[Node] = []
        for node in reversed(builder().made[first:]):
            if node in needed:
                self._nodes.append(node)
                needed.update(source for source, _ in node.inputs)
        self._nodes.reverse()
        read = [*(entry for node in self._nodes for entry in node.inputs), *self._heads]
        own.update(node for node, _ in self._inputs)
        self.free = list(dict.fromkeys(entry for entry in read if entry[0] not in own))

    def copied(self, inputs: Sequence[Entry], outer: dict[Entry, Entry]) -> list[Entry]:
        """Return the results for other inputs, and for what `outer` has for the free values."""
        new = outer | dict(zip(self._inputs, inputs, strict=True))
        for node in self._nodes:
            copy = Node(node.operation, tuple([new[entry] for entry in node.inputs]), node.name)
            new.update(((node, i), (copy, i)) for i in range(node.operation.num_outputs))
        return [new[head] for head in self._heads]


def _function(name: str, count: int, results: int) -> tuple[Function, list[Entry]]:
    parameters = control.parameters(*[f"arg{i}" for i in range(count)])
    return Function(name, parameters, results, part=True), [(node, 0) for node in parameters]


def _node(op: Operator, inputs: Sequence[Any], types: Sequence[Any], **attrs: Any) -> list[Tensor]:
    entries = [builder().entry(x) if isinstance(x, Tensor) else x for x in inputs]
    node = builder().node(bind(op, attrs), entries)
    return [Tensor(shape, dtype, (node, i)) for i, (shape, dtype) in enumerate(types)]


def _open(tensor: Tensor) -> tuple[Any, Any]:
    """Return a tensor's type, short of its sizes."""
    return tensor._shape and (None,) * tensor.ndim, tensor._type


def _joined(first: tuple[Any, Any], second: tuple[Any, Any]) -> tuple[Any, Any]:
    if first[1] != second[1]:
        raise ValueError(f"expected a value to have one type, got {first[1]} and {second[1]}")
    return first if first == second else (None, first[1])


@rule("If")
def _(cond: Tensor, *, then_branch: Any, else_branch: Any) -> list[Tensor]:
    if cond.number is not None:
        return list((then_branch if cond.number else else_branch).outputs())
    if cond.origin and then_branch.is_slight and else_branch.is_slight:  # Sizes will settle it.
        model: Any = builder()
        first, second = model.held(then_branch), model.held(else_branch)
        types = [_joined(*map(_open, x)) for x in zip(first, second, strict=True)]
        return list(model.deferred(Step(CHOICE, 1, {}, len(first)), [cond, *first, *second], types))
    bodies = _Body(then_branch.outputs), _Body(else_branch.outputs)
    free = list(dict.fromkeys(bodies[0].free + bodies[1].free))
    branches = {}
    for role, body in zip(("then", "otherwise"), bodies, strict=True):
        function, inputs = _function(role, len(free), len(body.results))
        branches[role] = function.define(body.copied([], dict(zip(free, inputs, strict=True))))
    pairs = zip(bodies[0].results, bodies[1].results, strict=True)
    return _node(control.IF, [cond, *free], [_joined(*map(_open, x)) for x in pairs], **branches)


def _settled(compute: Any, before: list[Any], states: list[Any]) -> tuple[_Body, list[Any]]:
    """Return a loop's body, whose first results are the next states, and the states' types."""
    while True:
        body = _Body(compute, [*before, *states])
        found = [_joined(old, _open(new)) for old, new in zip(states, body.results, strict=False)]
        if found == states:
            return body, states
        if len(found) < len(states):
            raise ValueError(f"expected its body to give {len(states)} values, got {len(found)}")
        states = found


@rule("Loop")
def _(M: Tensor | None = None, cond: Tensor | None = None, *initial: Tensor, body: Any) -> Any:
    """The functions take the turn, the limit, the states, the free values and the rows so far.

    As in ONNX Runtime, the body's condition ends even a loop that has none to start with.
    """
    limit = constant(np.iinfo(np.int64).max) if M is None else M
    states = [constant(True) if cond is None else cond, *initial]
    traced, types = _settled(body.outputs, [((), np.int64)], list(map(_open, states)))
    count, rows = len(states), traced.results[len(states) :]
    shape = 3 + count + len(traced.free), count - 1 + len(rows)

    def goes_on(turn: Entry, limit: Entry, truth: Entry) -> Entry:
        (is_short,) = control.operate("_step_ufunc", [turn, limit], function="less")
        return control.operate("_step_ufunc", [is_short, truth], function="logical_and")[0]

    end, (_, _, *carried, done) = _function("loop_end", *shape)
    stacks = [control.apply("stack_chain", [done], i, 0) for i in range(len(rows))]
    end.define([*carried[1:count], *stacks])

    skip, (_, _, *carried, _) = _function("loop_skip", *shape)
    blanks = [filling((0, *(n or 0 for n in x._shape or ())), 0, x._type) for x in rows]
    copies = [
        state if isinstance(x._type, Items) else control.operate("_copy", [state])[0]
        for state, x in zip(carried[1:count], initial, strict=True)
    ]
    skip.define([*copies, *((Node(blank, ()), 0) for blank in blanks)])

    step, (turn, last, *carried, done) = _function("loop_step", *shape)
    outer = carried[count:]
    results = traced.copied([turn, *carried[:count]], dict(zip(traced.free, outer, strict=True)))
    (turn,) = control.operate("_plus_scalar", [turn], scalar=1)
    done = control.pack([*results[count:], done]) if rows else done
    passed = [turn, last, *results[:count], *outer, done]
    step.define(control.branch(goes_on(turn, last, results[0]), step, end, passed))

    first = constant(0, np.int64)
    truth = first < builder().solid(limit)
    if cond is not None:
        truth = truth & builder().solid(cond)
    nothing = builder().node(control.constant(())[0].operation, ()), 0
    inputs = [truth, first, limit, *states, *traced.free, nothing]
    types = [*types[1:], *map(_stacked, rows)]
    return _node(control.IF, inputs, types, then=step, otherwise=skip)


def _stacked(row: Tensor) -> tuple[Any, Any]:
    return None if row._shape is None else (None,) * (row.ndim + 1), row._type


def _moved(data: Tensor, source: int, target: int) -> Any:
    if source == target:
        return data
    order = list(range(data.ndim))
    order.insert(normal_axis(target, data.ndim), order.pop(source))
    return F.transpose(data, axes=tuple(order))


@rule("Scan", since=9)
def _(
    *inputs: Tensor,
    body: Any,
    num_scan_inputs: int,
    scan_input_axes: Ints = (),
    scan_input_directions: Ints = (),
    scan_output_axes: Ints = (),
    scan_output_directions: Ints = (),
) -> Any:
    count = len(inputs) - num_scan_inputs
    if not 0 <= count < len(inputs):
        raise ValueError(f"expected 1 to {len(inputs)} inputs to scan, got {num_scan_inputs}")
    inputs = tuple(map(builder().solid, inputs))
    states, data = inputs[:count], list(inputs[count:])
    for i, axis in enumerate(scan_input_axes):
        data[i] = _moved(data[i], axis, 0)
    for i in compress(range(len(data)), scan_input_directions):
        data[i] = F.reverse(data[i], axis=0)

    def step(*args: Tensor) -> list[Tensor]:
        """MXNet has the data before the states, and gives a row of a vector an axis."""
        rows = [_without_axes(x) if x._shape == () else x for x in args[: len(data)]]
        results = body.outputs(*args[len(data) :], *rows)
        return [*results[count:], *results[:count]]

    before = [(x._shape and (None,) * (x.ndim - 1), x._type) for x in data]
    traced = _Body(step, [*before, *map(_open, states)])
    stacked = len(traced.results) - count
    function, own = _function("scan", len(inputs) + len(traced.free), len(traced.results))
    outer = dict(zip(traced.free, own[len(inputs) :], strict=True))
    results = _node(
        FOREACH,
        [*data, *states, *traced.free],
        [*map(_stacked, traced.results[:stacked]), *map(_open, states)],
        fn=function.define(traced.copied(own[: len(inputs)], outer)),
        num_args=len(own) + 1,
        num_outputs=len(traced.results),
        num_out_data=stacked,
        in_data_locs=tuple(range(len(data))),
        in_state_locs=tuple(range(len(data), len(inputs))),
        remain_locs=tuple(range(len(inputs), len(own))),
    )
    outputs = results[:stacked]
    for i in compress(range(stacked), scan_output_directions):
        outputs[i] = F.reverse(outputs[i], axis=0)
    for i, axis in enumerate(scan_output_axes):
        outputs[i] = _moved(outputs[i], 0, axis)
    return [*results[stacked:], *outputs]


def _without_axes(row: Tensor) -> Any:
    return F._to_shape(row, shape=())
