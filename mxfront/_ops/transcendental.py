"""Trigonometric, hyperbolic, logarithmic and special functions, and roots, element by element."""

import math
from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.elementwise import ANY_SMALL, gradient_in_one_pass, in_floats, unary
from mxfront._ops.formulas import FORMULA, NUMPY, special_function
from mxfront._ops.inference import same_shape
from mxfront._ops.registry import Array, Function, op
from mxfront._ops.rules import (
    BATCHED,
    stacked,
)

_ERF_SLOPE = 2 / math.sqrt(math.pi)  # At 0.
_TINY = 64  # The C library's transcendental functions take one element at a time.
_DEGREE = math.pi / 180
_HIGHEST_POLYGAMMA = 170  # Its factorial is the last that a float64 holds.


def _smooth(
    name: str, noun: str, gradient: Function, function: Function | None = None, **options: Any
) -> None:
    unary(name, in_floats(function or getattr(np, name)), f"Return {noun}.", gradient, **options)


def _special(name: str, noun: str, gradient: Function) -> None:
    _smooth(name, noun, gradient, partial(special_function, name), method=False)


_smooth("sin", "the sine", lambda F, grad, data: grad * F.cos(data))
_smooth("cos", "the cosine", lambda F, grad, data: -grad * F.sin(data))
_smooth("tan", "the tangent", lambda F, grad, out: grad * (1 + out * out))
_smooth("arcsin", "the inverse sine", lambda F, grad, data: grad * F.rsqrt(1 - data * data))
_smooth("arccos", "the inverse cosine", lambda F, grad, data: -grad * F.rsqrt(1 - data * data))
_smooth("arctan", "the inverse tangent", lambda F, grad, data: grad / (1 + data * data))
_smooth(
    "degrees",
    "radians as degrees",
    lambda F, grad: grad / _DEGREE,
    formula=lambda F, x: x * (1 / _DEGREE),
)
_smooth(
    "radians",
    "degrees as radians",
    lambda F, grad: grad * _DEGREE,
    formula=lambda F, x: x * _DEGREE,
)

_smooth("sinh", "the hyperbolic sine", lambda F, grad, data: grad * F.cosh(data))
_smooth("cosh", "the hyperbolic cosine", lambda F, grad, data: grad * F.sinh(data))
_smooth("arcsinh", "the inverse of sinh", lambda F, grad, data: grad * F.rsqrt(data * data + 1))
_smooth(
    "arccosh",
    "the inverse of cosh",
    lambda F, grad, data: grad * F.rsqrt(data - 1) * F.rsqrt(data + 1),
)
_smooth("arctanh", "the inverse of tanh", lambda F, grad, data: grad / (1 - data * data))

_tanh_rule = gradient_in_one_pass("tanh", lambda F, y: 1 - y * y, lambda F, y: y * -2)
_sigmoid_rule = gradient_in_one_pass("sigmoid", lambda F, y: y * (1 - y), lambda F, y: 1 - y * 2)
_smooth("tanh", "the hyperbolic tangent", _tanh_rule, loop=_TINY)
_smooth("sigmoid", "1 / (1 + exp(-x))", _sigmoid_rule, NUMPY.sigmoid, loop=_TINY)

_smooth("exp", "e to the power x", lambda F, grad, out: grad * out, loop=_TINY)
_smooth("log", "the natural logarithm", lambda F, grad, data: grad / data, loop=_TINY)
_smooth("expm1", "exp(x) - 1, precise near 0", lambda F, grad, data: grad * F.exp(data))
_smooth("log1p", "log(1 + x), precise near 0", lambda F, grad, data: grad / (1 + data))
_smooth("log2", "the logarithm to base 2", lambda F, grad, data: grad / (data * math.log(2)))
_smooth("log10", "the logarithm to base 10", lambda F, grad, data: grad / (data * math.log(10)))

_smooth("reciprocal", "1 / x", lambda F, grad, out: -grad * out * out, formula=lambda F, x: 1 / x)
_smooth("sqrt", "the square root", lambda F, grad, out: grad / (out * 2), loop=ANY_SMALL)
_smooth("cbrt", "the cube root", lambda F, grad, out: grad / (out * out * 3))
_smooth(
    "rsqrt",
    "1 / sqrt(x)",
    lambda F, grad, out, data: grad * out / (data * -2),
    lambda x: 1 / np.sqrt(x),
    formula=lambda F, x: 1 / F.sqrt(x),
)
_smooth(
    "rcbrt",
    "1 / cbrt(x)",
    lambda F, grad, out, data: grad * out / (data * -3),
    lambda x: 1 / np.cbrt(x),
    formula=lambda F, x: 1 / F.cbrt(x),
)

_special("erf", "the error function", lambda F, grad, data: grad * F.exp(-data * data) * _ERF_SLOPE)
_special("erfinv", "the inverse of erf", lambda F, grad, out: grad * F.exp(out * out) / _ERF_SLOPE)
_special("gamma", "the gamma function", lambda F, grad, out, data: grad * out * F._polygamma(data))
_special("gammaln", "log(|gamma(x)|)", lambda F, grad, data: grad * F._polygamma(data))


@op(infer=same_shape)
def _polygamma(data: Array, *, order: int = 0) -> Array:
    """Return the derivative of `gammaln`, differentiated a further `order` times."""
    from scipy import special

    if not 0 <= order <= _HIGHEST_POLYGAMMA:
        raise ValueError(f"expected an order from 0 to {_HIGHEST_POLYGAMMA}, got {order}")
    return special.polygamma(order, data) if order else special.digamma(data)


_polygamma.gradient(lambda F, grad, data, *, order: grad * F._polygamma(data, order=order + 1))
FORMULA[_polygamma] = lambda F, x, *, order: None if order else F.digamma(x)
BATCHED[_polygamma] = stacked
