"""What exporters write as several nodes, and our passes know in another form."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront.numpy._function import F
from mxfront.onnx._import.tensors import Tensor


def as_layer(total: Tensor) -> Any:
    """Return a sum as the one layer that gives it, if there is one."""
    for data, shift in _beside_vector(total, "broadcast_add"):
        units = {"num_hidden": len(shift), "flatten": False}
        if dense := _inputs(data, "FullyConnected", no_bias=True, **units):
            return F.FullyConnected(*dense, shift, **units)
        for normal, scale in _beside_vector(data, "broadcast_mul"):
            if len(scale) == len(shift) > 1 and (found := _normalized(normal)):
                return F.LayerNorm(found[0], scale, shift, axis=-1, eps=found[1])
    return total


def attended(weights: Tensor, values: Tensor) -> Any:
    """Return the product of a softmax in which NaN became 0, or None for other weights.

    PyTorch exports attention so. A row is NaN as a whole, so that step can follow the product, and
    no longer keeps the scores from being fused with it.
    """
    with suppress(ValueError):
        is_nan, zero, shares = _inputs(weights, "_select")
        (tested,) = _inputs(is_nan, "_step_ufunc", function=np.isnan)
        rows = partial(_inputs, shares, "softmax")
        is_alike = tested is shares and zero.number == 0 and zero.ndim <= shares.ndim
        if (
            is_alike
            and min(values.ndim, shares.ndim) > 1
            and (rows(axis=-1) or rows(axis=shares.ndim - 1))
        ):
            product = F._matmul(shares, values)
            nothing = F.sum(values * 0, axis=-2, keepdims=True)  # Infinite values still give NaN.
            return F._select(F.broadcast_not_equal(product, product), nothing, product)
    return None


def as_log_softmax(difference: Tensor) -> Any:
    """Return x - log(sum(exp(x))) along an axis as the layer, which loses no precision near 0."""
    with suppress(ValueError):  # An operator is another, and so has no inputs to unpack.
        scores, logarithm = _inputs(difference, "broadcast_sub")
        (total,) = _inputs(logarithm, "log")
        (powers,) = _inputs(total, "sum", keepdims=True, exclude=False)
        (exponents,) = _inputs(powers, "exp")
        (axis,) = total.source[0].attrs["axis"] if total.source else [None]
        if exponents is scores and scores._type in FLOATS:
            return F.log_softmax(scores, axis=axis)
    return difference


def _inputs(tensor: Tensor, op: str, **attrs: Any) -> Sequence[Tensor]:
    """Return the inputs of the operator that gives a tensor, if it is that one."""
    operation, inputs = tensor.source or (None, ())
    is_it = operation and operation.op.name == op and attrs.items() <= operation.attrs.items()
    return inputs if is_it else ()


def _beside_vector(tensor: Tensor, op: str) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield the operands of an operator, in each order in which the second is a fixed vector."""
    inputs = _inputs(tensor, op)
    for data, other in (inputs, inputs[::-1]) if inputs and tensor._type in FLOATS else ():
        if other.is_fixed and other.ndim == 1 and other.sizes[0] and data.ndim:
            yield data, other


def _averaged(tensor: Tensor) -> Sequence[Tensor]:
    """Like `_inputs`, for the mean of each row."""
    rows = partial(_inputs, tensor, "mean", keepdims=True, exclude=False)
    return rows(axis=(-1,)) or rows(axis=(tensor.ndim - 1,))


def _normalized(tensor: Tensor) -> tuple[Tensor, float] | None:
    """Return x and eps, if a tensor is (x - mean) / sqrt(variance + eps) along its last axis."""
    with suppress(ValueError):  # An operator is another, and so has no inputs to unpack.
        centred, deviation = _inputs(tensor, "broadcast_div")
        data, mean = _inputs(centred, "broadcast_sub")
        (total,) = _inputs(deviation, "sqrt")
        (variance,) = _inputs(total, "_plus_scalar")
        (squares,), (averaged,) = _averaged(variance), _averaged(mean)
        factors = _inputs(squares, "_power_scalar", scalar=2) or _inputs(squares, "broadcast_mul")
        if total.source and averaged is data and factors and all(x is centred for x in factors):
            return data, total.source[0].attrs["scalar"]
    return None
