"""Each node as a function: a branch, or a loop that ends by calling itself.

The passes also get the types within its subgraphs, and files a form of it that MXNet can load.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Annotated, Any, TypeAlias

import numpy as np

from mxfront._ir import control
from mxfront._ir.control import apply, branch, constant, field, operate, pack
from mxfront._ir.functions import Function, callees, with_callees
from mxfront._ir.graph import Entry, Node
from mxfront._ir.mxnet_control import rows as rows  # It has the primitives on chains.
from mxfront._ir.mxnet_control.operators import COND, FOREACH, WHILE_LOOP, WIRING, Subgraph, Wiring
from mxfront._ir.serialization import FOR_MXNET
from mxfront._ops.inference import Claims, DTypes, Shapes
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Array, op


def _parse_loop(value: Any) -> Operation:
    if not isinstance(value, Operation):
        raise TypeError
    return value


Loop: TypeAlias = Annotated[Operation, _parse_loop, "a loop"]


def _wiring(operation: Operation) -> Wiring:
    return WIRING[operation.op](**operation.attrs)


def _blank_shapes(inputs: Shapes, outputs: Shapes, *, loop: Operation) -> Claims:
    return (), _wiring(loop).shapes(inputs, [None] * loop.num_outputs)[1]


def _blank_dtypes(inputs: DTypes, outputs: DTypes, *, loop: Operation) -> Claims:
    return (), _wiring(loop).dtypes(inputs, [None] * loop.num_outputs)[1]


@op(
    infer=_blank_shapes,
    dtype=_blank_dtypes,
    outputs=lambda *, loop: numbered_outputs(_wiring(loop).num_stacked),
    differentiable=False,
)
def _blank_rows(*args: Array, loop: Loop, result_types: Any) -> Any:
    """Give the stacked outputs of a loop that takes no step: zeros, of the inferred shapes."""
    if any(shape is None for shape, _ in result_types):
        raise ValueError("the loop took no step, and only a step could tell its outputs' shapes")
    blanks = [np.zeros(shape, dtype) for shape, dtype in result_types]
    return blanks if len(blanks) > 1 else blanks[0]


class _Lowering:
    """Builds the functions of one node."""

    def __init__(self, operation: Operation) -> None:
        self.name = operation.op.name.lstrip("_")
        self.operation, self.wiring = operation, _wiring(operation)

    def function(self, role: str, *extra: str) -> tuple[Function, list[Entry]]:
        """Return an empty function and its parameters: the node's inputs, and then `extra`."""
        inputs = [f"arg{i}" for i in range(self.wiring.num_inputs)]
        parameters = control.parameters(*inputs, *extra)
        name = f"{self.name}_{role}" if role else self.name
        function = Function(name, parameters, self.wiring.num_outputs, part=True)
        return function, [(node, 0) for node in parameters]

    def choice(self, condition: Subgraph, then: Subgraph, otherwise: Subgraph) -> Function:
        """Return the function of a `_cond`."""
        branches = []
        for role, subgraph in (("then", then), ("else", otherwise)):
            function, inputs = self.function(role)
            branches.append(function.define(_inlined(subgraph, inputs)))
        whole, inputs = self.function("")
        (test,) = _inlined(condition, inputs)
        return whole.define(branch(test, branches[0], branches[1], inputs))

    def scan(self, body: Subgraph) -> Function:
        """Return the function of a `_foreach`. `left` is the chain of the rows yet to come."""
        count = len(self.wiring.stacked) - self.wiring.num_stacked
        step, (*inputs, left, done) = self.function("step", "left", "done")
        current = {place: field(left, place) for place in range(count)}
        inputs, done = self._advanced(body, inputs, current, done)
        left = field(left, count)
        step.define(branch(left, step, self._end(), [*inputs, left, done]))

        whole, inputs = self.function("")
        left = apply("chain_rows", inputs[:count])
        return whole.define(branch(left, step, self._skip(), [*inputs, left, constant(())]))

    def repeat(self, condition: Subgraph, body: Subgraph) -> Function:
        """Return the function of a `_while_loop`. `left` counts the steps that it may yet take."""
        end = self._end()
        step, (*inputs, left, done) = self.function("step", "left", "done")
        test, carried = self.function("test", "left", "done")
        test.define(branch(_inlined(condition, carried)[0], step, end, carried))
        inputs, done = self._advanced(body, inputs, {}, done)
        (left,) = operate("_minus_scalar", [left], scalar=1)
        step.define(branch(left, test, end, [*inputs, left, done]))

        whole, inputs = self.function("")
        carried = [*inputs, constant(self.wiring.steps), constant(())]
        return whole.define(branch(_inlined(condition, inputs)[0], step, self._skip(), carried))

    def _advanced(
        self, body: Subgraph, inputs: list[Entry], current: Mapping[int, Entry], done: Entry
    ) -> tuple[list[Entry], Entry]:
        """Return the inputs with the states after a step, and `done` with the step's outputs."""
        results, count = _inlined(body, _replaced(inputs, current)), self.wiring.num_stacked
        states = dict(zip(self.wiring.states, results[count:], strict=True))
        return _replaced(inputs, states), pack([*results[:count], done]) if count else done

    def _end(self) -> Function:
        function, (*inputs, _, done) = self.function("end", "left", "done")
        length, count = self.wiring.steps or 0, self.wiring.num_stacked
        outputs = [apply("stack_chain", [done], i, length) for i in range(count)]
        return function.define([*outputs, *[inputs[place] for place in self.wiring.states]])

    def _skip(self) -> Function:
        function, (*inputs, _, _) = self.function("skip", "left", "done")
        wiring = self.wiring
        outputs = operate(_blank_rows, inputs, loop=self.operation) if wiring.num_stacked else []
        states = [operate("_copy", [inputs[place]])[0] for place in wiring.states]
        return function.define([*outputs, *states])


def _replaced(entries: Sequence[Entry], changes: Mapping[int, Entry]) -> list[Entry]:
    return [changes.get(place, entry) for place, entry in enumerate(entries)]


def _inlined(subgraph: Subgraph, inputs: Sequence[Entry]) -> tuple[Entry, ...]:
    function, places, _ = subgraph
    args = [inputs[place] for place in places]
    return function.graph.copied(dict(zip(function.parameters, args, strict=True)))


def _lowered(build: Callable[..., Function], operation: Operation) -> Function:
    lowering = _Lowering(operation)
    subgraphs = lowering.wiring.subgraphs
    # Kept with a subgraph, so that it is freed with the graph.
    cache: dict[Operation, Function] = subgraphs[-1].function.derived.setdefault("lowered", {})
    if operation not in cache:
        cache[operation] = build(lowering, *subgraphs)
    return cache[operation]


def _ends(operation: Operation, shapes: Shapes, dtypes: DTypes) -> dict[Function, control.Ends]:
    wiring = _wiring(operation)
    facts = wiring.step_shapes(shapes)[0], list(chain(*wiring.dtypes(dtypes, ())))
    return {
        function: control.Ends(*[tuple(known[i] for i in end) for end in ends for known in facts])
        for function, *ends in wiring.subgraphs
    }


def _storable(node: Node) -> Node:
    """A stored subgraph takes its variables in the order of first use, which a pass may change."""
    wrappers = {}
    for function in callees(node.operation).values():
        if list(function.parameters) != function.graph.inputs:
            own = control.parameters(*[parameter.name for parameter in function.parameters])
            results = control.call(function, [(parameter, 0) for parameter in own])
            wrappers[function] = function.like(own).define(results)
    if not wrappers:
        return node
    return Node(with_callees(node.operation, wrappers), node.inputs, node.name, node.annotations)


control.LOWERED[COND] = partial(_lowered, _Lowering.choice)
control.LOWERED[FOREACH] = partial(_lowered, _Lowering.scan)
control.LOWERED[WHILE_LOOP] = partial(_lowered, _Lowering.repeat)
control.SUBGRAPH_ENDS.update(dict.fromkeys(WIRING, _ends))
FOR_MXNET.update(dict.fromkeys(WIRING, _storable))
# In a loop's gradient. The loop takes no step there, so its own first outputs are the same.
FOR_MXNET[_blank_rows] = lambda node: _storable(Node(node.operation.attrs["loop"], node.inputs))
