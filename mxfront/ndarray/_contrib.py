"""The functions of `mx.nd.contrib` that are more than one operator.

Control flow is plain Python, which the tape records. The steps of AdamW and LAMB take lists and
plain numbers.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._ir.mxnet_control.rows import rows_of, stacked
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._calls import F
from mxfront.ndarray._nests import Nest, data_and_states, variables_and_limit, while_step
from mxfront.ndarray.ndarray import full

Arrays: TypeAlias = Sequence[NDArray]
Numbers: TypeAlias = Sequence[float]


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


def cond(pred: NDArray, then_func: Callable[[], Any], else_func: Callable[[], Any]) -> Any:
    """Return `then_func()` if the one element of `pred` is not zero, and else `else_func()`."""
    return then_func() if pred else else_func()


def _gathered(steps: Sequence[Nest[NDArray]], length: int) -> Any:
    if not steps:
        return []
    if len(counts := {len(step.leaves) for step in steps}) > 1:
        raise ValueError(f"expected as many outputs from each step, got {sorted(counts)}")
    columns = zip(*[step.leaves for step in steps], strict=True)
    return steps[-1].like([stacked(rows, length) for rows in columns])


def isnan(data: NDArray) -> Any:
    """Return 1 where an element is NaN, and 0 elsewhere."""
    return F._not_equal(data, data)


def _holds_floats(function: str, data: object) -> bool:
    if not isinstance(data, NDArray):
        raise TypeError(f"{function}: expected NDArray for data, got {type(data).__name__}")
    return data._view.dtype.kind == "f"


def isinf(data: NDArray) -> Any:
    """Return 1 where an element is infinite, and 0 elsewhere."""
    return abs(data) == np.inf if _holds_floats("isinf", data) else F.zeros_like(data)


def isfinite(data: NDArray) -> Any:
    """Return 1 where an element is neither infinite nor NaN, and 0 elsewhere."""
    return abs(data) < np.inf if _holds_floats("isfinite", data) else F.ones_like(data)


def _as_array(rescale_grad: NDArray | float, weight: NDArray) -> NDArray:
    return (
        rescale_grad if isinstance(rescale_grad, NDArray) else full(1, rescale_grad, weight.context)
    )


def _grouped(*columns: Arrays) -> list[NDArray]:
    lengths = [len(column) for column in columns]
    if len(set(lengths)) > 1 or not lengths[0]:
        raise MXNetError(f"expected lists with an array for each weight, got lengths {lengths}")
    return [array for group in zip(*columns, strict=True) for array in group]


def adamw_update(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    rescale_grad: NDArray | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: NDArray | None = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """Take Adam's step with decoupled weight decay, both scaled by `eta`.

    `mean` and `var` are updated in place. If `rescale_grad` is 0 or not finite, nothing changes.
    """
    inputs = weight, grad, mean, var, _as_array(rescale_grad, weight)
    return F._adamw_update(
        *inputs, lr, beta1, beta2, epsilon, wd, eta, clip_gradient, out, name, **kwargs
    )


def mp_adamw_update(
    weight: NDArray,
    grad: NDArray,
    mean: NDArray,
    var: NDArray,
    weight32: NDArray,
    rescale_grad: NDArray | float,
    lr: float,
    eta: float,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    wd: float = 0,
    clip_gradient: float = -1,
    out: NDArray | None = None,
    name: str | None = None,
    **kwargs: Any,
) -> Any:
    """Take the step of `adamw_update` on `weight32`, the float32 copy of the weight."""
    inputs = weight, grad, mean, var, weight32, _as_array(rescale_grad, weight)
    return F._mp_adamw_update(
        *inputs, lr, beta1, beta2, epsilon, wd, eta, clip_gradient, out, name, **kwargs
    )


def multi_adamw_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    rescale_grad: NDArray | float,
    lrs: Numbers,
    wds: Numbers,
    etas: Numbers,
    out: Arrays | None = None,
    name: str | None = None,
    size: int = 0,
    **kwargs: Any,
) -> Any:
    """Apply `adamw_update` to each of `weights`, of which there are `size`."""
    inputs = *_grouped(weights, grads, mean, var), _as_array(rescale_grad, weights[0])
    kwargs.update(lrs=lrs, wds=wds, etas=etas, num_weights=size or len(weights))
    return F._multi_adamw_update(*inputs, out=out, name=name, **kwargs)


def multi_mp_adamw_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    weights32: Arrays,
    rescale_grad: NDArray | float,
    lrs: Numbers,
    wds: Numbers,
    etas: Numbers,
    out: Arrays | None = None,
    name: str | None = None,
    size: int = 0,
    **kwargs: Any,
) -> Any:
    """Apply `mp_adamw_update` to each of `weights`, of which there are `size`."""
    inputs = *_grouped(weights, grads, mean, var, weights32), _as_array(rescale_grad, weights[0])
    kwargs.update(lrs=lrs, wds=wds, etas=etas, num_weights=size or len(weights))
    return F._multi_mp_adamw_update(*inputs, out=out, name=name, **kwargs)


def multi_lamb_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    step_count: Sequence[int],
    lrs: Numbers,
    wds: Numbers,
    out: Arrays | None = None,
    num_tensors: int = 0,
    **kwargs: Any,
) -> Any:
    """Apply both phases of LAMB to each of `weights`, of which there are `num_tensors`."""
    kwargs.update(step_count=step_count, learning_rates=lrs, wds=wds, out=out)
    inputs = _grouped(weights, grads, mean, var)
    return F._multi_lamb_update(*inputs, num_tensors=num_tensors or len(weights), **kwargs)


def multi_mp_lamb_update(
    weights: Arrays,
    grads: Arrays,
    mean: Arrays,
    var: Arrays,
    weights32: Arrays,
    step_count: Sequence[int],
    lrs: Numbers,
    wds: Numbers,
    out: Arrays | None = None,
    num_tensors: int = 0,
    **kwargs: Any,
) -> Any:
    """Take the steps of `multi_lamb_update` on `weights32`, the float32 copies of the weights."""
    kwargs.update(step_count=step_count, learning_rates=lrs, wds=wds, out=out)
    inputs = _grouped(weights, grads, mean, var, weights32)
    return F._multi_mp_lamb_update(*inputs, num_tensors=num_tensors or len(weights), **kwargs)
