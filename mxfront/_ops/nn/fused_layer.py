"""A convolution or a dense layer together with what follows it. Only passes make these.

They are not in the table, so neither a file nor a user can name them.
"""

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.formulas import NUMPY
from mxfront._ops.inference import Claims, Shapes, is_complete, same_float
from mxfront._ops.nn.convolution_kernels import convolve
from mxfront._ops.nn.methods import Method
from mxfront._ops.nn.windows import Window, legalized
from mxfront._ops.registry import Array, Attrs, Function, Operator
from mxfront._ops.rules import Builder, Output, Outputs

# A result near 1 may be what is left of a sum as large as a bias, with that sum's rounding error.
# A huge factor makes products overflow, and an infinite one makes NaN of zeros.
_LIMITS = {"bias": 16, "own bias": 16, "offset": 16, "scale": 2.0**32, "slopes": 2.0**32}


# What a layer takes its data for: channel-last images, a row in each place of the leading axes, or
# one row for each sample. A dense layer is a convolution with one tap.
Reading: TypeAlias = Literal["images", "rows", "samples"]

# The functions that a layer can apply last, as formulas.
CURVES: dict[str, Function] = {
    "sigmoid": lambda F, x: F.sigmoid(x),
    "tanh": lambda F, x: F.tanh(x),
    "swish": lambda F, x: x * F.sigmoid(x),
    "hard_swish": lambda F, x: x * (F.minimum(F.maximum(x + 3, 0), 6) / 6),
    "gelu": lambda F, x: x * F.normal_cdf(x),
}


class Geometry(NamedTuple):
    """A layer as a convolution from the shape `source` to `target`. Its result has `shape`."""

    source: Ints
    window: Window
    target: Ints
    shape: Ints

    @classmethod
    def of(cls, attrs: Attrs, data: Ints) -> "Geometry":
        """Return that of a layer with these attributes, on data of some shape."""
        window, filters = Window(*attrs["window"]), attrs["filters"]
        if attrs["reading"] == "images":
            window = legalized(window, data[1:-1])
            target = (data[0], *window.counts(data[1:-1]), filters)
            return cls(data, window, target, target)
        split = 1 if attrs["reading"] == "samples" else len(data) - 1
        rows, width = math.prod(data[:split]), math.prod(data[split:])
        return cls((1, rows, width), window, (1, rows, filters), (*data[:split], filters))


def _shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    data: Any = inputs[0]
    return (), [Geometry.of(attrs, data).shape] if is_complete(data) else ()


def _fused_layer(
    *arrays: Array,
    roles: Nested,
    reading: Reading,
    window: Nested,
    filters: int,
    num_group: int,
    method: Method = "direct",
    low: float = -math.inf,
    high: float = math.inf,
    curve: str = "",
    residual_last: bool = False,
    into: int = -1,
    attrs: Attrs,
) -> Array:
    """Convolve data of any sizes.

    `roles` names the arrays: the data and the channel-first weight; then any of "scale", "bias",
    "residual" and "slopes", which apply in that order, before the limits and the curve. With
    `residual_last`, that comes after them. "packed" is `PACKED` of the weight and scale. The
    result may be written over the array at position `into`.
    """
    named = dict(zip(roles, arrays, strict=True))
    source, legal, _, shape = Geometry.of(attrs, named["data"].shape)
    if reading == "images":
        result = convolve(np.moveaxis(named["data"], -1, 1), named["weight"], legal, num_group)
        result = np.ascontiguousarray(np.moveaxis(result, 1, -1))
    else:
        result = (named["data"].reshape(source[1:]) @ named["weight"].T).reshape(shape)
    return finished(result, named, attrs)


def finished(result: Array, named: dict[str, Array], attrs: Attrs) -> Array:
    """Apply a layer's epilogue to its sums, which this overwrites."""
    low, high, curve = attrs["low"], attrs["high"], attrs["curve"]
    residual_last = attrs["residual_last"]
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
    if curve:
        result = CURVES[curve](NUMPY, result)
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
LAYER = Operator(_fused_layer, {"infer": _shapes, "dtype": same_float, "shares_input": True})
PACKED = Operator(_packed_weight, {"dtype": same_float})
FOLDS_BADLY = Operator(_folds_badly, {"infer": lambda inputs, outputs: ((), [(1,)])})


def plain_layer(B: Builder, inputs: Outputs, window: Window, **attrs: object) -> Output:
    """Return a layer of data, weight and perhaps a bias, which has taken over nothing yet."""
    roles = ("data", "weight", "bias")[: len(inputs)]
    return B(LAYER, *inputs, roles=roles, window=tuple(window), **attrs)
