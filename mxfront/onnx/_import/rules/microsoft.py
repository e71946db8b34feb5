"""The operators of its own that ONNX Runtime's optimiser and quantiser write into models."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np

from mxfront._ops.attribute_types import Floats, Ints
from mxfront._ops.inference import normal_axis
from mxfront._ops.nn.common import require_positive
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.rules.layers import convolution, matrix_product
from mxfront.onnx._import.rules.quantized import dequantized, quantized, with_window
from mxfront.onnx._import.table import applied, rule
from mxfront.onnx._import.tensors import Tensor, cast, constant, filled, positions, reshaped

_OWN = "com.microsoft."
# Those that a layer may take over, and the names of their numbers.
_ACTIVATIONS = {
    **dict.fromkeys(("Relu", "Sigmoid", "Tanh", "Softplus", "Softsign"), ()),
    **dict.fromkeys(("LeakyRelu", "Elu"), ("alpha",)),
    "HardSigmoid": ("alpha", "beta"),
    "Selu": ("alpha", "gamma"),
    "Clip": ("min", "max"),
}


def _plus(data: Tensor, other: Tensor | None) -> Any:
    return data if other is None else applied("Add", data, other)


def _activated(name: str, data: Tensor, **numbers: float | None) -> Any:
    if name not in _ACTIVATIONS:
        raise Unsupported(f"the activation {name!r:.80} is not supported")
    return applied(name, data, **{key: numbers.get(key) for key in _ACTIVATIONS[name]})


@rule(_OWN + "FusedConv")
@with_window
def _(
    X: Tensor,
    W: Tensor,
    B: Tensor | None = None,
    Z: Tensor | None = None,
    *,
    activation: str = "",
    activation_params: Floats = (),
    **window: Any,
) -> Any:
    result = _plus(convolution(X, W, B, **window), Z)
    numbers = dict(zip(_ACTIVATIONS.get(activation, ()), activation_params, strict=False))
    return _activated(activation, result, **numbers) if activation else result


@rule(_OWN + "FusedGemm")
def _(
    *inputs: Tensor,
    activation: str,
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
    activation_gamma: float | None = None,
    alpha: float = 1,
    beta: float = 1,
    transA: bool = False,
    transB: bool = False,
) -> Any:
    product = applied("Gemm", *inputs, alpha=alpha, beta=beta, transA=transA, transB=transB)
    numbers = {"alpha": activation_alpha, "beta": activation_beta, "gamma": activation_gamma}
    return _activated(activation, product, **numbers)


@rule(_OWN + "FusedMatMul")
def _(
    A: Tensor,
    B: Tensor,
    *,
    alpha: float = 1,
    transA: bool = False,
    transB: bool = False,
    transBatchA: bool = False,
    transBatchB: bool = False,
) -> Any:
    def turned(factor: Tensor, is_transposed: bool, has_rows_first: bool) -> Any:
        axes = [*range(1, factor.ndim - 1), 0, factor.ndim - 1] if has_rows_first else ()
        factor = F.transpose(factor, axes=tuple(axes)) if axes else factor
        return F.SwapAxis(factor, dim1=-2, dim2=-1) if is_transposed and factor.ndim > 1 else factor

    product = matrix_product(turned(A, transA, transBatchA), turned(B, transB, transBatchB))
    return product if alpha == 1 else product * alpha


def _gelu(approximate: str, X: Tensor, bias: Tensor | None = None) -> Any:
    return applied("Gelu", _plus(X, bias), approximate=approximate)


rule(_OWN + "Gelu", _OWN + "BiasGelu")(partial(_gelu, "none"))
rule(_OWN + "FastGelu")(partial(_gelu, "tanh"))


@rule(_OWN + "QuickGelu")
def _(X: Tensor, *, alpha: float = 1.702) -> Any:
    return X * F.sigmoid(X if alpha == 1 else X * alpha)


@rule("SimplifiedLayerNormalization")  # It puts this one into ONNX's own domain.
def _by_root_mean_square(
    X: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> Any:
    wide = cast(X, np.float32) if X._type is np.float16 else X
    axes = tuple(range(normal_axis(axis, X.ndim), X.ndim))
    inverse = F.rsqrt(F.mean(F.square(wide), axis=axes, keepdims=True) + epsilon)
    return cast(wide * inverse, scale._type) * scale, inverse


def _layer_norm(X: Tensor, gamma: Tensor, beta: Tensor | None, epsilon: float) -> Any:
    return F.LayerNorm(X, gamma, F.zeros_like(gamma) if beta is None else beta, eps=epsilon)


def _statistics(total: Tensor, epsilon: float, is_centred: bool) -> list[Any]:
    """Return the mean and the inverse deviation of each row. Hardly any model reads them."""
    mean, variance = F.moments(cast(total, np.float32), axes=(-1,), keepdims=True)
    if not is_centred:
        mean, variance = F.zeros_like(mean), variance + mean * mean
    return [mean, F.rsqrt(variance + epsilon)]


@rule(_OWN + "SkipLayerNormalization")
def _(
    X: Tensor,
    skip: Tensor,
    gamma: Tensor,
    beta: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
) -> Any:
    total = _plus(X, bias) + skip
    return _layer_norm(total, gamma, beta, epsilon), *_statistics(total, epsilon, True), total


@rule(_OWN + "SkipSimplifiedLayerNormalization")
def _(
    X: Tensor, skip: Tensor, gamma: Tensor, bias: Tensor | None = None, *, epsilon: float = 1e-12
) -> Any:
    total = _plus(X, bias) + skip
    result, _ = _by_root_mean_square(total, gamma, epsilon=epsilon)
    return result, *_statistics(total, epsilon, False), total


@rule(_OWN + "EmbedLayerNormalization")
def _(
    ids: Tensor,
    segments: Tensor | None = None,
    words: Tensor | None = None,
    places: Tensor | None = None,
    kinds: Tensor | None = None,
    gamma: Tensor | None = None,
    beta: Tensor | None = None,
    mask: Tensor | None = None,
    order: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: Any = None,
) -> Any:
    if words is None or places is None or gamma is None:
        raise ValueError("expected the embeddings of words and of positions, and gamma")
    order = F._contrib_arange_like(ids, axis=1) if order is None else order
    total = F.take(words, ids, mode="raise") + F.take(places, order, mode="raise")
    if segments is not None and kinds is not None:
        total = total + F.take(kinds, segments, mode="raise")
    lengths = F.sum(F.zeros_like(ids) if mask is None else cast(mask == 1, np.int32), axis=1)
    return _layer_norm(total, gamma, beta, epsilon), lengths, total


@rule(_OWN + "Attention")
def _(
    X: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    past: Tensor | None = None,
    added: Tensor | None = None,
    *,
    num_heads: int,
    scale: float = 0,
    unidirectional: bool = False,
    mask_filter_value: float = -10_000,
    qkv_hidden_sizes: Ints = (),
) -> Any:
    """A mask has each sample's length, or else a 1 for each key that counts, or for each pair."""
    if past is not None or unidirectional or (mask is not None and mask.ndim > 3):
        raise Unsupported("only the attention of an encoder is supported")
    require_positive(num_heads=num_heads)
    query, key, value = qkv_hidden_sizes or (weights.shape[1] // 3,) * 3
    heads = []
    for begin, size in ((0, query), (query, key), (query + key, value)):
        own = partial(F.slice_axis, axis=-1, begin=begin, end=begin + size)
        rows = _plus(matrix_product(X, own(weights)), None if bias is None else own(bias))
        rows = F.Reshape(rows, shape=(0, 0, -4, num_heads, -1))
        heads.append(F.SwapAxis(rows, dim1=1, dim2=2))
    scores = F._matmul(heads[0], F.SwapAxis(heads[1], dim1=2, dim2=3))
    scores = _plus(scores * (scale or 1 / math.sqrt(query // num_heads)), added)
    if mask is not None:
        if mask.ndim == 1:
            steps = cast(F._contrib_arange_like(cast(X, np.float32), axis=1), mask._type)
            mask = steps < F.expand_dims(mask, axis=1)
        mask = F.expand_dims(mask, axis=1) if mask.ndim == 2 else mask
        scores = scores + cast(F.expand_dims(mask, axis=1) <= 0, X._type) * mask_filter_value
    mixed = F._matmul(F.softmax(scores, axis=-1), heads[2])
    return F.Reshape(F.SwapAxis(mixed, dim1=1, dim2=2), shape=(0, 0, -3))


def _reals(inputs: tuple[Any, ...]) -> list[Tensor]:
    """Dequantise operands, each of which its scale and its zero point follow."""
    return [dequantized(*inputs[i : i + 3]) for i in range(0, len(inputs), 3)]


def _between_conversions(op: str, count: int, inputs: tuple[Any, ...], **attrs: Any) -> Any:
    """Apply an operator to `count` quantised operands. The result's scale and zero point follow."""
    scale, zero, *_ = *inputs[3 * count :], None
    result = applied(op, *_reals(inputs[: 3 * count]), **attrs)
    return quantized(result, scale, filled((), 0, inputs[0]._type) if zero is None else zero)


def _elementwise(op: str, count: int, *inputs: Tensor) -> Any:
    return _between_conversions(op, count, inputs)


for _name, _count in {"Add": 2, "Mul": 2, "Sigmoid": 1}.items():
    rule(f"{_OWN}QLinear{_name}")(partial(_elementwise, _name, _count))


@rule(_OWN + "QLinearLeakyRelu")
def _(*inputs: Tensor, alpha: float = 0.01) -> Any:
    return _between_conversions("LeakyRelu", 1, inputs, alpha=alpha)


@rule(_OWN + "QLinearSoftmax", renamed={"opset": "version"})
def _(*inputs: Tensor, axis: int = -1, version: int) -> Any:
    return _between_conversions("Softmax", 1, inputs, axis=axis, opset=version)


@rule(_OWN + "QLinearGlobalAveragePool")
def _(*inputs: Tensor, channels_last: Literal[0] = 0) -> Any:
    return _between_conversions("GlobalAveragePool", 1, inputs)


@rule(_OWN + "QLinearAveragePool")
def _(
    *inputs: Tensor,
    kernel_shape: Ints,
    auto_pad: str = "NOTSET",
    ceil_mode: bool = False,
    channels_last: Literal[0] = 0,
    count_include_pad: bool = False,
    pads: Ints = (),
    strides: Ints = (),
) -> Any:
    window = {"kernel_shape": kernel_shape, "auto_pad": auto_pad, "pads": pads, "strides": strides}
    edges = {"ceil_mode": ceil_mode, "count_include_pad": count_include_pad}
    return _between_conversions("AveragePool", 1, inputs, **window, **edges)


@rule(_OWN + "QLinearConcat")
def _(scale: Tensor, zero: Tensor, *inputs: Tensor, axis: int) -> Any:
    return quantized(F.Concat(*_reals(inputs), dim=axis), scale, zero)


@rule(_OWN + "QGemm")
def _(
    A: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    B: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    C: Tensor | None = None,
    y_scale: Tensor | None = None,
    y_zero: Tensor | None = None,
    *,
    alpha: float = 1,
    transA: bool = False,
    transB: bool = False,
) -> Any:
    factors = dequantized(A, a_scale, a_zero), dequantized(B, b_scale, b_zero, axis=1 - transB)
    bias = None if C is None else cast(C, np.float32) * (a_scale * b_scale)
    result = applied("Gemm", *factors, bias, alpha=alpha, beta=alpha, transA=transA, transB=transB)
    return result if y_scale is None else quantized(result, y_scale, y_zero)


@rule(_OWN + "MatMulIntegerToFloat")
def _product_of_bytes(
    A: Tensor,
    B: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    a_zero: Tensor | None = None,
    b_zero: Tensor | None = None,
    bias: Tensor | None = None,
) -> Any:
    factors = dequantized(A, a_scale, a_zero, axis=-2), dequantized(B, b_scale, b_zero, axis=-1)
    return _plus(matrix_product(*factors), bias)


@rule(_OWN + "DynamicQuantizeMatMul")
def _(
    A: Tensor, B: Tensor, b_scale: Tensor, b_zero: Tensor | None = None, bias: Tensor | None = None
) -> Any:
    scale, zero = F._contrib_linear_scale(A, dtype="uint8")
    return _product_of_bytes(quantized(A, scale, zero), B, scale, b_scale, zero, b_zero, bias)


@rule(_OWN + "MatMulNBits")
def _(
    A: Tensor,
    B: Tensor,
    scales: Tensor,
    zeros: Tensor | None = None,
    groups: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    K: int,
    N: int,
    bits: int = 4,
    block_size: int,
    accuracy_level: Any = None,  # How much may be lost for speed.
) -> Any:
    """Each row of the weight is packed into bytes, from the low bits up, in blocks with a scale."""
    if bits not in (2, 4, 8) or groups is not None:
        raise Unsupported("only 2, 4 or 8 bits in blocks of neighbours are supported")
    require_positive(K=K, N=N, block_size=block_size)
    blocks = -(-K // block_size)
    if B.size * 8 != N * blocks * block_size * bits:
        raise ValueError(f"expected {N} rows of {blocks} packed blocks, got the shape {B.shape}")

    def unpacked(packed: Tensor, count: int) -> Any:
        shifts = positions([8 // bits], 0, np.uint8) * bits
        fields = (reshaped(packed, (N, -1, 1)) >> shifts) & constant((1 << bits) - 1, np.uint8)
        return cast(reshaped(fields, (N, -1))[:, :count], scales._type)

    steps = reshaped(unpacked(B, blocks * block_size), (N, blocks, block_size))
    if zeros is None:
        steps = steps - (1 << bits - 1)
    else:
        zeros = unpacked(zeros, blocks) if zeros._type is np.uint8 else zeros
        steps = steps - reshaped(zeros, (N, blocks, 1))
    rows = reshaped(steps * reshaped(scales, (N, blocks, 1)), (N, -1))[:, :K]
    return _plus(F.FullyConnected(A, rows, num_hidden=N, no_bias=True, flatten=False), bias)
