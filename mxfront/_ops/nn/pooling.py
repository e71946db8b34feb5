"""Pooling: the maximum, mean, sum or p-norm of each window of each channel."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from mxfront._ops.accumulation import in_float32, widened
from mxfront._ops.attribute_types import Ignored, Ints, Padding
from mxfront._ops.derivative import Ops, Value, calling
from mxfront._ops.exporting import ONNX, Model, Tensor
from mxfront._ops.inference import Claims, Shape, Shapes, same_float, shape_like
from mxfront._ops.nn import pooling_kernels as kernels
from mxfront._ops.nn import windows_onnx
from mxfront._ops.nn.common import either, of_rank, require_rank
from mxfront._ops.nn.exporting import padded
from mxfront._ops.nn.windows import (
    Convention,
    Layout,
    Window,
    channel_axis,
    channels_first,
    declared_window,
    in_layout,
    joined_shape,
    last_layout,
    legalized,
    split_shape,
    window_counts,
)
from mxfront._ops.registry import Array, Attrs, Operator, op, variant_of
from mxfront._ops.roles import ROLE, Role
from mxfront._ops.rules import BY_SAMPLE, CHANNELS_LAST, UNEVEN_PADDING, always, unless_vector


class Geometry(NamedTuple):
    """The attributes that place the windows."""

    kernel: Ints
    global_pool: bool
    pooling_convention: Convention
    stride: Ints
    pad: Padding
    layout: Layout | None = None

    @classmethod
    def among(cls, attrs: Attrs) -> "Geometry":
        """Pick the geometry out of an operator's attributes."""
        return cls(**{name: attrs[name] for name in cls._fields if name in attrs})

    def declared(self) -> Window:
        """Return the window as the attributes give it. Global pooling has none."""
        pad = self.pad if any(self.pad) else ()  # Zeros need not match the kernel's rank.
        if pad and self.pooling_convention == "same":
            raise ValueError(f"expected no pad with the convention 'same', got {pad}")
        if pad == "SAME" and self.pooling_convention == "full":
            raise ValueError("expected the convention 'valid' with the pad 'SAME', got 'full'")
        return declared_window(self.kernel, self.stride, (), pad, self.layout)

    def window(self, sizes: Ints) -> Window:
        """Return the window for data of these spatial sizes."""
        if self.global_pool:
            return declared_window(sizes, (), (), (), self.layout)
        return legalized(self.declared(), sizes, self.pooling_convention)

    def divisors(self, sizes: Ints, count_include_pad: bool | None, dtype: Any) -> Array:
        """Return what makes means of the sums. The padding that a convention adds never counts."""
        counted = count_include_pad is not False and not self.global_pool
        margins = legalized(self.declared(), sizes).padding if counted else (0, 0) * len(sizes)
        return np.maximum(kernels.overlaps(self.window(sizes), sizes, margins), 1).astype(dtype)


def _pooling_shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    geometry, data = Geometry.among(attrs), inputs[0]
    window = None if geometry.global_pool else geometry.declared()
    if attrs["pool_type"] == "lp" and (attrs["p_value"] or 0) < 1:
        raise ValueError(f"expected at least 1 for p_value, got {attrs['p_value']}")
    if data is None:
        return (), ()
    require_rank(data, 3)
    rank = len(window.kernel) + 2 if window else len(geometry.layout or data)
    batch, channels, sizes = split_shape(of_rank(data, rank, "data"), geometry.layout)
    out = split_shape(of_rank(outputs[0], rank, "the output"), geometry.layout)
    batch, channels = either(batch, out[0]), either(channels, out[1])
    counts: Shape = (1,) * len(sizes)
    if window:
        counts = window_counts(window, sizes, geometry.pooling_convention)
    return (
        [joined_shape(batch, channels, sizes, geometry.layout)],
        [joined_shape(batch, channels, counts, geometry.layout)],
    )


@op(infer=_pooling_shapes, dtype=same_float)
def Pooling(
    data: Array,
    *,
    kernel: Ints = (),
    pool_type: Literal["max", "avg", "sum", "lp"] = "max",
    global_pool: bool = False,
    cudnn_off: Ignored = None,
    pooling_convention: Convention = "valid",
    stride: Ints = (),
    pad: Padding = (),
    p_value: int | None = None,
    count_include_pad: bool | None = None,
    layout: Layout | None = None,
) -> Array:
    """Reduce each window over 1 to 3 spatial axes, or with `global_pool` each whole channel.

    `pad` is one value, one per axis, one per side (all leading sides, then all trailing), "SAME"
    or "VALID". Along each axis the output has (padded size - kernel) / stride + 1 elements, rounded
    down by the convention "valid" and up by "full". With "same" it has size / stride, rounded up.
    "lp" gives sum(x ** p_value) ** (1 / p_value). "avg" counts the zeros of `pad`, unless
    `count_include_pad` is False.
    """
    geometry = Geometry(kernel, global_pool, pooling_convention, stride, pad, layout)
    data = channels_first(data if pool_type == "max" else widened(data), layout)
    window = geometry.window(data.shape[2:])
    if pool_type == "max":
        result = kernels.max_pool(data, window)
    elif pool_type == "lp" and p_value:
        sums = kernels.sum_pool(data**p_value, window)
        result = np.copysign(np.abs(sums) ** (1 / p_value), sums)
    else:
        result = kernels.sum_pool(data, window)
        if pool_type == "avg":
            result /= geometry.divisors(data.shape[2:], count_include_pad, data.dtype)
    return in_layout(result, layout)


@Pooling.gradient
def _(
    F: Ops, grad: Value, out: Value, data: Value, *, pool_type: str, p_value: int, **attrs: Any
) -> Value:
    geometry = Geometry.among(attrs)._asdict()
    if pool_type == "max":
        return F._scatter_maxima(grad, data, **geometry)
    if pool_type == "avg":
        counting = {"average": True, "count_include_pad": attrs["count_include_pad"]}
        return F._unpool(grad, data, **geometry, **counting)
    if pool_type == "sum" or p_value == 1:
        return F._unpool(grad, data, **geometry)
    return _lp_gradient(F, grad, out, data, p_value=p_value, geometry=geometry)


@in_float32
def _lp_gradient(
    F: Ops, grad: Value, out: Value, data: Value, *, p_value: int, geometry: Attrs
) -> Value:
    shares = grad * (out != 0) / (out + (out == 0)) ** (p_value - 1)
    return F._unpool(shares, data, **geometry) * data ** (p_value - 1)


@CHANNELS_LAST.rule(Pooling)
def _(attrs: Attrs, rank: int) -> Attrs | None:
    return {"layout": last_layout(rank)} if channel_axis(attrs["layout"]) == 1 else None


@UNEVEN_PADDING.rule(Pooling)
def _(attrs: Attrs, padding: Ints) -> float | None:
    if attrs["pool_type"] == "max":
        # A window of nothing but padding gives the lowest finite number, which no `Pad` names.
        touching = all(pad < k for pad, k in zip(padding, attrs["kernel"] * 2, strict=False))
        return -math.inf if touching else None
    return None if attrs["pool_type"] == "avg" and attrs["count_include_pad"] is False else 0


@ONNX.rule(Pooling)
def _(W: Model, data: Tensor, **attrs: Any) -> Tensor:
    window = None if attrs["global_pool"] else Geometry.among(attrs).declared()
    return windows_onnx.pooling(W, data, window, **attrs)


BY_SAMPLE[Pooling] = unless_vector
_ROLES: dict[str, Role] = {"max": "selection", "avg": "mean"}
ROLE[Pooling] = lambda attrs: _ROLES.get(attrs["pool_type"])


@op(infer=_pooling_shapes, dtype=same_float)
def Pooling_v1(
    data: Array,
    *,
    kernel: Ints = (),
    pool_type: Literal["max", "avg", "sum"] = "max",
    global_pool: bool = False,
    pooling_convention: Literal["valid", "full"] = "valid",
    stride: Ints = (),
    pad: Padding = (),
) -> Array:
    """Pool by MXNet's older rules.

    Unlike in `Pooling`, the zeros of `pad` take part in a maximum, and a mean always divides by
    the size of the kernel.
    """
    sizes = data.shape[2:]
    geometry = Geometry(kernel, global_pool, pooling_convention, stride, pad)
    window = geometry.window(sizes)
    if pool_type != "max":
        sums = kernels.sum_pool(widened(data), window)
        return sums / math.prod(window.kernel) if pool_type == "avg" else sums
    if not global_pool:
        declared = legalized(geometry.declared(), sizes)
        data = declared.padded(data)
        window = legalized(
            declared._replace(padding=(0, 0) * len(sizes)), data.shape[2:], pooling_convention
        )
    return kernels.max_pool(data, window)


@Pooling_v1.gradient
def _(F: Ops, grad: Value, out: Value, data: Value, *, pool_type: str, **attrs: Any) -> Value:
    geometry = Geometry.among(attrs)._asdict()
    if pool_type == "max":
        return F._scatter_maxima(grad * (out == F.Pooling(data, **geometry)), data, **geometry)
    if pool_type == "sum" or attrs["global_pool"]:
        return F._unpool(grad, data, **geometry, average=pool_type == "avg")
    return F._unpool(grad / math.prod(attrs["kernel"]), data, **geometry)


@ONNX.rule(Pooling_v1)
def _(W: Model, data: Tensor, *, attrs: Attrs) -> Tensor:
    if attrs["global_pool"] or attrs["pool_type"] == "sum":
        return W.apply(Pooling, data, **attrs)
    window, convention = Geometry.among(attrs).declared(), attrs["pooling_convention"]
    if attrs["pool_type"] == "avg":
        return windows_onnx.means(W, data, window, windows_onnx.sides(W, window, data, convention))
    data = padded(W, data, windows_onnx.sides(W, window, data))
    return W.apply(Pooling, data, **attrs | {"pad": ()})


UNEVEN_PADDING[Pooling_v1] = always(0)


@op(infer=shape_like(1), dtype=same_float)
@variant_of(Pooling, without=("pool_type", "cudnn_off", "p_value"))
def _unpool(data: Array, like: Array, *, average: bool = False, **attrs: Any) -> Array:
    """Apply the transpose of pooling `like` by sums, or by means."""
    geometry, layout = Geometry.among(attrs), attrs["layout"]
    data, sizes = channels_first(widened(data), layout), split_shape(like.shape, layout)[2]
    if average:
        data = data / geometry.divisors(sizes, attrs["count_include_pad"], data.dtype)
    return in_layout(kernels.sum_pool_transposed(data, geometry.window(sizes), sizes), layout)


@_unpool.gradient
def _(F: Ops, grad: Value, *, average: bool, count_include_pad: bool | None, **attrs: Any) -> Value:
    kind = {"pool_type": "avg" if average else "sum", "count_include_pad": count_include_pad}
    return F.Pooling(grad, **kind, **Geometry.among(attrs)._asdict())


def _at_maxima(name: str, doc: str, move: Callable[..., Array], infer: Any) -> Operator:
    @variant_of(_unpool, without=("average", "count_include_pad"))
    def kernel(values: Array, data: Array, **attrs: Any) -> Array:
        geometry, layout = Geometry(**attrs), attrs["layout"]
        values, data = (channels_first(widened(array), layout) for array in (values, data))
        return in_layout(move(values, data, geometry.window(data.shape[2:])), layout)

    return op(name=name, doc=doc, infer=infer, dtype=same_float)(kernel)


def _gathered_shapes(inputs: Shapes, outputs: Shapes, **attrs: Any) -> Claims:
    return inputs[::-1], _pooling_shapes(inputs[1:], outputs, pool_type="max", **attrs)[1]


_scatter = _at_maxima(
    "_scatter_maxima",
    "Add each of `values` to the place of its window's first maximum in `data`.",
    kernels.scatter_maxima,
    shape_like(1),
)
_gather = _at_maxima(
    "_gather_maxima",
    "Pick from `values` at the place of each window's first maximum in `data`.",
    kernels.gather_maxima,
    _gathered_shapes,
)
_scatter.gradient(calling(_gather, "grad", "data"))
_gather.gradient(calling(_scatter, "grad", "data"))
