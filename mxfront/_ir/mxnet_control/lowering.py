"""Each node as a function: a branch, or a loop that ends by calling itself."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypeAlias

import numpy as np

from mxfront._ir import control
from mxfront._ir.control import apply, branch, constant, field, operate, pack
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry
from mxfront._ir.mxnet_control import rows as rows  # It has the primitives on chains.
from mxfront._ir.mxnet_control.operators import COND, FOREACH, WHILE_LOOP, WIRING
from mxfront._ir.mxnet_control.wiring import Subgraph, Wiring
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


def _count_stacked(loop: Wiring) -> int:
    return loop.num_outputs - len(loop.states)


def _blank_shapes(inputs: Shapes, outputs: Shapes, *, loop: Operation) -> Claims:
    return (), _wiring(loop).shapes(inputs, [None] * loop.num_outputs)[1]


def _blank_dtypes(inputs: DTypes, outputs: DTypes, *, loop: Operation) -> Claims:
    return (), _wiring(loop).dtypes(inputs, [None] * loop.num_outputs)[1]


@op(
    infer=_blank_shapes,
    dtype=_blank_dtypes,
    outputs=lambda *, loop: numbered_outputs(_count_stacked(_wiring(loop))),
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
        return whole.define(
            branch(_inlined(condition, inputs)[0], branches[0], branches[1], inputs)
        )

    def scan(self, body: Subgraph) -> Function:
        """Return the function of a `_foreach`. `left` is the chain of the rows yet to come."""
        count = len(self.wiring.stacked) - _count_stacked(self.wiring)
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
        results, count = _inlined(body, _replaced(inputs, current)), _count_stacked(self.wiring)
        states = dict(zip(self.wiring.states, results[count:], strict=True))
        return _replaced(inputs, states), pack([*results[:count], done]) if count else done

    def _end(self) -> Function:
        function, (*inputs, _, done) = self.function("end", "left", "done")
        length, count = self.wiring.steps or 0, _count_stacked(self.wiring)
        outputs = [apply("stack_chain", [done], i, length) for i in range(count)]
        return function.define([*outputs, *[inputs[place] for place in self.wiring.states]])

    def _skip(self) -> Function:
        function, (*inputs, _, _) = self.function("skip", "left", "done")
        wiring = self.wiring
        outputs = (
            operate(_blank_rows, inputs, loop=self.operation) if _count_stacked(wiring) else []
        )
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


control.LOWERED[COND] = partial(_lowered, _Lowering.choice)
control.LOWERED[FOREACH] = partial(_lowered, _Lowering.scan)
control.LOWERED[WHILE_LOOP] = partial(_lowered, _Lowering.repeat)
