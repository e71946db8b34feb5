"""Layers on 8-bit integers, and the steps between them. Only passes make these.

`roles` names each one's arrays. "data" and "residual" are floats or, where they come with a single
"NAME_scale" and "NAME_zero", bytes that stand for floats. "out_scale" and "out_zero" ask for such
bytes as the result. Images are channel-last.
"""

import math
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.inference import Claims, DTypes, Shapes, dtype_like, shape_like
from mxfront._ops.nn.convolution_kernels import convolve
from mxfront._ops.nn.fused_layer import LAYER, Geometry, Reading, finished
from mxfront._ops.nn.methods import Method
from mxfront._ops.nn.pooling import Pooling
from mxfront._ops.quantization.linear import DEQUANTIZE, QUANTIZE
from mxfront._ops.registry import Array, Attrs, Operator
from mxfront._ops.rules import HAS_SETTINGS

BYTES = (np.uint8, np.int8)
MOST_TERMS = 1 << 15  # In one sum. So many products of up to 255 * 255 add up within 31 bits.


def with_range(name: str) -> tuple[str, str, str]:
    """Return the roles of some bytes, their scale and their zero point."""
    return name, f"{name}_scale", f"{name}_zero"


def _real(named: dict[str, Array], name: str) -> Array:
    values, scale, zero = map(named.get, with_range(name))
    return np.asarray(values if zero is None else DEQUANTIZE(values, scale, zero))


def _result(named: dict[str, Array], real: Array) -> Any:
    _, scale, zero = map(named.get, with_range("out"))
    return real if zero is None else QUANTIZE(real, scale, zero)


def _dtype(inputs: DTypes, outputs: DTypes, *, roles: Nested) -> Claims:
    return (), [inputs[roles.index("out_zero")] if "out_zero" in roles else np.float32]


def steps_of(weight: Array, zero: Array) -> Array:
    """Return a weight less its zero point, of which it has one or one for each filter."""
    return np.subtract(weight, zero.reshape(-1, *[1] * (weight.ndim - 1)), dtype=np.int16)


def _integer_layer(
    *arrays: Array,
    roles: Nested,
    reading: Reading,
    window: Nested,
    filters: int,
    num_group: int,
    method: Method,
    low: float = -math.inf,
    high: float = math.inf,
    curve: str = "",
    residual_last: bool = False,
    attrs: Attrs,
) -> Any:
    """Do what `LAYER` does to bytes, with exact sums.

    Its "weight" is of bytes too, with a "weight_zero", and a "scale" for each filter. "packed" is
    `PACKED_INTEGERS` of those three.
    """
    named = dict(zip(roles, arrays, strict=True))
    source, legal, _, shape = Geometry.of(attrs, named["data"].shape)
    data = named["data"].reshape(source) - np.float64(named["data_zero"].item())
    weight = steps_of(named["weight"], named["weight_zero"]).astype(np.float64)
    weight = weight.reshape(filters, -1, *legal.kernel)
    sums = convolve(np.moveaxis(data, -1, 1), weight, legal, num_group)
    named["scale"] = named["scale"] * named["data_scale"].reshape(1)
    if "residual" in named:
        named["residual"] = _real(named, "residual")
    real = np.moveaxis(sums, 1, -1).reshape(shape).astype(np.float32, order="C")
    return _result(named, finished(real, named, attrs))


def _packed_integers(
    weight: Array, zero: Array, scale: Array, *, kernel: Ints, num_group: int, method: Method
) -> Array:
    """Arrange a weight for a tuned kernel. NumPy needs nothing."""
    return np.empty(1, np.uint8)


def _rescaled(*arrays: Array, roles: Nested, low: float = -math.inf, high: float = math.inf) -> Any:
    """Return clip((data + shift) * scale + bias + residual). Vectors lie along the last axis."""
    named = dict(zip(roles, arrays, strict=True))
    real = _real(named, "data")
    for role, apply in (("shift", np.add), ("scale", np.multiply), ("bias", np.add)):
        if role in named:
            real = apply(real, named[role].ravel())
    if "residual" in named:
        real = real + _real(named, "residual")
    return _result(named, np.minimum(np.maximum(real, low), high))


def _integer_pooling(*arrays: Array, roles: Nested, pooling: Nested) -> Any:
    """Apply an operation of `Pooling` to bytes. Maxima have the range of the data."""
    named = dict(zip(roles, arrays, strict=True))
    return _result(named, Pooling(_real(named, "data"), **pooling.attrs))


def _pooled_shapes(inputs: Shapes, outputs: Shapes, *, pooling: Any) -> Claims:
    return (), pooling.deduce_shapes([inputs[0], None], 1, False)[-1:]


def _all_bytes(like: Array) -> Array:
    """Return every value of a dtype, each at its place in a table."""
    return np.arange(256, dtype=np.uint8).view(like.dtype)


def _look_up(data: Array, table: Array) -> Array:
    """Replace each byte by its entry in a table of 256."""
    return table[data]


def _traits(infer: Any, dtype: Any = _dtype) -> Any:
    return {"infer": infer, "dtype": dtype}


INTEGER_LAYER = Operator(_integer_layer, _traits(LAYER.infer_shapes))
PACKED_INTEGERS = Operator(_packed_integers, {"dtype": lambda inputs, outputs: ((), [np.uint8])})
RESCALED = Operator(_rescaled, _traits(shape_like(0)))
INTEGER_POOLING = Operator(_integer_pooling, _traits(_pooled_shapes))
ALL_BYTES = Operator(_all_bytes, {"infer": lambda inputs, outputs: ((), [(256,)])})
LOOK_UP = Operator(_look_up, _traits(shape_like(0), dtype_like(1)))

HAS_SETTINGS.update(dict.fromkeys((INTEGER_LAYER, RESCALED, INTEGER_POOLING, LOOK_UP), True))
