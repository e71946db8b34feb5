"""Special functions with gradients. The standard has none, but SciPy looks here for its own."""

import math
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from mxfront._core.dtypes import DType
from mxfront._core.namespaces import export_own
from mxfront._ops.composites import primitive
from mxfront._ops.exporting import ONNX, same_as
from mxfront._ops.inference import same_shape
from mxfront._ops.registry import Array, Function
from mxfront._ops.rules import BATCHED, stacked
from mxfront.array_api._array import own
from mxfront.array_api._followed.operands import converted, operand
from mxfront.numpy._function import F, into
from mxfront.numpy._methods import named

_ERF_SLOPE = 2 / math.sqrt(math.pi)  # At zero.
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
_IN_ONNX: dict[str, Function] = {
    "entr": lambda W, x: W.Where(x == 0, 0, W.Where(x < 0, -math.inf, -x * W.Log(x))),
    "erf": same_as("Erf"),
    "expit": same_as("Sigmoid"),
    "logit": lambda W, x: W.Log(x / (1 - x)),
    "ndtr": lambda W, x: (W.Erf(x / math.sqrt(2)) + 1) * 0.5,
}


def _special(name: str, rule: Function) -> Callable[..., Any]:
    def kernel(data: Array) -> Any:
        return getattr(import_module("scipy.special"), name)(data)

    @cache
    def dtype_for(given: DType) -> Any:
        return kernel(np.zeros(0, given)).dtype  # SciPy widens integers and float16.

    def compute(x: Array) -> Any:
        x = operand(x)
        return own(getattr(F, f"_special_{name}")(converted(x, dtype_for(x._type))))

    def function(x: Array, /, out: Any = None) -> Any:
        return into(out, compute, x)

    operator = primitive(name=f"_special_{name}", infer=same_shape)(kernel)
    operator.gradient(rule)
    BATCHED[operator] = stacked
    if name in _IN_ONNX:
        ONNX[operator] = _IN_ONNX[name]
    return named(function, name, f"Like `scipy.special.{name}`.")


entr = _special("entr", lambda F, grad, data: -grad * (F.log(data) + 1))
erf = _special("erf", lambda F, grad, data: grad * F.exp(-data * data) * _ERF_SLOPE)
erfc = _special("erfc", lambda F, grad, data: grad * F.exp(-data * data) * -_ERF_SLOPE)
erfinv = _special("erfinv", lambda F, grad, out: grad * F.exp(out * out) / _ERF_SLOPE)
expit = _special("expit", lambda F, grad, out: grad * out * (1 - out))
gamma = _special("gamma", lambda F, grad, out, data: grad * out * F._polygamma(data))
gammaln = _special("gammaln", lambda F, grad, data: grad * F._polygamma(data))
log_ndtr = _special(
    "log_ndtr", lambda F, grad, out, data: grad * F.exp(-data * data / 2 - out) * _NORMAL_PEAK
)
logit = _special("logit", lambda F, grad, data: grad / (data * (1 - data)))
ndtr = _special("ndtr", lambda F, grad, data: grad * F.exp(-data * data / 2) * _NORMAL_PEAK)
ndtri = _special("ndtri", lambda F, grad, out: grad * F.exp(out * out / 2) / _NORMAL_PEAK)
psi = _special("psi", lambda F, grad, data: grad * F._polygamma(data, order=1))


export_own(globals())
