"""The three operators: how MXNet's attributes wire their inputs and outputs to their subgraphs.

`num_args` counts the subgraphs too, as it does in MXNet's files.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from mxfront._ir.control import no_kernel
from mxfront._ir.functions import CALLERS, Callee, Function
from mxfront._ir.inference import infer_dtypes, infer_shapes
from mxfront._ir.serialization import SUBGRAPHS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shape,
    Shapes,
    is_complete,
    merge_dtypes,
    merge_shapes,
)
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.registry import Array, Operator, Table, op
from mxfront._ops.signatures import wanted_by, with_signature

Infer: TypeAlias = Callable[..., list[Any]]


class Subgraph(NamedTuple):
    """A body, with the place of each parameter and result. A condition's result has none."""

    function: Function
    parameters: Sequence[int]
    results: Sequence[int]


class Wiring(NamedTuple):
    """A node's subgraphs. Places count its inputs and then its outputs."""

    num_inputs: int
    num_outputs: int
    subgraphs: Sequence[Subgraph]
    states: Sequence[int] = ()  # The inputs that each step replaces. They end as the last outputs.
    stacked: Sequence[int] = ()  # The places that have a row for each step.
    steps: int | None = None

    @property
    def num_stacked(self) -> int:
        """How many of the outputs have a row for each step."""
        return self.num_outputs - len(self.states)

    def checked(self) -> "Wiring":
        """Return the wiring, unless its attributes contradict its subgraphs."""
        for function, parameters, results in self.subgraphs:
            if len(parameters) != len(function.parameters):
                raise ValueError(
                    f"expected {len(function.parameters)} inputs for the subgraph {function}, "
                    f"got {len(parameters)}"
                )
            if function.num_results != (len(results) or 1):
                raise ValueError(
                    f"expected {len(results) or 1} outputs from the subgraph {function}, "
                    f"got {function.num_results}"
                )
        read = {place for subgraph in self.subgraphs for place in subgraph.parameters}
        if len(read) != self.num_inputs or read != set(range(len(read))):
            raise ValueError(f"expected its subgraphs to read each of its {self.num_inputs} inputs")
        if len(set(self.states)) < len(self.states):
            raise ValueError(f"expected a different input for each state, got {self.states}")
        return self

    def step_shapes(self, whole: Shapes) -> tuple[list[Any], int | None]:
        """Return the shape at each place in one step, and the number of steps."""
        rows, steps = list(whole), self.steps
        for place in self.stacked:
            if (shape := whole[place]) is not None:
                steps = _steps(shape, steps)
                # As in `vector[i]`, a row of a vector keeps an axis.
                rows[place] = shape[1:] or ((1,) if place < self.num_inputs else ())
        self._settle(rows, _deduce_shapes, merge_shapes)
        return rows, steps

    def shapes(self, inputs: Shapes, outputs: Shapes) -> Claims:
        """The shape rule."""
        whole = [*inputs, *outputs]
        rows, steps = self.step_shapes(whole)
        for place in self.stacked:
            row = rows[place]
            if place < self.num_inputs and row in ((1,), (None,)):  # A vector's, or a column's.
                shape = whole[place]
                rows[place] = shape and (steps, *row)[: len(shape)]
            elif row is not None:
                rows[place] = (steps, *row)
        return rows[: self.num_inputs], rows[self.num_inputs :]

    def dtypes(self, inputs: DTypes, outputs: DTypes) -> Claims:
        """The dtype rule."""
        values = [*inputs, *outputs]
        self._settle(values, partial(_deduce, infer_dtypes), merge_dtypes)
        return values[: self.num_inputs], values[self.num_inputs :]

    def _settle(
        self,
        values: list[Any],
        deduce: Callable[[Function, list[Any], list[Any]], list[Any]],
        merge: Callable[[Any, Any], Any],
    ) -> None:
        """Refine one step's `values` until no subgraph can add to them."""
        seen: dict[int, list[Any]] = {}
        before = None
        while values != before:
            before = list(values)
            for final, first in enumerate(self.states, len(values) - len(self.states)):
                try:
                    values[first] = values[final] = merge(values[first], values[final])
                except ValueError as error:
                    raise ValueError(f"a step changes a state: {error}") from None
            for index, (function, parameters, results) in enumerate(self.subgraphs):
                places = [*parameters, *results]
                known = [values[place] for place in places]
                if known != seen.get(index):
                    found = deduce(function, known[: len(parameters)], known[len(parameters) :])
                    seen[index] = found[: len(places)]
                    for place, value in zip(places, found, strict=False):
                        values[place] = merge(values[place], value)


def _steps(shape: Shape, steps: int | None) -> int | None:
    if not shape:
        raise ValueError("expected an axis to loop over, got the shape ()")
    if None not in (steps, shape[0]) and steps != shape[0]:
        raise ValueError(f"expected a row for each of {steps} steps, got the shape {shape}")
    return shape[0] if steps is None else steps


def _deduce(
    infer: Infer, function: Function, parameters: list[Any], results: list[Any]
) -> list[Any]:
    """Return what follows for a body's parameters and then its results, from what is known."""
    graph, pairs = function.graph, zip(function.parameters, parameters, strict=True)
    values = infer(graph, {n: value for n, value in pairs if n in graph.slot_of}, heads=results)
    slots = [*map(graph.slot_of.get, function.parameters), *graph.numbering.heads]
    return [None if slot is None else values[slot] for slot in slots]


def _deduce_shapes(function: Function, parameters: list[Any], results: list[Any]) -> list[Any]:
    found = _deduce(infer_shapes, function, parameters, results)
    if not results and is_complete(truth := found[-1]) and math.prod(truth) != 1:
        raise ValueError(f"expected one element for the condition, got the shape {truth}")
    return found


WIRING: Table[Callable[..., Wiring]] = Table()


def _outputs(num_inputs: int, num_outputs: int, num_out_data: int = 0, states: int = -1) -> range:
    if num_out_data < 0 or (states >= 0 and num_outputs != num_out_data + states):
        raise ValueError(
            f"expected num_outputs to be num_out_data, {num_out_data}, plus the number of states, "
            f"{states}, got {num_outputs}"
        )
    return range(num_inputs, num_inputs + len(numbered_outputs(num_outputs)))


def _declare(wire: Callable[..., Wiring]) -> Operator:
    """Make an operator of a function that takes its attributes, and gives its wiring."""
    types = {name: kind for name, kind in wire.__annotations__.items() if name != "return"}

    def wiring(**attrs: Any) -> Wiring:
        return wire(**wanted_by(wire, attrs))

    @op(
        name=wire.__name__,
        doc=str(wire.__doc__),
        inputs=lambda **attrs: [f"arg{i}" for i in range(wiring(**attrs).checked().num_inputs)],
        outputs=lambda *, num_outputs: (
            ["output"] if num_outputs == 1 else numbered_outputs(num_outputs)
        ),
        infer=lambda inputs, outputs, **attrs: wiring(**attrs).shapes(inputs, outputs),
        dtype=lambda inputs, outputs, **attrs: wiring(**attrs).dtypes(inputs, outputs),
    )
    @with_signature((), types, {}, variadic="args")
    def operator(*args: Array, **attrs: Any) -> Any:
        no_kernel()

    WIRING[operator] = wiring
    SUBGRAPHS[operator] = tuple(name for name, kind in types.items() if kind is Callee)
    CALLERS.add(operator)
    return operator


@_declare
def _foreach(
    *,
    fn: Callee,
    num_args: int,
    num_outputs: int,
    num_out_data: int,
    in_state_locs: Ints,
    in_data_locs: Ints,
    remain_locs: Ints,
) -> Wiring:
    """Run a subgraph on each row of some inputs. `contrib.foreach` makes this node."""
    # The inputs are the data, the states and the rest, and each "loc" is a parameter's position.
    locs = (*in_data_locs, *in_state_locs, *remain_locs)
    if sorted(locs) != list(range(len(locs))) or not in_data_locs:
        raise ValueError(f"expected data, and one input for each parameter, got them for {locs}")
    count, data = num_args - 1, len(in_data_locs)
    outputs = _outputs(count, num_outputs, num_out_data, len(in_state_locs))
    body = Subgraph(fn, sorted(range(len(locs)), key=locs.__getitem__), outputs)
    states = range(data, data + len(in_state_locs))
    return Wiring(count, num_outputs, [body], states, [*range(data), *outputs[:num_out_data]])


@_declare
def _while_loop(
    *,
    cond: Callee,
    func: Callee,
    num_args: int,
    num_outputs: int,
    num_out_data: int,
    max_iterations: int,
    cond_input_locs: Ints,
    func_input_locs: Ints,
    func_var_locs: Ints,
) -> Wiring:
    """Run a subgraph for as long as another is true. `contrib.while_loop` makes this node."""
    if max_iterations < 1:
        raise ValueError(f"expected at least 1 for max_iterations, got {max_iterations}")
    if not all(0 <= loc < len(func_input_locs) for loc in func_var_locs):
        raise ValueError(f"expected positions in func_input_locs, got {func_var_locs}")
    count = num_args - 2
    outputs = _outputs(count, num_outputs, num_out_data, len(func_var_locs))
    subgraphs = [Subgraph(cond, cond_input_locs, ()), Subgraph(func, func_input_locs, outputs)]
    states = [func_input_locs[loc] for loc in func_var_locs]
    return Wiring(count, num_outputs, subgraphs, states, outputs[:num_out_data], max_iterations)


@_declare
def _cond(
    *,
    cond: Callee,
    then_branch: Callee,
    else_branch: Callee,
    num_args: int,
    num_outputs: int,
    cond_input_locs: Ints,
    then_input_locs: Ints,
    else_input_locs: Ints,
) -> Wiring:
    """Run one of two subgraphs, as a third is true or false. `contrib.cond` makes this node."""
    count = num_args - 3
    outputs = _outputs(count, num_outputs)
    subgraphs = [
        Subgraph(cond, cond_input_locs, ()),
        Subgraph(then_branch, then_input_locs, outputs),
        Subgraph(else_branch, else_input_locs, outputs),
    ]
    return Wiring(count, num_outputs, subgraphs)


FOREACH, WHILE_LOOP, COND = _foreach, _while_loop, _cond
