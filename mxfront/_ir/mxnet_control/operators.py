"""The three operators, with MXNet's attributes.

`num_args` counts the subgraphs too, as it does in MXNet's files.
"""

from collections.abc import Callable
from typing import Any

from mxfront._ir.control import no_kernel
from mxfront._ir.functions import CALLERS, Callee
from mxfront._ir.mxnet_control.wiring import Subgraph, Wiring
from mxfront._ir.serialization import SUBGRAPHS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.registry import Array, Operator, Table, op
from mxfront._ops.signatures import wanted_by, with_signature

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
