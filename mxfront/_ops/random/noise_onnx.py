"""Random numbers in ONNX, in float64. The engine that runs the model has its own stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mxfront._ops.axes_onnx import is_open
from mxfront._ops.exporting import Model, Size, Tensor, Unexportable
from mxfront._ops.registry import Function

_DOUBLE = 11  # ONNX's code.


def _noise(W: Model, operator: str, shape: Sequence[Size]) -> Tensor:
    if W.opset > 21:
        raise Unexportable("ONNX Runtime draws random numbers only up to opset 21")
    if shape and not any(map(is_open, shape)):
        return getattr(W, operator)(shape=shape, dtype=_DOUBLE)
    return getattr(W, f"{operator}Like")(W.full(shape, 0, np.float64))


def unit(W: Model, shape: Sequence[Size]) -> Tensor:
    """Draw from 0 up to 1."""
    return _noise(W, "RandomUniform", shape)


def exponential(W: Model, shape: Sequence[Size], *_: Any) -> Tensor:
    """Draw at the rate 1."""
    return -W.Log(1 - unit(W, shape))


def _logistic(W: Model, shape: Sequence[Size], *_: Any) -> Tensor:
    return W.Log(exponential(W, shape) / exponential(W, shape))


def _uniform(W: Model, shape: Sequence[Size], low: Tensor, high: Tensor) -> Tensor:
    return unit(W, shape) * (high - low) + low


_BY_NAME: dict[str, Function] = {
    "bernoulli": lambda W, shape, prob: unit(W, shape) < prob,
    "bernoulli_by_logit": lambda W, shape, logit: _logistic(W, shape) < logit,
    "exponential": lambda W, shape, lam: exponential(W, shape) / lam,
    "gumbel_noise": lambda W, shape, *_: -W.Log(exponential(W, shape)),
    "integers": lambda W, shape, low, high: W.Floor(_uniform(W, shape, low, high)),
    "logistic_noise": _logistic,
    "normal": lambda W, shape, loc, scale: _noise(W, "RandomNormal", shape) * scale + loc,
    "normal_noise": lambda W, shape, *_: _noise(W, "RandomNormal", shape),
    "power": lambda W, shape, a: unit(W, shape) ** (1 / a),
    "uniform": _uniform,
    **dict.fromkeys(("exponential_noise", "weibull_noise"), exponential),
}


def drawn(W: Model, name: str, shape: Sequence[Size], dtype: Any, *parameters: Any) -> Tensor:
    """Draw from a distribution, whose parameters are numbers or tensors."""
    if name not in _BY_NAME:
        raise Unexportable(f"ONNX cannot draw from the {name} distribution")
    samples = W.cast(_BY_NAME[name](W, shape, *[W.cast(x, np.float64) for x in parameters]), dtype)
    if name != "uniform":
        return samples
    low, high = (W.cast(x, dtype) for x in parameters)
    return W.Where(samples == high, low, samples)  # Rounding may reach the end that is left out.
