"""MXNet's `contrib.quantize`, its relatives, and `contrib.quantized_*`."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Literal

import numpy as np

from mxfront._ir.mxnet_int8.ranges import (
    BYTES,
    CENTRED,
    WHOLE,
    WITH_RANGE,
    Range,
    as_products,
    at_least_tiny,
    in_range,
    number,
    real,
    rounded,
    scaled,
)
from mxfront._ir.mxnet_int8.recipes import F, Value, applied, recipe
from mxfront._ops.attribute_types import Ignored
from mxfront._ops.joining import MAX_PARTS
from mxfront._ops.nn.activation import Activation
from mxfront._ops.nn.batch_norm import BatchNorm
from mxfront._ops.nn.convolution import Convolution
from mxfront._ops.nn.fully_connected import FullyConnected
from mxfront._ops.nn.pooling import Pooling
from mxfront._ops.nn.rnn import RNN
from mxfront._ops.operation import bind
from mxfront._ops.quantization.linear import Byte
from mxfront._ops.registry import Operator, variant_of
from mxfront._ops.selecting import Embedding

_OutType = Literal["auto", "int8", "uint8"]
_NUMBERED = ("output0", "output1", "output2")
_INT8 = (np.int8,)


def _dtype_for(out_type: str, low: float | None, high: float | None) -> Any:
    has_no_sign = low is not None and high is not None and low >= 0
    return np.uint8 if out_type == "uint8" or (out_type == "auto" and has_no_sign) else np.int8


def _symmetric_if_signed(ends: Range, dtype: Any) -> Range:
    return Range.within(ends.peak()) if dtype is np.int8 else ends


@recipe({}, outputs=_NUMBERED)
def _contrib_quantize(
    data: Value, min_range: Value, max_range: Value, *, out_type: Byte = "uint8"
) -> list[Value]:
    """Return bytes and their range, whose larger end is at 127 in int8, and at 255 in uint8."""
    dtype = np.dtype(out_type).type
    return in_range(data, _symmetric_if_signed(Range(min_range, max_range), dtype), dtype, WHOLE)


@recipe({"data": (np.float32, *BYTES)}, outputs=_NUMBERED)
def _contrib_quantize_v2(
    data: Value,
    *,
    out_type: _OutType = "int8",
    min_calib_range: float | None = None,
    max_calib_range: float | None = None,
) -> list[Value]:
    """Return bytes and their range, whose larger end is at 127.5 in int8, and at 255.5 in uint8.

    Without a calibrated range, it is that of `data`. "auto" is uint8 if a calibrated range starts
    at 0 or above. Data that is bytes already stays as it is.
    """
    ends = Range.given(min_calib_range, max_calib_range)
    if data.dtype in BYTES:
        top = CENTRED[data.dtype]
        return [data, *(ends or map(number, (-top * (data.dtype is np.int8), top)))]
    dtype = _dtype_for(out_type, min_calib_range, max_calib_range)
    return in_range(data, _symmetric_if_signed(ends or Range.of(data), dtype), dtype)


@recipe({"data": (*BYTES, np.int32)})
def _contrib_dequantize(
    data: Value, min_range: Value, max_range: Value, *, out_type: Literal["float32"] = "float32"
) -> Value:
    """Undo `quantize_v2`."""
    return real(data, min_range, max_range)


@recipe({"data": (np.int32,)}, outputs=_NUMBERED)
def _contrib_requantize(
    data: Value,
    min_range: Value,
    max_range: Value,
    *,
    out_type: _OutType = "int8",
    min_calib_range: float | None = None,
    max_calib_range: float | None = None,
) -> list[Value]:
    """Turn int32 with its range into bytes with theirs: the calibrated one, or that of the data."""
    values = real(data, min_range, max_range)
    peak = (Range.given(min_calib_range, max_calib_range) or Range.of(values)).peak()
    dtype = _dtype_for(out_type, min_calib_range, max_calib_range)
    return in_range(values, _symmetric_if_signed(Range(number(0), peak), dtype), dtype, WHOLE)


@recipe({"data": (np.float32, *BYTES)}, outputs=("output", "scale", "shift"))
def _contrib_quantize_asym(
    data: Value, *, min_calib_range: float | None = None, max_calib_range: float | None = None
) -> list[Value]:
    """Return data * scale + shift as uint8, the scale and the shift: a range becomes 0 to 255."""
    if data.dtype in BYTES:
        scale, shift = number(1), number(128 * (data.dtype is np.int8))
        data = scaled(data, scale)
    else:
        low, high = Range.given(min_calib_range, max_calib_range) or Range.of(data)
        scale = F._rdiv_scalar(at_least_tiny(F.elemwise_sub(high, low)), scalar=255)
        shift = F._rminus_scalar(F.elemwise_mul(high, scale), scalar=255)
    steps = F.reshape_like(F.broadcast_add(F.broadcast_mul(data, scale), shift), data)
    return [rounded(steps, number(1), np.uint8), scale, shift]


def _roles(*roles: str) -> tuple[str, ...]:
    return *roles, *(f"{end}_{role}" for role in roles for end in ("min", "max"))


def with_ranges(inputs: Sequence[Value]) -> tuple[list[Value], list[tuple[Any, Range]]]:
    """Given arrays and then the ends of each, return their real values, dtypes and ranges."""
    count = len(inputs) // 3
    ranges = list(map(Range, inputs[count::2], inputs[count + 1 :: 2]))
    pairs = list(zip(inputs, ranges, strict=False))
    return [real(x, *ends) for x, ends in pairs], [(x.dtype, ends) for x, ends in pairs]


def _declare_layer(name: str, layer: Operator) -> None:
    def on_integers(*inputs: Value, **attrs: Any) -> list[Value]:
        values, factors = with_ranges(inputs)
        return as_products(applied(bind(layer, attrs), values)[0], factors[:2])

    roles = "data", "weight", "bias"
    on_integers.__name__ = name
    on_integers.__doc__ = f"Apply `{layer.name}` to bytes with ranges. Return int32 with its range."
    recipe(
        {"data": BYTES, "weight": _INT8, "bias": _INT8},
        inputs=lambda *, no_bias: _roles(*roles[: 3 - no_bias]),
        outputs=WITH_RANGE,
    )(variant_of(layer, layer.supplied, inputs=_roles(*roles))(on_integers))


_declare_layer("_contrib_quantized_conv", Convolution)
_declare_layer("_contrib_quantized_fully_connected", FullyConnected)


def _on_steps(function: Callable[..., Value], data: Value, **attrs: Any) -> Value:
    """Apply a function to the integers themselves."""
    one, zero = number(1), number(0, data.dtype)
    result = function(F._contrib_dequantize_linear(data, one, zero), **attrs)
    return F._contrib_quantize_linear(result, one, zero)


@recipe({"data": BYTES}, outputs=WITH_RANGE)
@variant_of(Pooling)
def _contrib_quantized_pooling(
    data: Value, min_data: Value, max_data: Value, **attrs: Any
) -> list[Value]:
    """Take the maxima or the means of bytes, which keep their range."""
    if attrs["pool_type"] not in ("max", "avg"):
        raise ValueError(f"expected 'max' or 'avg' for pool_type, got {attrs['pool_type']!r}")
    return [_on_steps(F.Pooling, data, **attrs), min_data, max_data]


@recipe({"data": BYTES}, outputs=WITH_RANGE)
@variant_of(Activation)
def _contrib_quantized_act(
    data: Value, min_data: Value, max_data: Value, **attrs: Any
) -> list[Value]:
    """Apply relu to bytes, which keep their range."""
    if attrs["act_type"] != "relu":
        raise ValueError(f"expected 'relu' for act_type, got {attrs['act_type']!r}")
    return [_on_steps(F.relu, data), min_data, max_data]


@recipe({"data": BYTES}, outputs=WITH_RANGE)
def _contrib_quantized_flatten(data: Value, min_data: Value, max_data: Value) -> list[Value]:
    """Make a row of each sample of some bytes, which keep their range."""
    return [F.Flatten(data), min_data, max_data]


@recipe({"data": None, "weight": _INT8}, outputs=WITH_RANGE)
@variant_of(Embedding)
def _contrib_quantized_embedding(
    data: Value, weight: Value, min_weight: Value, max_weight: Value, **attrs: Any
) -> list[Value]:
    """Replace each index by its row of an int8 `weight`, whose range the result has too."""
    return [F.Embedding(data, weight, **attrs | {"dtype": np.int8}), min_weight, max_weight]


def _pieces(*, num_args: int) -> list[str]:
    if not 0 < num_args <= MAX_PARTS:
        raise ValueError(f"expected from 1 to {MAX_PARTS:,} for num_args, got {num_args}")
    return [f"arg{i}" for i in range(num_args)]


@recipe(
    lambda *, num_args: dict.fromkeys(_pieces(num_args=num_args), BYTES),
    inputs=lambda *, num_args: [
        *(pieces := _pieces(num_args=num_args)),
        *(f"{piece}_{end}" for piece in pieces for end in ("min", "max")),
    ],
    outputs=WITH_RANGE,
)
def _contrib_quantized_concat(*data: Value, num_args: int, dim: int = 1) -> list[Value]:
    """Join `num_args` arrays of bytes, which the ends of each follow, in a range that holds all."""
    values, _ = with_ranges(data)
    low = reduce(F._minimum, data[num_args::2], number(0))
    high = reduce(F._maximum, data[num_args + 1 :: 2], number(0))
    dtype = np.int8 if any(x.dtype is np.int8 for x in data) else np.uint8
    return in_range(F.Concat(*values, num_args=num_args, dim=dim), Range(low, high), dtype)


@recipe({"lhs": BYTES, "rhs": BYTES}, outputs=WITH_RANGE)
def _contrib_quantized_elemwise_add(
    lhs: Value,
    rhs: Value,
    lhs_min: Value,
    lhs_max: Value,
    rhs_min: Value,
    rhs_max: Value,
    *,
    min_calib_range: float | None = None,
    max_calib_range: float | None = None,
) -> list[Value]:
    """Add bytes with ranges. The sum is bytes in a calibrated range, and otherwise int32."""
    values, factors = with_ranges([lhs, rhs, lhs_min, lhs_max, rhs_min, rhs_max])
    if ends := Range.given(min_calib_range, max_calib_range):
        dtype = lhs.dtype if lhs.dtype is rhs.dtype else np.int8
        return in_range(F.elemwise_add(*values), ends, dtype)
    peak = F.elemwise_add(*(each.peak() for _, each in factors))
    return in_range(F.elemwise_add(*values), Range.within(peak), np.int32)


def outputs_unless_float(*, enable_float_output: bool, **others: Any) -> Sequence[str]:
    """Return the outputs of an operator that may end by dequantising."""
    return WITH_RANGE[:1] if enable_float_output or not others.get("quantized", 1) else WITH_RANGE


def finished(
    data: Value, factors: Sequence[tuple[Any, Range]], attrs: dict[str, Any], dtype: Any = np.int8
) -> Value | list[Value]:
    """Return products as attributes ask: as they are, as bytes in their range, or as int32."""
    if attrs.get("enable_float_output"):
        return data
    ends = Range.given(attrs["min_calib_range"], attrs["max_calib_range"])
    return in_range(data, ends, dtype) if ends else as_products(data, factors)


@recipe({"lhs": BYTES, "rhs": BYTES}, outputs=outputs_unless_float)
@variant_of(_contrib_quantized_elemwise_add, without=["attrs"])
def _contrib_quantized_elemwise_mul(
    *inputs: Value, enable_float_output: bool = False, **attrs: Any
) -> Value | list[Value]:
    """Multiply bytes with ranges. The product is int8 in a calibrated range, int32, or float32."""
    values, factors = with_ranges(inputs)
    attrs["enable_float_output"] = enable_float_output
    return finished(F.elemwise_mul(*values), factors, attrs)


def normalization(vectors: Sequence[Value], attrs: dict[str, Any]) -> tuple[Value, Value]:
    """Return the factor and then the term with which a `BatchNorm` predicts."""
    gamma, beta, mean, variance = vectors
    deviation = F.sqrt(F._plus_scalar(variance, scalar=attrs["eps"]))
    factor = F.elemwise_div(F.ones_like(gamma) if attrs["fix_gamma"] else gamma, deviation)
    return factor, F.elemwise_sub(beta, F.elemwise_mul(mean, factor))


@recipe(
    {"data": BYTES}, outputs=WITH_RANGE, mutates=("moving_mean", "moving_var"), written=lambda: ()
)
@variant_of(BatchNorm, without=["training"], inputs=[*BatchNorm.inputs, "min_data", "max_data"])
def _contrib_quantized_batch_norm(
    *inputs: Value,
    min_calib_range: float | None = None,
    max_calib_range: float | None = None,
    **attrs: Any,
) -> list[Value]:
    """Apply `BatchNorm` to bytes as in prediction, and return int8 with its range."""
    data, *vectors, low, high = inputs
    if attrs["output_mean_var"]:
        raise ValueError("expected no output_mean_var")
    values = F.BatchNorm(real(data, low, high), *vectors, **attrs | {"use_global_stats": True})
    ends = Range.given(min_calib_range, max_calib_range) or Range.of(values)
    return in_range(values, ends, np.int8)


@recipe(
    {"data": (np.uint8,)},
    outputs=lambda *, state_outputs: ("output", "state_output", "statecell_ouput")[
        : 1 + 2 * state_outputs
    ],
)
@variant_of(RNN, without=RNN.supplied, inputs=[*RNN.inputs[:4], "min_data", "max_data"])
def _contrib_quantized_rnn(*inputs: Value, quantized: Ignored = None, **attrs: Any) -> list[Value]:
    """Run an LSTM on the three results of `quantize_asym`. It works in float32."""
    if attrs["mode"] != "lstm" or attrs["use_sequence_length"]:
        raise ValueError("expected the mode 'lstm', without use_sequence_length")
    data, *others, scale, shift = inputs
    values = F.broadcast_div(F.broadcast_sub(scaled(data, number(1)), shift), scale)
    return applied(bind(RNN, attrs | {"p": 0}), [values, *others])
