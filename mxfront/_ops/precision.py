"""What mixed-precision training needs: casts that a saved graph may drop, and checks of values."""

from collections.abc import Sequence

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.attribute_types import DType
from mxfront._ops.axes_onnx import flat
from mxfront._ops.exporting import ONNX, Model, Tensor, unchanged
from mxfront._ops.inference import (
    NOTHING,
    Claims,
    DTypes,
    Shapes,
    fixed_dtype,
    same_dtype,
    same_shape,
)
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.plan import INTO_OUT
from mxfront._ops.registry import Array, Traits, op
from mxfront._ops.rules import AUTOMATIC_CAST


def _amp_cast_dtype(inputs: DTypes, outputs: DTypes, *, dtype: DType) -> Claims:
    return (), [dtype if inputs[0] in (*FLOATS, None) else inputs[0]]


@op(infer=same_shape, dtype=_amp_cast_dtype)
def amp_cast(data: Array, *, dtype: DType) -> Array:
    """Convert floats to `dtype`, and leave integers as they are."""
    return data


amp_cast.gradient(lambda F, grad, data_like: F._cast_like(grad, data_like))


def _multicast_shapes(inputs: Shapes, outputs: Shapes) -> Claims:
    if len(inputs) != len(outputs):
        raise ValueError(f"expected num_outputs to be {len(inputs)}, got {len(outputs)}")
    return outputs, inputs


def _multicast_dtypes(inputs: DTypes, outputs: DTypes, *, cast_narrow: bool) -> Claims:
    if None in inputs:
        return NOTHING
    floats = [dtype for dtype in (np.float16, np.float32, np.float64) if dtype in inputs]
    return (), [floats[0 if cast_narrow else -1] if own in FLOATS else own for own in inputs]


@op(
    infer=_multicast_shapes,
    dtype=_multicast_dtypes,
    outputs=lambda *, num_outputs: numbered_outputs(num_outputs),
)
def amp_multicast(
    *data: Array, num_outputs: int, cast_narrow: bool = False
) -> Array | Sequence[Array]:
    """Convert the floats among the arrays to the widest of their dtypes, or to the narrowest."""
    return data if num_outputs > 1 else data[0]


amp_multicast.gradient(lambda F, grads, data_like: list(map(F._cast_like, grads, data_like)))
AUTOMATIC_CAST[amp_cast] = AUTOMATIC_CAST[amp_multicast] = True


def _verdict_shape(inputs: Shapes, outputs: Shapes, *, num_arrays: int = 1) -> Claims:
    if len(inputs) != num_arrays:
        raise ValueError(f"expected {num_arrays} arrays, as num_arrays says, got {len(inputs)}")
    return (), [(1,)]


_VERDICT = Traits(infer=_verdict_shape, dtype=fixed_dtype(np.float32), differentiable=False)


@op(**_VERDICT)
def all_finite(data: Array, *, init_output: bool = True) -> Array:
    """Return 0 if any element is infinite or NaN, else 1. Without `init_output`, `out` stays 0."""
    return np.array([np.isfinite(data).all()])


@op(**_VERDICT)
def multi_all_finite(*data: Array, num_arrays: int = 1, init_output: bool = True) -> Array:
    """Like `all_finite`, with one answer for several arrays."""
    return np.array([all(np.isfinite(array).all() for array in data)])


INTO_OUT[all_finite] = INTO_OUT[multi_all_finite] = lambda F, result, target, attrs: (
    result if attrs["init_output"] else result * target
)


@op(
    infer=lambda inputs, outputs: (same_shape(inputs, ())[0], [()]),
    dtype=lambda inputs, outputs: (same_dtype(inputs, ())[0], [np.uint8]),
    axisless=True,
    differentiable=False,
)
def _contrib_allclose(
    a: Array, b: Array, *, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = True
) -> Array:
    """Return 1 if |a - b| <= atol + rtol * |b| everywhere, else 0."""
    return np.array(np.allclose(a, b, rtol, atol, equal_nan))


def _all(W: Model, tests: Sequence[Tensor]) -> Tensor:
    return W.ReduceMin(W.Concat([True], *[flat(W, x) for x in tests], axis=0), keepdims=0)


@ONNX.rule(_contrib_allclose)
def _(W: Model, a: Tensor, b: Tensor, *, rtol: float, atol: float, equal_nan: bool) -> Tensor:
    a, b = (x if x.dtype in FLOATS else W.cast(x, np.float64) for x in (a, b))
    close = ((abs(a - b) <= abs(b) * rtol + atol) & (abs(b) < np.inf)) | (a == b)
    return _all(W, [close | (W.IsNaN(a) & W.IsNaN(b)) if equal_nan else close])


ONNX[amp_cast], ONNX[amp_multicast] = unchanged, lambda W, *data: data
ONNX[all_finite] = ONNX[multi_all_finite] = lambda W, *data: _all(
    W, [abs(x) < np.inf for x in data if x.dtype in FLOATS]
)
