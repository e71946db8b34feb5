"""One step of an optimizer. The inputs are the weights, their gradients, and then the states."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from mxfront.numpy._function import F
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast

_DOMAIN = "ai.onnx.preview.training"


def _updated(update: Callable[..., Any], inputs: Sequence[Tensor], kinds: int, decay: float) -> Any:
    """Call `update` with the rate, the count of steps, and each weight with what belongs to it."""
    (rate, count, *arrays), results = inputs, []
    number, rest = divmod(len(arrays), kinds)
    if rest or not number:
        raise ValueError(f"expected {kinds} inputs for each weight, got {len(arrays)}")
    for weight, grad, *states in (arrays[i::number] for i in range(number)):
        numbers = (cast(each, weight._type) for each in (rate, count))
        results.append(update(*numbers, weight, grad + weight * decay, *states))
    return [each for kind in zip(*results, strict=True) for each in kind]


@rule(f"{_DOMAIN}.Adagrad")
def _(*inputs: Tensor, decay_factor: float, epsilon: float, norm_coefficient: float) -> Any:
    def update(rate: Any, count: Any, weight: Any, grad: Any, squares: Any) -> Any:
        squares, rate = squares + grad * grad, rate / (1 + count * decay_factor)
        return weight - rate * grad / (F.sqrt(squares) + epsilon), squares

    return _updated(update, inputs, 3, norm_coefficient)


@rule(f"{_DOMAIN}.Adam")
def _(
    *inputs: Tensor,
    alpha: float,
    beta: float,
    epsilon: float,
    norm_coefficient: float,
    norm_coefficient_post: float,
) -> Any:
    def update(rate: Any, count: Any, weight: Any, grad: Any, mean: Any, squares: Any) -> Any:
        mean, squares = mean * alpha + grad * (1 - alpha), squares * beta + grad * grad * (1 - beta)
        rate = F._select(count > 0, rate * F.sqrt(1 - beta**count) / (1 - alpha**count), rate)
        moved = weight - rate * mean / (F.sqrt(squares) + epsilon)
        return moved * (1 - norm_coefficient_post), mean, squares

    return _updated(update, inputs, 4, norm_coefficient)


@rule(f"{_DOMAIN}.Momentum")
def _(
    *inputs: Tensor,
    alpha: float,
    beta: float,
    mode: Literal["standard", "nesterov"],
    norm_coefficient: float,
) -> Any:
    def update(rate: Any, count: Any, weight: Any, grad: Any, speed: Any) -> Any:
        speed = speed * alpha + F._select(count > 0, grad * beta, grad)
        return weight - rate * (speed if mode == "standard" else grad + speed * alpha), speed

    return _updated(update, inputs, 3, norm_coefficient)
