"""Normalisations over the places of a channel, and over neighbouring channels."""

from typing import Any

from mxfront._ops.nn.common import require_positive
from mxfront.numpy._function import F
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, filled, reshaped


@rule("InstanceNormalization")
def _(data: Tensor, scale: Tensor, B: Tensor, *, epsilon: float) -> Any:
    return F.InstanceNorm(data, scale, B, eps=epsilon)


@rule("GroupNormalization", since=18)
def _(X: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float, num_groups: int) -> Any:
    return F.GroupNorm(X, scale, bias, num_groups=num_groups, eps=epsilon)


@rule("GroupNormalization", since=21)
def _(
    X: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float, num_groups: int, stash_type: int
) -> Any:
    """Each channel now has its own scale and bias. Statistics are never narrower than float32."""
    plain = (filled((num_groups,), value, X._type) for value in (1, 0))
    scale, bias = (reshaped(each, (-1, *[1] * (X.ndim - 2))) for each in (scale, bias))
    return F.GroupNorm(X, *plain, num_groups=num_groups, eps=epsilon) * scale + bias


@rule("LRN")
def _(X: Tensor, *, alpha: float, beta: float, bias: float, size: int) -> Any:
    require_positive(size=size)
    if size % 2:
        return F.LRN(X, alpha=alpha, beta=beta, knorm=bias, nsize=size)
    # An even number of channels has one more after the element's own than before.
    pad = (size // 2 - 1, 0, size // 2, 0)
    planes = F.Reshape(F.expand_dims(F.square(X), axis=1), shape=(0, 0, 0, -1))
    sums = F.reshape_like(F.Pooling(planes, pool_type="sum", kernel=(size, 1), pad=pad), X)
    return X * (sums * (alpha / size) + bias) ** -beta
