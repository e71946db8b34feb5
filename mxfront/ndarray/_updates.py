"""The steps of AdamW and LAMB, as `mx.nd.contrib` offers them: on lists, and with plain numbers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from mxfront._core.errors import MXNetError
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._calls import F
from mxfront.ndarray._creation import full

Arrays: TypeAlias = Sequence[NDArray]
Numbers: TypeAlias = Sequence[float]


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
