"""NumPy's functions that work element by element, and that MXNet's operators do not cover."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeAlias

import numpy as np

from mxfront._core.dtypes import ALL_BY_DESCRIPTOR, name_of
from mxfront._core.extras import onnx_library
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.attribute_types import AnyDType
from mxfront._ops.composites import primitive
from mxfront._ops.elementwise import converted
from mxfront._ops.exporting import ONNX, Model, Tensor, unchanged
from mxfront._ops.formulas import FORMULA
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    DTypes,
    broadcast,
    dtype_attribute,
    from_ranked,
    same_dtype_except,
    same_shape,
)
from mxfront._ops.numpy import elementwise_onnx
from mxfront._ops.registry import Array, Attrs, Function, find
from mxfront._ops.rules import (
    BATCHED,
    SIMPLER,
    Builder,
    Output,
    Outputs,
    by_element,
)


def _expm1(x: Array) -> Array:
    # For complex numbers, NumPy's has the standard's special cases only in `exp`.
    return np.where(np.isfinite(x) & (x != 0), np.expm1(x), np.exp(x) - 1)


def _tanh(x: Array) -> Array:
    result = np.asarray(np.tanh(x))
    if x.dtype.kind == "c":  # At an infinity, NumPy's zero has the sign of sin(2 * imag).
        np.copysign(0, x.imag, out=result.imag, where=np.isinf(x.real))
    return result


# The array API standard's functions of one array that are not NumPy's ufuncs.
STANDARD: dict[str, Function] = {
    "standard expm1": _expm1,
    "standard tanh": _tanh,
    **{f"standard {each.__name__}": each for each in (np.imag, np.real, np.round)},
}


def _parse_ufunc(name: str) -> Function:
    if name in STANDARD:
        return STANDARD[name]
    ufunc = vars(np)[name]
    if not isinstance(ufunc, np.ufunc) or ufunc.signature or ufunc.nout != 1:
        raise ValueError
    return ufunc


Ufunc: TypeAlias = Annotated[Function, _parse_ufunc, "the name of an elementwise function of NumPy"]


def _ufunc_dtype(inputs: DTypes, outputs: DTypes, *, function: Function) -> Claims:
    if len(inputs) != (count := getattr(function, "nin", 1)):
        raise ValueError(f"expected {count} inputs, got {len(inputs)}")
    if None in inputs:
        return NOTHING
    return (), [ALL_BY_DESCRIPTOR[function(*(np.zeros(0, dtype) for dtype in inputs)).dtype]]


def _apply_ufunc(*operands: Array, function: Ufunc) -> Any:
    """Apply one of NumPy's functions, with NumPy's dtypes."""
    return function(*operands)


# A step function, such as a comparison, has a gradient of zero. The other refuses one.
_step_ufunc, _complex_ufunc = (
    primitive(name=name, infer=from_ranked(broadcast), dtype=_ufunc_dtype, differentiable=varies)(
        _apply_ufunc
    )
    for name, varies in (("_step_ufunc", False), ("_complex_ufunc", True))
)


# The functions of `BINARY` that give 1 and 0 where NumPy's give True and False.
_AS_NUMBERS = {
    **{getattr(np, name): name for name in ("equal", "not_equal", "greater", "greater_equal")},
    **dict.fromkeys((np.logical_and, np.bitwise_and), "logical_and"),
    **dict.fromkeys((np.logical_or, np.bitwise_or), "logical_or"),
    np.less: "lesser",
    np.less_equal: "lesser_equal",
}


def _in_floats(B: Builder, mask: Output, depth: int = 4) -> Output | None:
    """Return a test's result as float32, which can be fused where bools cannot."""
    if B.dtype(mask) is np.float32:
        return mask
    operation, inputs = B.source(mask) or (None, ())
    if not (depth and operation and operation.op is _step_ufunc):
        return None
    name = _AS_NUMBERS.get(operation.attrs["function"])
    operands = [x for each in inputs if name and (x := _in_floats(B, each, depth - 1))]
    return B(BINARY[name].broadcasting, *operands) if name and len(operands) == 2 else None


@primitive(infer=same_shape, dtype=dtype_attribute)
def _convert(data: Array, *, dtype: AnyDType) -> Array:
    """Like `Cast`, to any of NumPy's dtypes."""
    return converted(data, dtype)


_convert.gradient(lambda F, grad, data_like: F._cast_like(grad, data_like))
SIMPLER[_convert] = lambda B, inputs, attrs: _in_floats(B, inputs[0])


def _same_width(inputs: DTypes, outputs: DTypes, *, dtype: Any) -> Claims:
    if inputs[0] and np.dtype(inputs[0]).itemsize != np.dtype(dtype).itemsize:
        raise ValueError(f"expected a dtype as wide as {name_of(inputs[0])}, got {name_of(dtype)}")
    return (), [dtype]


@primitive(infer=same_shape, dtype=_same_width, differentiable=False)
def _same_bits(data: Array, *, dtype: AnyDType) -> Any:
    """Read each element's bits as another dtype. Any bit makes a bool true."""
    return data != 0 if dtype is np.bool_ else data.view(dtype).copy()


@ONNX.rule(_same_bits)
def _(W: Model, data: Tensor, *, dtype: Any) -> Tensor:
    W.needs(26, "reading bits as another dtype")
    return W.BitCast(data, to=onnx_library("onnx.helper").np_dtype_to_tensor_dtype(np.dtype(dtype)))


@primitive(infer=same_shape, differentiable=False)
def _around(data: Array, *, decimals: int = 0) -> Any:
    """Round to some decimals, and halves to even."""
    if data.dtype == np.bool_:
        return data
    return np.round(data.astype(np.float32) if data.dtype == np.float16 else data, decimals)


@primitive(infer=from_ranked(broadcast), dtype=same_dtype_except(0), broadcasts=True)
def _select(condition: Array, x: Array, y: Array) -> Array:
    """Take x where `condition` is not 0, and y elsewhere, broadcasting all three."""
    return np.where(condition, x, y)


_select.gradient("x")(lambda F, grad, condition: F._select(condition, grad, F.zeros_like(grad)))
_select.gradient("y")(lambda F, grad, condition: F._select(condition, F.zeros_like(grad), grad))
FORMULA[_select] = lambda F, condition, x, y: F.where(condition, x, y)


@SIMPLER.rule(_select)
def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output | None:
    condition = _in_floats(B, inputs[0])
    return condition and B(_select, condition, *inputs[1:])


BATCHED.update(dict.fromkeys((_step_ufunc, _complex_ufunc, _convert, _around, _select), by_element))
ONNX[_step_ufunc], ONNX[_around] = elementwise_onnx.applied, elementwise_onnx.rounded
ONNX[_convert] = unchanged


def _pair(name: str, function: Function, *gradients: Function) -> None:
    """Declare a function of two arrays of one dtype, with the rule for each that has one."""

    def kernel(lhs: Array, rhs: Array) -> Any:
        return function(lhs, rhs)

    declare = primitive(
        name=name, infer=from_ranked(broadcast), broadcasts=True, differentiable=bool(gradients)
    )
    operator = declare(kernel)
    BATCHED[operator] = by_element
    if rule := elementwise_onnx.BY_NAME.get(
        name[1:], elementwise_onnx.BY_NAME.get(function.__name__)
    ):
        ONNX[operator] = rule
    for side, gradient in zip(operator.inputs, gradients, strict=False):
        operator.gradient(side)(gradient)


_OF_EXTREMES: Sequence[Function] = (
    lambda F, grad, out, lhs: grad * (out == lhs),
    lambda F, grad, out, lhs: grad * (out != lhs),
)

_pair(
    "_arctan2",
    np.arctan2,
    lambda F, grad, lhs, rhs: grad * rhs / (lhs * lhs + rhs * rhs),
    lambda F, grad, lhs, rhs: -grad * lhs / (lhs * lhs + rhs * rhs),
)
_pair("_copysign", np.copysign, lambda F, grad, out, lhs: grad * (F.sign(lhs) * F.sign(out)))
_pair(
    "_logaddexp",
    np.logaddexp,
    lambda F, grad, lhs, rhs: grad * F.sigmoid(lhs - rhs),
    lambda F, grad, lhs, rhs: grad * F.sigmoid(rhs - lhs),
)
_pair(
    "_fmod",
    np.fmod,
    lambda F, grad: F._if_float(grad),
    lambda F, grad, out, lhs, rhs: F._if_float(grad) * F.round((out - lhs) / (rhs + (rhs == 0))),
)
_pair("_fmax", np.fmax, *_OF_EXTREMES)
_pair("_fmin", np.fmin, *_OF_EXTREMES)


def _floor_divide(lhs: Array, rhs: Array) -> Any:
    # With an infinite operand NumPy follows Python, and the standard prefers the plain quotient.
    return np.where(np.isinf(lhs) | np.isinf(rhs), lhs / rhs, lhs // rhs)


def _pow(lhs: Array, rhs: Array) -> Any:
    result, is_root = np.power(lhs, rhs), rhs == 0.5
    if result.dtype.kind == "c" or not is_root.any():
        return result
    # NumPy may take the square root instead, which differs at -0 and at -infinity.
    return np.where(is_root & ((lhs == 0) | (lhs == -np.inf)), np.abs(lhs), result)


def _rules(name: str) -> list[Function]:
    return [rule for _, rule in find(name).gradients]


# The array API standard has other special cases than the operators of the table.
_pair("_standard_floor_divide", _floor_divide)
_pair("_standard_nextafter", np.nextafter, lambda F, grad: grad)
_pair("_standard_pow", _pow, *_rules("broadcast_power"))
_pair("_standard_remainder", np.remainder, *_rules("broadcast_mod"))
