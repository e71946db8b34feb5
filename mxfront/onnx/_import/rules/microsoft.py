"""The fused operators that ONNX Runtime's optimiser writes into models."""

import math
from functools import partial
from typing import Any

import numpy as np

from mxfront._ops.attribute_types import Floats, Ints
from mxfront._ops.inference import normal_axis
from mxfront._ops.nn.common import require_positive
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.rules.layers import convolution, matrix_product
from mxfront.onnx._import.rules.quantized import with_window
from mxfront.onnx._import.table import applied, rule
from mxfront.onnx._import.tensors import Tensor, cast

DOMAIN = "com.microsoft."
# Those that a layer may take over, and the names of their numbers.
_ACTIVATIONS = {
    **dict.fromkeys(("Relu", "Sigmoid", "Tanh", "Softplus", "Softsign"), ()),
    **dict.fromkeys(("LeakyRelu", "Elu"), ("alpha",)),
    "HardSigmoid": ("alpha", "beta"),
    "Selu": ("alpha", "gamma"),
    "Clip": ("min", "max"),
}


def plus(data: Tensor, other: Tensor | None) -> Any:
    """Add what may be absent."""
    return data if other is None else applied("Add", data, other)


def _activated(name: str, data: Tensor, **numbers: Any) -> Any:
    if name not in _ACTIVATIONS:
        raise Unsupported(f"the activation {name!r:.80} is not supported")
    own: dict[str, Any] = {key: numbers.get(key) for key in _ACTIVATIONS[name]}
    return applied(name, data, **own)


@rule(DOMAIN + "FusedConv")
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
    result = plus(convolution(X, W, B, **window), Z)
    numbers = dict(zip(_ACTIVATIONS.get(activation, ()), activation_params, strict=False))
    return _activated(activation, result, **numbers) if activation else result


@rule(DOMAIN + "FusedGemm")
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


@rule(DOMAIN + "FusedMatMul")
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
    return applied("Gelu", plus(X, bias), approximate=approximate)


rule(DOMAIN + "Gelu", DOMAIN + "BiasGelu")(partial(_gelu, "none"))
rule(DOMAIN + "FastGelu")(partial(_gelu, "tanh"))


@rule(DOMAIN + "QuickGelu")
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


@rule(DOMAIN + "SkipLayerNormalization")
def _(
    X: Tensor,
    skip: Tensor,
    gamma: Tensor,
    beta: Tensor | None = None,
    bias: Tensor | None = None,
    *,
    epsilon: float = 1e-12,
) -> Any:
    total = plus(X, bias) + skip
    return _layer_norm(total, gamma, beta, epsilon), *_statistics(total, epsilon, True), total


@rule(DOMAIN + "SkipSimplifiedLayerNormalization")
def _(
    X: Tensor, skip: Tensor, gamma: Tensor, bias: Tensor | None = None, *, epsilon: float = 1e-12
) -> Any:
    total = plus(X, bias) + skip
    result, _ = _by_root_mean_square(total, gamma, epsilon=epsilon)
    return result, *_statistics(total, epsilon, False), total


@rule(DOMAIN + "EmbedLayerNormalization")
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


@rule(DOMAIN + "Attention")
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
        rows = plus(matrix_product(X, own(weights)), None if bias is None else own(bias))
        rows = F.Reshape(rows, shape=(0, 0, -4, num_heads, -1))
        heads.append(F.SwapAxis(rows, dim1=1, dim2=2))
    scores = F._matmul(heads[0], F.SwapAxis(heads[1], dim1=2, dim2=3))
    scores = plus(scores * (scale or 1 / math.sqrt(query // num_heads)), added)
    if mask is not None:
        if mask.ndim == 1:
            steps = cast(F._contrib_arange_like(cast(X, np.float32), axis=1), mask._type)
            mask = steps < F.expand_dims(mask, axis=1)
        mask = F.expand_dims(mask, axis=1) if mask.ndim == 2 else mask
        scores = scores + cast(F.expand_dims(mask, axis=1) <= 0, X._type) * mask_filter_value
    mixed = F._matmul(F.softmax(scores, axis=-1), heads[2])
    return F.Reshape(F.SwapAxis(mixed, dim1=1, dim2=2), shape=(0, 0, -3))
