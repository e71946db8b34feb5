"""What the array API standard needs, where other operators lack it or differ in special cases."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from mxfront._core.dtypes import ALL_BY_DESCRIPTOR
from mxfront._ops.composites import primitive
from mxfront._ops.inference import NOTHING, Claims, DTypes, fixed_dtype, same_shape
from mxfront._ops.numpy.elementwise import pair
from mxfront._ops.registry import Array, Function, find


def _floor_divide(lhs: Array, rhs: Array) -> Any:
    # With an infinite operand NumPy follows Python, and the standard prefers the plain quotient.
    return np.where(np.isinf(lhs) | np.isinf(rhs), lhs / rhs, lhs // rhs)


def _pow(lhs: Array, rhs: Array) -> Any:
    result, is_root = np.power(lhs, rhs), rhs == 0.5
    if not is_root.any():
        return result
    # NumPy may take the square root instead, which differs at -0 and at -infinity.
    return np.where(is_root & ((lhs == 0) | (lhs == -np.inf)), np.abs(lhs), result)


def _rules(name: str) -> list[Function]:
    return [rule for _, rule in find(name).gradients]


pair("_standard_floor_divide", _floor_divide)
pair("_standard_nextafter", np.nextafter, lambda F, grad: grad)
pair("_standard_pow", _pow, *_rules("broadcast_power"))
pair("_standard_remainder", np.remainder, *_rules("broadcast_mod"))


@primitive(infer=same_shape, differentiable=False)
def _standard_sign(data: Array) -> Any:
    """Like `sign`, but NaN at NaN."""
    return np.sign(data)


def _expm1(x: Array) -> Array:
    # For complex numbers, NumPy's has the standard's special cases only in `exp`.
    return np.where(np.isfinite(x) & (x != 0), np.expm1(x), np.exp(x) - 1)


def _tanh(x: Array) -> Array:
    result = np.asarray(np.tanh(x))
    if x.dtype.kind == "c":  # At an infinity, NumPy's zero has the sign of sin(2 * imag).
        np.copysign(0, x.imag, out=result.imag, where=np.isinf(x.real))
    return result


# Functions of one array that are not NumPy's ufuncs.
SINGLES: dict[str, Function] = {
    "expm1": _expm1, "imag": np.imag, "real": np.real, "round": np.round, "tanh": _tanh,
}  # fmt: skip
Single: TypeAlias = Annotated[Function, SINGLES.__getitem__, f"one of {', '.join(SINGLES)}"]


def _single_dtype(inputs: DTypes, outputs: DTypes, *, function: Function) -> Claims:
    if inputs[0] is None:
        return NOTHING
    return (), [ALL_BY_DESCRIPTOR[function(np.zeros(0, inputs[0])).dtype]]


def _apply_single(data: Array, *, function: Single) -> Any:
    """Like `_step_ufunc` and `_complex_ufunc`, for one of `SINGLES`."""
    return function(data)


for _name, _varies in (("_step_single", False), ("_complex_single", True)):
    primitive(name=_name, infer=same_shape, dtype=_single_dtype, differentiable=_varies)(
        _apply_single
    )


@primitive(
    outputs=("indices", "inverse_indices", "counts"),
    dtype=fixed_dtype(np.int64, np.int64, np.int64),
    differentiable=False,
    axisless=True,
)
def _standard_unique(data: Array) -> Any:
    """Find where each distinct value first is, which each element is, and their counts."""
    return np.unique_all(data)[1:]
