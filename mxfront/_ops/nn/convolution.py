"""Convolution and Deconvolution."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mxfront._ops.accumulation import widened
from mxfront._ops.attribute_types import Ignored, Ints, Padding
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.exporting import ONNX
from mxfront._ops.inference import Claims, Shapes, Size, product, same_float, shape_like
from mxfront._ops.nn import windows_onnx
from mxfront._ops.nn.bilinear import declare_gradients
from mxfront._ops.nn.common import either, of_rank, require_positive, weighted_inputs
from mxfront._ops.nn.convolution_kernels import convolve, convolve_transposed, correlate
from mxfront._ops.nn.fused_layer import plain_layer
from mxfront._ops.nn.windows import (
    Layout,
    Window,
    channel_axis,
    channels_first,
    declared_window,
    in_layout,
    joined_shape,
    last_layout,
    legalized,
    per_axis,
    split_shape,
    weight_layout,
    window_between,
    window_counts,
    window_of,
)
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, Attrs, Operator, op, variant_of
from mxfront._ops.reshaping import transpose
from mxfront._ops.roles import QUANTIZABLE, Layer
from mxfront._ops.rules import (
    ABSORBS_ZEROS,
    BY_SAMPLE,
    SIMPLER,
    TRAINABLE,
    UNEVEN_PADDING,
    Builder,
    Margins,
    Output,
    Outputs,
    always,
    to_first,
    to_last,
    unless_vector,
)


def _per_group(name: str, total: Size, groups: int) -> Size:
    if total is not None and total % groups:
        raise ValueError(f"expected {name} to be a multiple of num_group ({groups}), got {total}")
    return None if total is None else total // groups


def _first_sizes(window: Window) -> Ints:
    """Return the sizes of data that a declared window covers with one place."""
    if not window.is_per_side:
        return window.stride
    sides = zip(window.spans, window.leading, window.trailing, strict=True)
    return tuple(span - leading - trailing for span, leading, trailing in sides)


def _convolution_shapes(
    inputs: Shapes, outputs: Shapes, *, num_filter: int, num_group: int, **attrs: Any
) -> Claims:
    window, kernel, layout = window_of(attrs), attrs["kernel"], attrs["layout"]
    require_positive(num_filter=num_filter, num_group=num_group)
    _per_group("num_filter", num_filter, num_group)
    if inputs[0] is None:
        return (), ()
    data, weight, out = _split_shapes(inputs, outputs, attrs)
    batch, channels = either(data[0], out[0]), either(data[1], product([weight[1], num_group]))
    per_group = _per_group("the channels", channels, num_group)
    # Only at stride 1 does the size of the output tell that of the data.
    sizes = tuple(
        count - 1 + first if size is None and count and step == 1 else size
        for size, count, first, step in zip(
            data[2], out[2], _first_sizes(window), window.stride, strict=True
        )
    )
    return [
        joined_shape(batch, channels, sizes, layout),
        joined_shape(num_filter, per_group, kernel, weight_layout(attrs)),
        (num_filter,),
    ], [joined_shape(batch, num_filter, window_counts(window, sizes), layout)]


def _deconvolution_shapes(
    inputs: Shapes, outputs: Shapes, *, num_filter: int, num_group: int, **attrs: Any
) -> Claims:
    window, kernel, layout = window_of(attrs), attrs["kernel"], attrs["layout"]
    pad, target_shape = attrs["pad"], attrs["target_shape"]
    require_positive(num_filter=num_filter, num_group=num_group)
    filters = _per_group("num_filter", num_filter, num_group)
    adj = per_axis("adj", attrs["adj"], len(kernel), 0)
    target = per_axis("target_shape", target_shape, len(kernel), 1) if any(target_shape) else ()
    if not target and pad == "SAME" and any(adj):
        raise ValueError(f"expected no adj with the pad 'SAME', got {adj}")
    if not target and any(extra >= step for extra, step in zip(adj, window.stride, strict=True)):
        raise ValueError(f"expected adj to be less than the stride {window.stride}, got {adj}")
    if inputs[0] is None:
        return (), ()
    data, weight, out = _split_shapes(inputs, outputs, attrs)
    batch, channels = either(data[0], out[0]), either(data[1], weight[0])
    _per_group("the channels", channels, num_group)

    counts, sizes = list(data[2]), list(target or out[2])
    firsts = _first_sizes(window)
    for axis, (count, size, step) in enumerate(zip(counts, sizes, window.stride, strict=True)):
        # The size of the output for one element of data. Each further one adds `step`.
        first = window.spans[axis] if target else firsts[axis] + adj[axis]
        if count is None:
            counts[axis] = None if target or size is None else (size - first) // step + 1
            continue
        reach = first + (count - 1) * step
        if target and max(reach, count * step if pad == "SAME" else 0) < target[axis]:
            raise ValueError(f"data of sizes {data[2]} cannot fill the target_shape {target}")
        if count < 1 or reach < 1:
            raise ValueError(f"data of sizes {data[2]} leaves no output with pad {pad}")
        sizes[axis] = size if target else reach
    return [
        joined_shape(batch, channels, tuple(counts), layout),
        joined_shape(channels, filters, kernel, weight_layout(attrs)),
        (num_filter,),
    ], [joined_shape(batch, num_filter, tuple(sizes), layout)]


def _split_shapes(inputs: Shapes, outputs: Shapes, attrs: Attrs) -> list[Any]:
    rank, layout = len(attrs["kernel"]) + 2, attrs["layout"]
    return [
        split_shape(of_rank(inputs[0], rank, "data"), layout),
        split_shape(of_rank(inputs[1], rank, "weight"), weight_layout(attrs)),
        split_shape(of_rank(outputs[0], rank, "the output"), layout),
    ]


def _operands(layout: Layout | None, *arrays: Array) -> list[Array]:
    return [channels_first(widened(array), layout) for array in arrays]


def _finished(result: Array, bias: Array | None, layout: Layout | None) -> Array:
    if bias is not None:
        result += bias.reshape(-1, *[1] * (result.ndim - 2))
    return in_layout(result, layout)


@op(infer=_convolution_shapes, dtype=same_float, inputs=weighted_inputs, aliases=["Convolution_v1"])
def Convolution(
    data: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    kernel: Ints,
    stride: Ints = (),
    dilate: Ints = (),
    pad: Padding = (),
    num_filter: int,
    num_group: int = 1,
    workspace: Ignored = None,
    no_bias: bool = False,
    cudnn_tune: Ignored = None,
    cudnn_off: Ignored = None,
    layout: Layout | None = None,
) -> Array:
    """Slide filters over 1 to 3 spatial axes, without mirroring them.

    `data` is (batch, channel, *spatial) and `weight` (num_filter, channel / num_group, *kernel);
    a `layout` that ends in C moves the second axis of both to the end. `pad` is one value, one
    per axis, one per side (all leading sides, then all trailing), "SAME" or "VALID". Along each
    axis the output has (padded size - dilate * (kernel - 1) - 1) // stride + 1 elements.
    """
    data, weight = _operands(layout, data, weight)
    window = legalized(declared_window(kernel, stride, dilate, pad, layout), data.shape[2:])
    return _finished(convolve(data, weight, window, num_group), bias, layout)


@SIMPLER.rule(Convolution)
def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output | None:
    (data, weight, *bias), rank = inputs, len(attrs["kernel"]) + 2
    is_first = channel_axis(attrs["layout"]) == 1
    if is_first:
        data = B(transpose, data, axes=to_last(rank))
    else:
        weight = B(transpose, weight, axes=to_first(rank))
    sizes = {"filters": attrs["num_filter"], "num_group": attrs["num_group"]}
    result = plain_layer(B, [data, weight, *bias], window_of(attrs), reading="images", **sizes)
    return B(transpose, result, axes=to_first(rank)) if is_first else result


@ABSORBS_ZEROS.rule(Convolution)
def _(operation: Operation, margins: Margins) -> Operation | None:
    attrs = operation.attrs
    if attrs["pad"] == "SAME" or any(len(side) != len(attrs["kernel"]) + 2 for side in margins):
        return None
    (*other_before, before), (*other_after, after) = (
        split_shape(side, attrs["layout"]) for side in margins
    )
    if any((*other_before, *other_after)):
        return None
    window = window_of(attrs)
    leading = tuple(map(sum, zip(window.leading, before, strict=True)))
    trailing = tuple(map(sum, zip(window.trailing, after, strict=True)))
    pad = leading if leading == trailing else leading + trailing
    return bind(operation.op, operation.given | {"pad": pad})


ONNX[Convolution] = windows_onnx.convolution
BY_SAMPLE[Convolution] = unless_vector
QUANTIZABLE[Convolution] = lambda attrs: Layer(
    channel_axis(attrs["layout"]), len(attrs["kernel"]) + 2, attrs["num_group"]
)
UNEVEN_PADDING[Convolution] = always(0)


@op(infer=_deconvolution_shapes, dtype=same_float, inputs=weighted_inputs)
@variant_of(Convolution, before="num_filter")
def Deconvolution(
    data: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    adj: Ints = (),
    target_shape: Ints = (),
    num_group: int,
    no_bias: bool = True,
    result_shape: Ints,
    **attrs: Any,
) -> Array:
    """Apply the transpose of a convolution, which enlarges 1 to 3 spatial axes.

    `weight` is (channel, num_filter / num_group, *kernel). Along each axis the output has
    (size - 1) * stride + dilate * (kernel - 1) + 1 + adj elements, less the `pad` of both sides,
    which is given as for `Convolution`; with "SAME" it has size * stride. A `target_shape` gives
    those sizes directly, and overrides `adj` and the numbers in `pad`.
    """
    layout = attrs["layout"]
    data, weight = _operands(layout, data, weight)
    sizes = split_shape(result_shape, layout)[2]
    counts = data.shape[2:] if any(target_shape) else None
    window = legalized(window_of(attrs), sizes, counts=counts)
    return _finished(convolve_transposed(data, weight, window, num_group, sizes), bias, layout)


ONNX[Deconvolution] = windows_onnx.deconvolution
BY_SAMPLE[Deconvolution] = unless_vector
UNEVEN_PADDING[Deconvolution] = lambda attrs, padding: "cut"


_OF_LAYERS = ("num_filter", "workspace", "no_bias", "cudnn_tune", "cudnn_off")


def _third_of(name: str, doc: str, compute: Callable[..., Array], data: int, out: int) -> Operator:
    """Declare the operator for one of the three arrays, whose shape is that of `like`.

    `data` and `out` are the positions among the inputs of those arrays, or of their stand-in.
    """

    @variant_of(Convolution, without=_OF_LAYERS)
    def kernel(
        lhs: Array,
        rhs: Array,
        like: Array,
        *,
        centred: bool = False,
        turned: bool = False,
        **attrs: Any,
    ) -> Array:
        arrays, layout, groups = (lhs, rhs, like), attrs["layout"], attrs["num_group"]
        layouts = [None if turned and i not in (data, out) else layout for i in range(3)]
        sizes, counts = (split_shape(arrays[i].shape, layout)[2] for i in (data, out))
        window = window_between(attrs, sizes, counts, centred)
        operands = *_operands(layouts[0], lhs), *_operands(layouts[1], rhs)
        return in_layout(compute(*operands, window, groups, sizes), layouts[2])

    return op(name=name, doc=doc, infer=shape_like(2), dtype=same_float)(kernel)


def _ignoring_sizes(compute: Callable[[Array, Array, Window, int], Array]) -> Callable[..., Array]:
    return lambda lhs, rhs, window, groups, sizes: compute(lhs, rhs, window, groups)


_output = _third_of(
    "_convolution_output",
    "Return a convolution's output, given its data and weight.",
    _ignoring_sizes(convolve),
    data=0,
    out=2,
)
_data_gradient = _third_of(
    "_convolution_data_gradient",
    "Return the gradient of a convolution's data, given that of its output, and its weight.",
    convolve_transposed,
    data=2,
    out=0,
)
_weight_gradient = _third_of(
    "_convolution_weight_gradient",
    "Return the gradient of a convolution's weight, given that of its output, and its data.",
    _ignoring_sizes(correlate),
    data=1,
    out=0,
)
declare_gradients(Convolution, _output, _data_gradient, _weight_gradient)


def _geometry(attrs: Attrs) -> dict[str, Any]:
    """Return the attributes for an internal operator, given those of a deconvolution."""
    shared = {name: attrs[name] for name in _output.attributes if name in attrs}
    return {"centred": any(attrs["target_shape"]), **shared}


@Deconvolution.gradient("data")
def _(F: Ops, grad: Value, weight: Value, data_like: Value, **attrs: Any) -> Value:
    return F._convolution_output(grad, weight, data_like, **_geometry(attrs))


@Deconvolution.gradient("weight")
def _(F: Ops, grad: Value, data: Value, weight_like: Value, **attrs: Any) -> Value:
    return F._convolution_weight_gradient(data, grad, weight_like, **_geometry(attrs))


@Convolution.gradient("bias")
@Deconvolution.gradient("bias")
def _(F: Ops, grad: Value, *, layout: Layout | None) -> Value:
    return F.sum(grad, axis=channel_axis(layout), exclude=True)


def _turned(layer: Operator) -> Operator:
    """Return a layer for channel-last images and a channel-first weight. Only passes make it."""

    @variant_of(layer)
    def kernel(
        data: Array, weight: Array, bias: Array | None = None, *, turned: bool = True, **attrs: Any
    ) -> Any:
        return layer(data, np.moveaxis(weight, 1, -1), bias, **attrs)

    twin = Operator(kernel, layer.traits | {"name": layer.name})
    twin.gradients = layer.gradients

    @TRAINABLE.rule(layer)
    def _(B: Builder, inputs: Outputs, attrs: Attrs) -> Output | None:
        rank = len(attrs["kernel"]) + 2
        if channel_axis(attrs["layout"]) != 1:
            return None
        data = B(transpose, inputs[0], axes=to_last(rank))
        result = B(twin, data, *inputs[1:], **attrs | {"layout": last_layout(rank)})
        return B(transpose, result, axes=to_first(rank))

    return twin


TURNED_CONVOLUTION, TURNED_DECONVOLUTION = map(_turned, (Convolution, Deconvolution))
SIMPLER[Deconvolution] = TRAINABLE[Deconvolution]
