"""A convolution or a dense layer together with what follows it. Only passes make these.

They are not in the table, so neither a file nor a user can name them.
"""

import math
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.inference import given_shape, same_float
from mxfront._ops.nn.convolution_kernels import convolve
from mxfront._ops.nn.methods import Method
from mxfront._ops.nn.windows import Window
from mxfront._ops.registry import Array, Operator
from mxfront._ops.rules import Builder, Output, Outputs

# A result near 1 may be what is left of a sum as large as a bias, with that sum's rounding error.
# A huge factor makes products overflow, and an infinite one makes NaN of zeros.
_LIMITS = {"bias": 16, "own bias": 16, "offset": 16, "scale": 2.0**32, "slopes": 2.0**32}


def _fused_layer(
    *arrays: Array,
    roles: Nested,
    source: Ints,
    window: Nested,
    num_group: int,
    shape: Ints,
    method: Method = "direct",
    low: float = -math.inf,
    high: float = math.inf,
    residual_last: bool = False,
    into: int = -1,
) -> Array:
    """Convolve channel-last data, taken in the shape `source`, and give the result `shape`.

    `roles` names the arrays: the data and the channel-first weight; then any of "scale", "bias",
    "residual" and "slopes", which apply in that order, before the limits. With `residual_last`,
    that comes after them. "packed" is `PACKED` of the weight and scale. A dense layer is a
    convolution with one tap. The result may be written over the array at position `into`.
    """
    named = dict(zip(roles, arrays, strict=True))
    geometry = Window(*window)
    data = np.moveaxis(named["data"].reshape(source), -1, 1)
    weight = named["weight"].reshape(shape[-1], -1, *geometry.kernel)
    if len(source) == 3 and geometry == ONE_TAP and num_group == 1:
        result = named["data"].reshape(-1, source[-1]) @ weight[..., 0].T
    else:
        result = np.ascontiguousarray(
            np.moveaxis(convolve(data, weight, geometry, num_group), 1, -1)
        )
    result = result.reshape(shape)
    if "scale" in named:
        result *= named["scale"].ravel()
    if "bias" in named:
        result += named["bias"].ravel()
    if "residual" in named and not residual_last:
        result += named["residual"]
    if "slopes" in named:
        result = np.where(result < 0, result * named["slopes"].ravel(), result)
    if (low, high) != (-math.inf, math.inf):
        result.clip(low, high, out=result)
    if "residual" in named and residual_last:
        result += named["residual"]
    return result


def _packed_weight(*arrays: Array, kernel: Ints, num_group: int, method: Method) -> Array:
    """Arrange a weight, times a scale if there is one, for a tuned kernel. NumPy needs nothing."""
    return np.empty(1, np.float32)


def _folds_badly(*vectors: Array, roles: Nested) -> Any:
    """Give 1 if a layer with these vectors would not give what the separate operators do, else 0.

    `roles` names them: the layer's "scale", "bias" and "slopes", the "own bias" that it had, and
    the "offset" of each batch normalisation in it.
    """
    sizes = [(role, np.abs(vector).ravel()) for role, vector in zip(roles, vectors, strict=True)]
    weights = {"own bias": dict(sizes).get("scale", 1)}
    return [not all((size * weights.get(role, 1)).max() <= _LIMITS[role] for role, size in sizes)]


ONE_TAP = Window((1,), (1,), (1,), (0, 0))
LAYER = Operator(_fused_layer, {"infer": given_shape, "dtype": same_float, "shares_input": True})
PACKED = Operator(_packed_weight, {"dtype": same_float})
FOLDS_BADLY = Operator(_folds_badly, {"infer": lambda inputs, outputs: ((), [(1,)])})


def plain_layer(B: Builder, inputs: Outputs, window: Window, **attrs: object) -> Output:
    """Return a layer of data, weight and perhaps a bias, which has taken over nothing yet."""
    roles = ("data", "weight", "bias")[: len(inputs)]
    return B(LAYER, *inputs, roles=roles, window=tuple(window), **attrs)
