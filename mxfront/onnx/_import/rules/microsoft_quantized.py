"""The operators on integers that ONNX Runtime's quantiser writes into models."""

from functools import partial
from typing import Any, Literal

import numpy as np

from mxfront._ops.attribute_types import Floats, Ints
from mxfront._ops.nn.common import require_positive
from mxfront._ops.registry import Array
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.rules.layers import matrix_product
from mxfront.onnx._import.rules.microsoft import DOMAIN, plus
from mxfront.onnx._import.rules.quantized import dequantized, quantized
from mxfront.onnx._import.rules.recurrent import layer
from mxfront.onnx._import.table import applied, rule
from mxfront.onnx._import.tensors import Tensor, cast, constant, filled, positions, reshaped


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
    rule(f"{DOMAIN}QLinear{_name}")(partial(_elementwise, _name, _count))


@rule(DOMAIN + "QLinearLeakyRelu")
def _(*inputs: Tensor, alpha: float = 0.01) -> Any:
    return _between_conversions("LeakyRelu", 1, inputs, alpha=alpha)


@rule(DOMAIN + "QLinearSoftmax", renamed={"opset": "version"})
def _(*inputs: Tensor, axis: int = -1, version: int) -> Any:
    return _between_conversions("Softmax", 1, inputs, axis=axis, opset=version)


@rule(DOMAIN + "QLinearGlobalAveragePool")
def _(*inputs: Tensor, channels_last: Literal[0] = 0) -> Any:
    return _between_conversions("GlobalAveragePool", 1, inputs)


@rule(DOMAIN + "QLinearAveragePool")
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


@rule(DOMAIN + "QLinearConcat")
def _(scale: Tensor, zero: Tensor, *inputs: Tensor, axis: int) -> Any:
    return quantized(F.Concat(*_reals(inputs), dim=axis), scale, zero)


@rule(DOMAIN + "QGemm")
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


@rule(DOMAIN + "MatMulIntegerToFloat")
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
    return plus(matrix_product(*factors), bias)


@rule(DOMAIN + "DynamicQuantizeMatMul")
def _(
    A: Tensor, B: Tensor, b_scale: Tensor, b_zero: Tensor | None = None, bias: Tensor | None = None
) -> Any:
    scale, zero = F._contrib_linear_scale(A, dtype="uint8")
    return _product_of_bytes(quantized(A, scale, zero), B, scale, b_scale, zero, b_zero, bias)


@rule(DOMAIN + "QAttention")
def _(
    X: Tensor,
    weights: Tensor,
    bias: Tensor,
    x_scale: Tensor,
    w_scale: Tensor,
    mask: Tensor | None = None,
    x_zero: Tensor | None = None,
    w_zero: Tensor | None = None,
    *,
    num_heads: int,
    scale: float = 0,
    unidirectional: bool = False,
    mask_filter_value: float = -10_000,
) -> Any:
    factors = dequantized(X, x_scale, x_zero), dequantized(weights, w_scale, w_zero, axis=-1)
    attrs: dict[str, Any] = {"num_heads": num_heads, "scale": scale}
    attrs |= {"unidirectional": unidirectional, "mask_filter_value": mask_filter_value}
    return applied(DOMAIN + "Attention", *factors, bias, mask, **attrs)


def _gates(weight: Tensor, scale: Array, zero: Array) -> Tensor:
    """Return an LSTM's weight from its transpose, with a scale for each direction or each unit."""
    rows = F.SwapAxis(weight, dim1=1, dim2=2)
    facts = constant(scale.ravel()), constant(zero.ravel())
    return reshaped(dequantized(reshaped(rows, (scale.size, -1)), *facts, axis=0), rows.shape)


def _rounded(x: Tensor) -> Any:
    """Return the nearest of 256 numbers that span `x`."""
    facts = F._contrib_linear_scale(x, dtype="uint8")
    return dequantized(quantized(x, *facts), *facts)


@rule(DOMAIN + "DynamicQuantizeLSTM")
def _(
    X: Tensor,
    W: Tensor,
    R: Tensor,
    B: Tensor | None = None,
    lengths: Tensor | None = None,
    initial_h: Tensor | None = None,
    initial_c: Tensor | None = None,
    P: Tensor | None = None,
    w_scale: Array | None = None,
    w_zero: Array | None = None,
    r_scale: Array | None = None,
    r_zero: Array | None = None,
    *,
    activations: tuple[str, ...] = (),
    activation_alpha: Floats = (),
    activation_beta: Floats = (),
    clip: float | None = None,
    direction: Literal["forward", "reverse", "bidirectional"] = "forward",
    hidden_size: int | None = None,
    input_forget: bool = False,
) -> Any:
    if w_scale is None or w_zero is None or r_scale is None or r_zero is None:
        raise ValueError("expected a scale and a zero point for each weight")
    weights = _gates(W, w_scale, w_zero), _gates(R, r_scale, r_zero)
    return layer(
        "LSTM", _rounded, X, *weights, B, lengths, initial_h, initial_c, P,
        activations=activations, activation_alpha=activation_alpha, activation_beta=activation_beta,
        clip=clip, direction=direction, hidden_size=hidden_size, input_forget=input_forget,
    )  # fmt: skip


@rule(DOMAIN + "MatMulNBits")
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
    return plus(F.FullyConnected(A, rows, num_hidden=N, no_bias=True, flatten=False), bias)
