"""The relatives of `Conv`: transposed, causal, deformable, and columns added into images."""

from typing import Any, Literal

from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn.windows import declared_window, per_axis
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.rules.layers import AutoPad, convolution
from mxfront.onnx._import.rules.rearranging import padded
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, reshaped


def _pad(pads: Ints, rank: int) -> Ints:
    """Return the `pad` of a layer, in MXNet's own form where both sides are alike."""
    pads = per_axis("pads", pads, 2 * rank, 0)
    return pads[:rank] if pads[:rank] == pads[rank:] else pads


def _kernel(W: Tensor, declared: Ints) -> Ints:
    if declared not in ((), W.shape[2:]):
        raise ValueError(f"expected a weight with the kernel {declared}, got the shape {W.shape}")
    return W.shape[2:]


@rule("ConvTranspose")
def _(
    X: Tensor,
    W: Tensor,
    B: Tensor | None = None,
    *,
    auto_pad: AutoPad,
    dilations: Ints = (),
    group: int,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Any:
    if len(kernel_shape) > 3 or W.ndim > 5:
        raise Unsupported("more than 3 spatial axes are not supported")
    kernel, filters, rank = _kernel(W, kernel_shape), W.shape[1] * group, W.ndim - 2
    window = declared_window(kernel, strides, dilations, (), None)
    extras = per_axis("output_padding", output_padding, rank, 0)
    pads = per_axis("pads", pads if auto_pad == "NOTSET" else (), 2 * rank, 0)
    before, after, adj, beyond = list(pads[:rank]), list(pads[rank:]), [*extras], [0] * rank
    for axis, (span, step) in enumerate(zip(window.spans, window.stride, strict=True)):
        if output_shape or auto_pad.startswith("SAME"):
            total = span + extras[axis] - step
            if output_shape:
                total += X.shape[axis + 2] * step - output_shape[axis - rank]
            before[axis] = max((total + (auto_pad != "SAME_UPPER")) // 2, 0)
            after[axis] = total - before[axis]
        if after[axis] < 0 or adj[axis] >= step:  # Our layer adds less than one stride.
            more = adj[axis] - after[axis]
            after[axis], adj[axis] = max(-more, 0), min(max(more, 0), step - 1)
            beyond[axis] = max(more, 0) - adj[axis]
    has_bias = B is not None and not any(beyond)
    result = F.Deconvolution(
        *([X, W, B] if has_bias else [X, W]),
        kernel=kernel,
        stride=strides,
        dilate=dilations,
        pad=_pad((*before, *after), rank),
        adj=tuple(adj),
        num_filter=filters,
        num_group=group,
        no_bias=not has_bias,
    )
    result = padded(result, (0,) * (rank + 4) + tuple(beyond))
    return result if has_bias or B is None else result + reshaped(B, (-1, *[1] * rank))


@rule("CausalConvWithState")
def _(
    X: Tensor,
    W: Tensor,
    B: Tensor | None = None,
    past: Tensor | None = None,
    *,
    activation: Literal["none", "silu", "swish"],
    dilation: int = 1,
) -> Any:
    held, length = (W.shape[2] - 1) * dilation, X.shape[2]
    if past is not None and past.shape[2] != held:
        raise ValueError(f"expected a state of {held} samples, got {past.shape}")
    whole = padded(X, (held, 0), axes=(2,)) if past is None else F.Concat(past, X, dim=2)
    result = convolution(whole, W, B, dilations=(dilation,), group=len(W)) if length else X
    return result if activation == "none" else result * F.sigmoid(result), whole[:, :, length:]


@rule("DeformConv")
def _(
    X: Tensor,
    W: Tensor,
    offset: Tensor,
    B: Tensor | None = None,
    mask: Tensor | None = None,
    *,
    dilations: Ints = (),
    group: int,
    kernel_shape: Ints = (),
    offset_group: int,
    pads: Ints = (),
    strides: Ints = (),
) -> Any:
    if W.ndim != 4:
        raise Unsupported("only 2 spatial axes are supported")
    if mask is None:  # The operator without one treats the images' edges in another way.
        mask = F.ones_like(F.slice(offset, begin=(None, None), end=(None, None), step=(1, 2)))
    return F._contrib_ModulatedDeformableConvolution(
        *(X, offset, mask, W, *([] if B is None else [B])),
        kernel=_kernel(W, kernel_shape),
        stride=strides,
        dilate=dilations,
        pad=_pad(pads, 2),
        num_filter=len(W),
        num_group=group,
        num_deformable_group=offset_group,
        no_bias=B is None,
    )


@rule("Col2Im")
def _(
    columns: Tensor,
    image_shape: Ints,
    block_shape: Ints,
    *,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> Any:
    if len(block_shape) > 3:
        raise Unsupported("more than 3 spatial axes are not supported")
    window = {"stride": strides, "dilate": dilations, "pad": _pad(pads, len(block_shape))}
    return F.col2im(columns, output_size=image_shape, kernel=block_shape, **window)
