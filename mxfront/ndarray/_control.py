"""`foreach`, `while_loop` and `cond` on arrays: plain Python, which the tape records."""

from collections.abc import Callable, Sequence
from typing import Any

from mxfront._ir.mxnet_control.rows import rows_of, stacked
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._nests import Nest, data_and_states, variables_and_limit, while_step


def foreach(body: Callable[[Any, Any], Any], data: Any, init_states: Any) -> tuple[Any, Any]:
    """Run `outputs, states = body(row, states)` for each row of `data`.

    Returns the outputs, stacked along a new first axis, and the last states. Each of these, and
    `data`, is an array or nested lists of arrays. Without any row, the outputs are `[]`.
    """
    nest, _ = data_and_states(data, init_states, NDArray)
    count = len(nest.leaves[0])
    if min(map(len, nest.leaves)) < count:
        shapes = ", ".join(str(part.shape) for part in nest.leaves)
        raise IndexError(f"foreach: expected {count} rows in all the data, got the shapes {shapes}")
    steps, states = [], init_states
    for row in zip(*map(rows_of, nest.leaves), strict=False):
        outputs, states = body(nest.like(row), states)
        steps.append(Nest(outputs, NDArray, "the outputs of body"))
    return _gathered(steps, 0), states


def while_loop(
    cond: Callable[..., Any],
    func: Callable[..., Any],
    loop_vars: Any,
    max_iterations: int | None = None,
) -> tuple[Any, Any]:
    """Run `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)` is true.

    Returns the outputs, stacked along a new first axis, and the last `loop_vars`. Each is an array
    or nested lists of arrays. `max_iterations` is required: it limits the steps, and is the length
    of that axis, whose rows past the last step are zeros. Without any step, the outputs are `[]`.
    """
    variables, limit = variables_and_limit(loop_vars, max_iterations, NDArray)
    steps: list[Nest[NDArray]] = []
    leaves = variables.leaves
    while len(steps) < limit and cond(*variables.as_arguments(leaves)):
        outputs, leaves = while_step(func(*variables.as_arguments(leaves)), variables, NDArray)
        steps.append(outputs)
    return _gathered(steps, limit), variables.like(leaves) if steps else loop_vars


def cond(pred: Any, then_func: Callable[[], Any], else_func: Callable[[], Any]) -> Any:
    """Return `then_func()` if the one element of `pred` is not zero, and else `else_func()`."""
    return then_func() if pred else else_func()


def _gathered(steps: Sequence[Nest[NDArray]], length: int) -> Any:
    if not steps:
        return []
    if len(counts := {len(step.leaves) for step in steps}) > 1:
        raise ValueError(f"expected as many outputs from each step, got {sorted(counts)}")
    columns = zip(*[step.leaves for step in steps], strict=True)
    return steps[-1].like([stacked(rows, length) for rows in columns])
