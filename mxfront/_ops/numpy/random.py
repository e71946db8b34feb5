"""The samplers of `np.random`. Their parameters are inputs, and get a gradient of zero."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from mxfront._ops.attribute_types import AnyDType, Ints
from mxfront._ops.composites import primitive
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Shape, broadcast, dtype_attribute, fixed_dtype, from_complete
from mxfront._ops.plan import KernelError
from mxfront._ops.random import noise, noise_onnx
from mxfront._ops.random.distributions import draw_uniform
from mxfront._ops.random_state import generator
from mxfront._ops.reductions_onnx import ranked
from mxfront._ops.registry import Array, Function, Traits
from mxfront._ops.searching_onnx import searched


class _Distribution(NamedTuple):
    draw: Function  # It takes the shape, the dtype and the parameters.
    parameters: Mapping[str, str]  # How each must compare with zero, if it must.

    def samples(self, shape: Ints, dtype: AnyDType, *parameters: Array) -> Array:
        """Check the parameters' values, and draw."""
        for (name, sign), values in zip(self.parameters.items(), parameters, strict=True):
            if sign and values.size:
                least = np.fmin.reduce(values, None) if values.ndim else values.item()
                if least < 0 or (least == 0 and sign == ">"):
                    raise KernelError(f"expected {name} {sign} 0, got {least}")
        return np.asarray(_drawn(self.draw, shape, dtype, *parameters), dtype, order="C")


def _uniform(shape: Ints, dtype: AnyDType, *ends: Array) -> Array:
    precision = np.float64 if dtype is np.float64 else np.float32
    return draw_uniform(shape, dtype, *(np.asarray(end, precision) for end in ends))


def _bernoulli(shape: Ints, dtype: AnyDType, prob: Array) -> Any:
    if not np.all((prob >= 0) & (prob <= 1)):
        raise ValueError("expected prob to lie in [0, 1]")
    return generator().random(shape) < prob


def _exponential(shape: Ints, *_: object) -> Array:
    # In float32, one draw in some millions would be zero, where a power has no gradient.
    return generator().standard_exponential(shape)


_PLACED = {"loc": "", "scale": ">="}
DISTRIBUTIONS = {
    "uniform": _Distribution(_uniform, {"low": "", "high": ""}),
    "integers": _Distribution(
        lambda shape, dtype, low, high: generator().integers(low, high, shape, dtype),
        {"low": "", "high": ""},
    ),
    "power": _Distribution(lambda shape, _, a: generator().power(a, shape), {"a": ">"}),
    "gamma": _Distribution(
        lambda shape, _, k, scale: generator().gamma(k, scale, shape), {"shape": ">", "scale": ">"}
    ),
    "beta": _Distribution(
        lambda shape, _, a, b: generator().beta(a, b, shape), {"a": ">", "b": ">"}
    ),
    "bernoulli": _Distribution(_bernoulli, {"prob": ""}),
    "bernoulli_by_logit": _Distribution(
        lambda shape, _, logit: generator().logistic(size=shape) < logit, {"logit": ""}
    ),
    # These only check their parameters. A formula applies them to the noise, with gradients.
    "normal_noise": _Distribution(lambda shape, dtype, *_: noise.normal(shape, dtype), _PLACED),
    "logistic_noise": _Distribution(lambda shape, *_: generator().logistic(size=shape), _PLACED),
    "gumbel_noise": _Distribution(lambda shape, *_: generator().gumbel(size=shape), _PLACED),
    "exponential_noise": _Distribution(_exponential, {"scale": ">="}),
    "weibull_noise": _Distribution(_exponential, {"a": ">"}),
}
Distribution: TypeAlias = Annotated[
    _Distribution, DISTRIBUTIONS.__getitem__, f"one of {', '.join(DISTRIBUTIONS)}"
]

_SAMPLER = Traits(random=True, differentiable=False, axisless=True)


def _drawn(draw: Function, *args: Any) -> Any:
    """Call a sampler, whose complaint stays a ValueError when a graph runs it."""
    try:
        return draw(*args)
    except ValueError as error:
        raise KernelError(*error.args) from None


def _drawn_shape(*parameters: Shape, distribution: _Distribution, shape: Ints) -> Shape:
    if len(parameters) != len(distribution.parameters) or broadcast(shape, *parameters) != shape:
        names = " and ".join(distribution.parameters)
        raise ValueError(f"expected {names} that broadcast to {shape}, got shapes {parameters}")
    return shape


@primitive(infer=from_complete(_drawn_shape), dtype=dtype_attribute, **_SAMPLER)  # type: ignore[misc]
def _draw(*parameters: Array, distribution: Distribution, shape: Ints, dtype: AnyDType) -> Any:
    """Draw from a distribution, whose parameters broadcast to `shape`."""
    return distribution.samples(shape, dtype, *parameters)


def _chosen_shape(count: Shape, *weights: Shape, shape: Ints) -> Shape:
    if count or list(map(len, weights)) not in ([], [1]):
        raise ValueError(f"expected a number and a vector of weights, got {count} and {weights}")
    return shape


@primitive(infer=from_complete(_chosen_shape), dtype=fixed_dtype(np.int64), **_SAMPLER)  # type: ignore[misc]
def _choose(count: Array, *weights: Array, shape: Ints, replace: bool) -> Any:
    """Draw integers below `count`, in proportion to one vector of weights if there is one."""
    chances = None
    if weights:
        chances = weights[0].astype(np.float64)
        if not 0 < (total := chances.sum()) < np.inf:
            raise KernelError(f"expected weights with a positive sum, got {total}")
        chances /= total
    return _drawn(generator().choice, count.item(), shape, replace, chances)


@ONNX.rule(_draw)
def _(W: Model, *parameters: Tensor, distribution: Any, shape: Ints, dtype: AnyDType) -> Tensor:
    name = next(name for name, each in DISTRIBUTIONS.items() if each is distribution)
    return noise_onnx.drawn(W, name, shape, dtype, *parameters)


@ONNX.rule(_choose)
def _(W: Model, count: Tensor, *weights: Tensor, shape: Ints, replace: bool) -> Tensor:
    if replace and not weights:
        return noise_onnx.drawn(W, "integers", shape, np.int64, 0, count)
    chances = (
        W.cast(weights[0], np.float64)
        if weights
        else W.full([W.cast(count, np.int64)], 1, np.float64)
    )
    if replace:
        totals = W.CumSum(chances, 0)
        return searched(W, totals, noise_onnx.unit(W, shape) * W.Gather(totals, -1), side="right")
    times = noise_onnx.exponential(W, chances.shape) / chances  # Those that come first are drawn.
    return W.reshape(ranked(W, times, 0, math.prod(shape), True)[1], shape)
