"""Convolutions, products, normalisations and activations, as the layers that our passes know."""

import math
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from mxfront._core.dtypes import FLOATS
from mxfront._ops.attribute_types import Ints
from mxfront._ops.inference import is_complete, normal_axis
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.idioms import attended
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, builder, cast, filled, reshaped

AutoPad: TypeAlias = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]


def padding(
    data: Tensor, auto_pad: AutoPad, pads: Ints, kernel: Ints, strides: Ints, dilations: Ints
) -> Any:
    """Return the `pad` of a layer, in MXNet's own form where both sides are alike."""
    rank = len(kernel)
    if auto_pad == "NOTSET" and pads:
        if len(pads) != 2 * rank:
            raise ValueError(f"expected {2 * rank} pads, got {pads}")
    elif not auto_pad.startswith("SAME"):
        pads = (0,) * (2 * rank)
    elif auto_pad == "SAME_UPPER" and max(strides, default=1) > 1:
        return "SAME"
    else:
        strides, dilations = strides or (1,) * rank, dilations or (1,) * rank
        sizes = data.shape[2:] if max(strides) > 1 else strides
        axes = zip(sizes, kernel, strides, dilations, strict=True)
        totals = [max((k - 1) * d - (n - 1) % s, 0) for n, k, s, d in axes]
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        pads = (*less, *more) if auto_pad == "SAME_UPPER" else (*more, *less)
    return pads[:rank] if pads[:rank] == pads[rank:] else pads


@rule("Conv")
def convolution(
    X: Tensor,
    W: Tensor,
    B: Tensor | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: Ints = (),
    group: int = 1,
    kernel_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Any:
    """Return a convolution, given ONNX's attributes."""
    if len(kernel_shape) > 3 or W.ndim > 5:
        raise Unsupported("more than 3 spatial axes are not supported")
    filters, _, *kernel = W.shape
    return F.Convolution(
        *([X, W] if B is None else [X, W, B]),
        kernel=tuple(kernel),
        stride=strides,
        dilate=dilations,
        pad=padding(X, auto_pad, pads, tuple(kernel), strides, dilations),
        num_filter=filters,
        num_group=group,
        no_bias=B is None,
    )


def _dense(data: Tensor, rows: Tensor, bias: Tensor | None = None) -> Any:
    inputs = [data, rows] if bias is None else [data, rows, bias]
    return F.FullyConnected(*inputs, num_hidden=len(rows), no_bias=bias is None, flatten=False)


def _is_weight(matrix: Tensor) -> bool:
    """Say whether a factor is a matrix that a dense layer can take."""
    shape = matrix._shape
    return is_complete(shape) and len(shape) == 2 and all(shape) and matrix._type in FLOATS


@rule("MatMul")
def matrix_product(A: Tensor, B: Tensor) -> Any:
    """Return `A @ B`: a dense layer, where `B` is a weight."""
    if A.ndim and _is_weight(B) and B.is_fixed:
        return _dense(A, F.transpose(B))
    if (product := attended(A, B)) is not None:
        return product
    return (F.dot if B.ndim == 2 and A.ndim else F._matmul)(A, B)


@rule("Gemm")
def _(
    A: Tensor,
    B: Tensor,
    C: Tensor | None = None,
    *,
    alpha: float,
    beta: float,
    transA: bool,
    transB: bool,
    broadcast: Any = None,
) -> Any:
    if not A.ndim or B.ndim != 2:
        raise ValueError(
            f"expected B to be a matrix and A no scalar, got {A.ndim} and {B.ndim} axes"
        )
    A = F.SwapAxis(A, dim1=-2, dim2=-1) if transA and A.ndim > 1 else A
    if _is_weight(B):
        rows = B if transB else F.transpose(B)
        if C is not None and C._shape == rows.shape[:1] and alpha == beta == 1:
            return _dense(A, rows, C)
        product = _dense(A, rows)
    else:
        product = F.dot(A, B, transpose_b=transB)
    product = product if alpha == 1 else product * alpha
    if C is not None and beta:
        product = product + (C if beta == 1 else C * beta)
    return cast(product, A._type)


@rule("BatchNormalization")
def _(
    X: Tensor,
    scale: Tensor,
    B: Tensor,
    mean: Tensor,
    var: Tensor,
    *,
    epsilon: float,
    momentum: float,
    training_mode: bool = False,
    spatial: bool = True,
    is_test: Any = None,
) -> Any:
    """Like any other `BatchNorm`, it takes a batch's own statistics in training."""
    if mean.known is not None and var.known is not None and spatial and not training_mode:
        dtype = np.float32 if X._type is np.float16 else X._type
        states = [builder().state(each, dtype) for each in (mean, var)]
        weights = cast(scale, dtype), cast(B, dtype), *states
        return F.BatchNorm(X, *weights, eps=epsilon, momentum=momentum, fix_gamma=False)
    running = []
    if training_mode:
        others = (0, *range(2, X.ndim))
        own = [cast(each, mean._type) for each in F.moments(X, axes=others)]
        pairs = zip((mean, var), own, strict=True)
        running, (mean, var) = [old * momentum + new * (1 - momentum) for old, new in pairs], own
    factor = scale / F.sqrt(var + epsilon)
    for _ in range(X.ndim - 1 - mean.ndim):
        mean, factor, B = (F.expand_dims(each, axis=-1) for each in (mean, factor, B))
    return [cast((X - mean) * factor + B, X._type), *running]


@rule("LayerNormalization")
def _(
    X: Tensor,
    scale: Tensor,
    B: Tensor | None = None,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
    outputs: int,
) -> Any:
    axes = tuple(range(normal_axis(axis, X.ndim), X.ndim))
    size = scale.shape[0] if scale.ndim == 1 else 0
    is_plain = size > 1 and (B is None or B.shape == (size,))
    if len(axes) == 1 and outputs == 1 and is_plain:
        shift = filled((size,), 0, X._type) if B is None else B
        return F.LayerNorm(X, scale, shift, axis=-1, eps=epsilon)
    wide = cast(X, np.float32) if X._type is np.float16 else X
    mean, variance = F.moments(wide, axes=axes, keepdims=True)
    inverse = F.rsqrt(variance + epsilon)
    result = cast((wide - mean) * inverse, X._type) * scale
    return [result if B is None else result + B, *(cast(x, np.float32) for x in (mean, inverse))]


def _softmax(name: str, data: Tensor, *, axis: int, opset: int) -> Any:
    """Before opset 13 it covers all axes from `axis` on."""
    function = getattr(F, name)
    if opset >= 13 or axis == -1 or normal_axis(axis, data.ndim) == data.ndim - 1:
        return function(data, axis=axis)
    rows = F.Reshape(data, shape=(0,) * normal_axis(axis, data.ndim) + (-1,))
    return F.reshape_like(function(rows, axis=-1), data)


def _activation(act_type: str, X: Tensor) -> Any:
    return F.Activation(X, act_type=act_type) if X._type in FLOATS else F.relu(X)


rule("Softmax")(partial(_softmax, "softmax"))
rule("LogSoftmax")(partial(_softmax, "log_softmax"))
for _name in ("Relu", "Sigmoid", "Tanh", "Softsign"):
    rule(_name, folds=True)(partial(_activation, _name.lower()))
rule("Softplus")(partial(_activation, "softrelu"))


@rule("LeakyRelu")
def _(X: Tensor, *, alpha: float) -> Any:
    return F.LeakyReLU(X, act_type="leaky", slope=alpha)


@rule("Elu")
def _(X: Tensor, *, alpha: float) -> Any:
    return F.LeakyReLU(X, act_type="elu", slope=alpha)


@rule("Selu")
def _(X: Tensor, *, alpha: float, gamma: float) -> Any:
    return F.LeakyReLU(X, act_type="elu", slope=alpha) * gamma


@rule("PRelu")
def _(X: Tensor, slope: Tensor, *, opset: int) -> Any:
    """Before opset 7, a vector lies along the channels, as in MXNet."""
    size = slope.size
    axes = [X.ndim - slope.ndim + axis for axis, each in enumerate(slope.shape) if each != 1]
    if X._type in FLOATS and X.ndim and (axes in ([], [1]) or (opset < 7 and slope.ndim == 1)):
        slopes = slope if slope.ndim == 1 else reshaped(slope, (size,))
        return F.LeakyReLU(X, slopes, act_type="prelu")
    return F._select(X < 0, X * slope, X)


@rule("Gelu")
def _(X: Tensor, *, approximate: Literal["none", "tanh"]) -> Any:
    if approximate == "none":
        return F.LeakyReLU(X, act_type="gelu")
    return X * 0.5 * (F.tanh((X + X**3 * 0.044715) * math.sqrt(2 / math.pi)) + 1)


@rule("HardSigmoid")
def _(X: Tensor, *, alpha: float, beta: float) -> Any:
    return F.hard_sigmoid(X, alpha=alpha, beta=beta)


@rule("Dropout")
def _(
    data: Tensor,
    ratio: float = 0.5,
    training_mode: bool = False,
    *,
    seed: Any = None,
    is_test: Any = None,
    outputs: int,
) -> Any:
    """Like any other `Dropout`, it drops in training. Our own generator decides what."""
    mode = "always" if training_mode else "training"
    if outputs == 1:
        return F.Dropout(data, p=ratio, mode=mode)
    factors = F.Dropout(F.ones_like(data), p=ratio, mode=mode)
    return data * factors, factors != 0
