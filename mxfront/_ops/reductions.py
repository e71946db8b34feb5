"""Sums, extremes and the like over axes, and the operators that undo a broadcast."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np

from mxfront._core.dtypes import FLOATS, as_dtype
from mxfront._ops import axes_onnx
from mxfront._ops import reductions_onnx as onnx
from mxfront._ops.accumulation import (
    FEW_TERMS,
    accumulator,
    exactly,
    in_float32,
    needs_double,
    widened,
)
from mxfront._ops.attribute_types import Axes, DType, Ints
from mxfront._ops.axes_onnx import squeezed
from mxfront._ops.derivative import Gradients, Ops, Value, Values, adjoint_of, calling
from mxfront._ops.exporting import ONNX, Model, Tensor, Unexportable
from mxfront._ops.inference import (
    Claims,
    DTypes,
    Shape,
    dtype_attribute,
    dtype_like,
    from_ranked,
    normal_axes,
    normal_axis,
    product,
    same_dtype,
    shape_like,
)
from mxfront._ops.plan import LOOP, Loop, Plan
from mxfront._ops.registry import Array, Attrs, Function, Operator, op
from mxfront._ops.rules import (
    BATCHED,
    CHANNELS_LAST,
    OBSOLETE,
    SINGLE_ELEMENT,
    Batch,
    moved_axes,
    on_axes,
    stretching,
)

_LOOPS = frozenset(("sum", "mean", "prod", "max", "min"))
_IN_ONNX: dict[str, Function] = {
    "sum": onnx.summed,
    "mean": onnx.averaged,
    "prod": onnx.multiplied,
    **dict.fromkeys(("max", "_amax"), onnx.greatest),
    **dict.fromkeys(("min", "_amin"), onnx.smallest),
    "nansum": partial(onnx.without_nan, onnx.summed, 0),
    "nanprod": partial(onnx.without_nan, onnx.multiplied, 1),
    "_square_sum": onnx.squares,
}


@lru_cache(1024)
def reduced_axes(rank: int, axis: Ints | int | None, exclude: bool = False) -> tuple[int, ...]:
    """Return the axes that a reduction removes. No axis, or an empty tuple, means all."""
    if axis is None or axis == ():
        return tuple(range(rank))
    named = normal_axes([axis] if isinstance(axis, int) else axis, rank)
    return tuple(i for i in range(rank) if (i in named) != exclude)


def reduced_shape(
    data: Shape, *, axis: Ints | int | None, keepdims: bool, exclude: bool = False
) -> Shape:
    """Return the shape of a reduction's result."""
    axes = reduced_axes(len(data), axis, exclude)
    return tuple(
        1 if i in axes else size for i, size in enumerate(data) if keepdims or i not in axes
    )


def stretched_axes(shape: Ints, target: Ints) -> Ints:
    """Return the axes of `target` along which a shape is stretched when it is broadcast to that."""
    shape = (1,) * (len(target) - len(shape)) + shape
    return tuple(i for i, size in enumerate(target) if shape[i] != size)


def _reduces_all(attrs: Attrs) -> bool:
    return not (attrs["axis"] or attrs["keepdims"])


def _reduction_loop(name: str, plan: Plan) -> Loop | None:
    shape, attrs = plan.shapes[0], plan.operation.attrs
    axes = reduced_axes(len(shape), attrs["axis"], attrs["exclude"])
    if not axes or axes[-1] - axes[0] >= len(axes) or 0 in shape:
        return None
    first, last = axes[0], axes[-1] + 1
    extents = math.prod(shape[:first]), math.prod(shape[first:last]), math.prod(shape[last:])
    return Loop(name, extents=extents)


def _over_batch(batch: Batch, rank: int) -> Attrs:
    """Return the attributes that name an example's reduced axes in a batch."""
    axes = reduced_axes(rank, batch.attrs["axis"], batch.attrs.get("exclude", False))
    return {"axis": tuple(axis + 1 for axis in axes)} | dict.fromkeys(
        batch.attrs.keys() & {"exclude"}, False
    )


def batched_reduction(batch: Batch) -> Any:
    """The `BATCHED` rule of an operator that works over the axes `axis`, by default all."""
    attrs = _over_batch(batch, len(batch.shapes[0]))
    return (
        batch.again(*map(batch.full, range(len(batch.inputs))), **attrs) if attrs["axis"] else None
    )


def batched_position(batch: Batch) -> Any:
    """The `BATCHED` rule of an operator that works along one `axis`, by default of all elements."""
    if batch.attrs["axis"] is not None:
        return on_axes("axis")(batch)
    return batch.again(
        batch.reshaped(batch.full(0), (batch.size, math.prod(batch.shapes[0]))), axis=1
    )


def reduction(
    name: str, function: Callable[..., Any], doc: str, rule: Function, aliases: Sequence[str] = ()
) -> Operator:
    """Declare a reduction. `function` takes an array, a tuple of axes and `keepdims`."""

    def kernel(
        data: Array, *, axis: Axes = None, keepdims: bool = False, exclude: bool = False
    ) -> Any:
        return function(data, reduced_axes(data.ndim, axis, exclude), keepdims=keepdims)

    operator = op(
        name=name,
        aliases=aliases,
        methods=[] if name.startswith("_") else [name],
        doc=f"{doc} over `axis` (default: all), or with `exclude` over the other axes.",
        infer=from_ranked(reduced_shape),
    )(kernel)
    operator.gradient(rule)
    SINGLE_ELEMENT[operator], BATCHED[operator] = _reduces_all, batched_reduction
    CHANNELS_LAST[operator] = moved_axes("axis", only_if="keepdims")
    ONNX[operator] = lambda W, data, *, axis, keepdims, exclude: _IN_ONNX[name](
        W, data, reduced_axes(data.ndim, axis, exclude), keepdims
    )
    if name in _LOOPS:
        LOOP[operator] = partial(_reduction_loop, name)
    return operator


def _sum(data: Array, axes: Ints, keepdims: Any) -> Any:
    return np.add.reduce(data, axes, accumulator(data.dtype), keepdims=keepdims)


def _prod(data: Array, axes: Ints, keepdims: Any) -> Any:
    if needs_double(data, data.dtype.type):
        data = data.astype(np.float64)
    return np.multiply.reduce(data, axes, keepdims=keepdims)


def _sum_of_squares(data: Array, axes: Ints, keepdims: bool) -> Any:
    return _sum(np.square(data, dtype=np.float64), axes, keepdims)


def _mean(data: Array, axes: Ints, keepdims: bool) -> Any:
    return _sum(data, axes, keepdims) / np.float64(math.prod(data.shape[i] for i in axes))


@op(infer=shape_like(1), dtype=dtype_like(0))
def _spread(
    data: Array, like: Array, *, axis: Axes = None, exclude: bool = False, share: bool = False
) -> Array:
    """Repeat a reduction's result over the axes of `like` that it removed, or `share` it out."""
    axes = reduced_axes(like.ndim, axis, exclude)
    kept = data.reshape([1 if i in axes else size for i, size in enumerate(like.shape)])
    result = np.empty(like.shape, data.dtype)
    result[...] = widened(kept) / math.prod(like.shape[i] for i in axes) if share else kept
    return result


@LOOP.rule(_spread)
def _(plan: Plan) -> Loop | None:
    """Axes of size 1, over which a loss takes its mean, leave only the shape to change."""
    return Loop("_copy") if math.prod(plan.shapes[0]) == math.prod(plan.shapes[-1]) else None


@_spread.gradient
def _(F: Ops, grad: Value, data_like: Value, *, axis: Axes, exclude: bool, share: bool) -> Value:
    return F.reshape_like((F.mean if share else F.sum)(grad, axis=axis, exclude=exclude), data_like)


@BATCHED.rule(_spread)
def _(batch: Batch) -> Any:
    attrs = _over_batch(batch, len(batch.shapes[1]))
    return batch.again(batch.full(0), batch.like(1), **attrs) if attrs["axis"] else batch.full(0)


def _extreme_gradient(
    F: Ops, grad: Value, out: Value, data: Value, *, axis: Axes, exclude: bool
) -> Value:
    # As in MXNet, every element of a tie gets the whole gradient.
    spread = partial(F._spread, axis=axis, exclude=exclude)
    return spread(grad, data) * (spread(out, data) == data)


def _shared_extreme_gradient(
    F: Ops, grad: Value, out: Value, data: Value, *, axis: Axes, exclude: bool
) -> Value:
    spread = partial(F._spread, axis=axis, exclude=exclude)
    ties = spread(out, data) == data
    return spread(grad / F.reshape_like(F.sum(ties, axis=axis, exclude=exclude), out), data) * ties


@in_float32
def product_gradient(F: Ops, grad: Value, data: Value, *, axis: Axes, exclude: bool) -> Value:
    """Multiply by the product of the other elements, without dividing by a zero."""
    others = F._product_of_others(data, axis=axis, exclude=exclude)
    return F._spread(grad, data, axis=axis, exclude=exclude) * others


def _skipping_nan(function: Function, neutral: int) -> Function:
    return lambda data, axes, keepdims: function(
        np.where(np.isnan(data), data.dtype.type(neutral), data), axes, keepdims=keepdims
    )


def _nansum_gradient(F: Ops, grad: Value, data: Value, *, axis: Axes, exclude: bool) -> Value:
    spread = F._spread(grad, data, axis=axis, exclude=exclude)
    return F.where(F.broadcast_equal(data, data), spread, F.zeros_like(data))


def _nanprod_gradient(F: Ops, grad: Value, data: Value, *, axis: Axes, exclude: bool) -> Value:
    counted = F.broadcast_equal(data, data)
    factors = F.where(counted, data, F.ones_like(data))
    whole = product_gradient(F, grad, factors, axis=axis, exclude=exclude)
    return F.where(counted, whole, F.zeros_like(data))


reduction("sum", _sum, "Add up the elements", calling(_spread, "grad", "data_like"), ["sum_axis"])
reduction("mean", _mean, "Average the elements", calling(_spread, "grad", "data_like", share=True))
reduction("prod", _prod, "Multiply the elements", product_gradient)
reduction("max", np.maximum.reduce, "Find the greatest element", _extreme_gradient, ["max_axis"])
reduction("min", np.minimum.reduce, "Find the least element", _extreme_gradient, ["min_axis"])
for _name, _extreme in (("_amax", np.maximum), ("_amin", np.minimum)):
    _doc = f"Find the {_extreme.__name__}, whose gradient the elements of a tie share,"
    reduction(_name, _extreme.reduce, _doc, _shared_extreme_gradient)
reduction("nansum", _skipping_nan(_sum, 0), "Add up all but NaNs", _nansum_gradient)
reduction("nanprod", _skipping_nan(_prod, 1), "Multiply all but NaNs", _nanprod_gradient)
reduction(
    "_square_sum",
    _sum_of_squares,
    "Add up the squares",
    lambda F, grad, data, *, axis, exclude: F._spread(grad, data, axis, exclude) * data * 2,
)


@op(infer=shape_like(0))
def _product_of_others(
    data: Array, *directions: Array, axis: Axes = None, exclude: bool = False
) -> Array:
    """Return each element's partial derivative of `prod`, differentiated along `directions`."""
    axes = reduced_axes(data.ndim, axis, exclude)
    order = (*axes, *(i for i in range(data.ndim) if i not in axes))
    if not data.size:
        return data
    length = math.prod(data.shape[i] for i in axes)
    rows = [array.transpose(order).reshape(length, -1) for array in (data, *directions)]
    before = _products_before(rows)
    after = _products_before([row[::-1] for row in rows])[:, ::-1]
    # The product rule: each direction differentiates either the earlier or the later factors.
    others = np.sum(before * after[::-1], axis=0)
    return others.reshape([data.shape[i] for i in order]).transpose(np.argsort(order))  # type: ignore[no-any-return]


def _products_before(rows: list[Array]) -> Array:
    """For each subset of the directions (a bit mask), that derivative of the running product."""
    data, *directions = rows
    terms = np.zeros((1 << len(directions), *data.shape), data.dtype)
    terms[0, 0] = 1
    terms[0, 1:] = data[:-1]
    for bit, direction in enumerate(directions):
        terms[1 << bit, 1:] = direction[:-1]
    if not directions:
        return np.cumprod(terms, axis=1)
    step = 1
    while step < len(data):  # A parallel prefix scan.
        earlier, later = terms[:, :-step].copy(), terms[:, step:].copy()
        for mask in range(len(terms)):
            parts = (part for part in range(mask + 1) if part & mask == part)
            terms[mask, step:] = sum(earlier[part] * later[mask ^ part] for part in parts)
        step *= 2
    return terms


@_product_of_others.gradient("data", "directions")
def _(
    F: Ops, grad: Value, data: Value, directions: Values, *, axis: Axes, exclude: bool
) -> Gradients:
    along = partial(F._product_of_others, data, grad, axis=axis, exclude=exclude)
    without = [along(*directions[:i], *directions[i + 1 :]) for i in range(len(directions))]
    return along(*directions), without


@op(infer=shape_like(1), dtype=dtype_like(0))
def _sum_to(data: Array, like: Array) -> Array:
    """Undo a broadcast: add up over the axes along which `like` would be stretched."""
    axes = stretched_axes(like.shape, data.shape)
    return (_sum(data, axes, keepdims=True) if axes else data).reshape(like.shape)


@adjoint_of(_sum_to)
def _stretch_to(data: Array, like: Array) -> Array:
    """Broadcast to the shape of `like`, by NumPy's rule."""
    return np.broadcast_to(data, like.shape)


@BATCHED.rule(_sum_to)
def _(batch: Batch) -> Any:
    axes = tuple(axis + 1 for axis in stretched_axes(batch.shapes[1], batch.shapes[0]))
    return batch.F.sum(batch.full(0), axis=axes) if axes else batch.full(0)


BATCHED[_stretch_to] = stretching


def _norm_dtype(inputs: DTypes, outputs: DTypes, *, out_dtype: str | None) -> Claims:
    return ((), [as_dtype(out_dtype)]) if out_dtype else same_dtype(inputs, outputs)


@op(infer=from_ranked(reduced_shape), dtype=_norm_dtype, methods=["norm"])
def norm(
    data: Array,
    *,
    ord: int = 2,
    axis: Axes = None,
    out_dtype: Literal["float16", "float32", "float64", "int32", "int64", "int8"] | None = None,
    keepdims: bool = False,
) -> Any:
    """Return the sum of magnitudes (`ord` 1) or the Euclidean length (`ord` 2) over `axis`."""
    if ord not in (1, 2):
        raise ValueError(f"expected 1 or 2 for ord, got {ord}")
    axes = reduced_axes(data.ndim, axis)
    if ord == 1:
        terms = data if data.dtype.kind == "f" else data.astype(np.int64)  # |-128| is no int8.
        return _sum(np.abs(terms), axes, keepdims)
    if data.dtype == np.float64:  # Squares may overflow where the length does not.
        scale = np.maximum.reduce(np.abs(data), axes, keepdims=True, initial=0)
        scale = np.where(np.isfinite(scale) & (scale > 0), scale, 1)
        lengths = np.sqrt(_sum(np.square(data / scale), axes, True)) * scale
        return lengths if keepdims else lengths.squeeze(axes)
    return np.sqrt(_sum_of_squares(data, axes, keepdims))


CHANNELS_LAST[norm] = moved_axes("axis", only_if="keepdims")
SINGLE_ELEMENT[norm] = _reduces_all
BATCHED[norm] = BATCHED[_product_of_others] = batched_reduction


@norm.gradient
@in_float32
def _(F: Ops, grad: Value, out: Value, data: Value, *, ord: int, axis: Axes) -> Value:
    grad, out = F._cast_like(grad, data), F._cast_like(out, data)
    if ord == 1:
        return F._spread(grad, data, axis=axis) * F.sign(data)
    return F._spread(grad / (out + (out == 0)), data, axis=axis) * data


def _position_of(name: str, function: Function, extreme: str) -> Operator:
    def kernel(data: Array, *, axis: int | None = None, keepdims: bool = False) -> Any:
        return exactly(function(data, axis, keepdims=keepdims), data.dtype.type, data.size)

    return op(
        name=name,
        methods=[name],
        doc=f"Return the position of the first {extreme} element along `axis`, in x's dtype.",
        infer=from_ranked(reduced_shape),
        differentiable=False,
    )(kernel)


_argmax = _position_of("argmax", np.ndarray.argmax, "greatest")
_argmin = _position_of("argmin", np.ndarray.argmin, "least")
BATCHED[_argmax] = BATCHED[_argmin] = batched_position
OBSOLETE[_argmax] = OBSOLETE[_argmin] = (905, "axis", "-1")


@op(
    infer=from_ranked(lambda data: reduced_shape(data, axis=1, keepdims=False)),
    methods=["argmax_channel"],
    differentiable=False,
)
def argmax_channel(data: Array) -> Any:
    """Return `argmax` along axis 1."""
    return _argmax(data, axis=1)


@op(
    infer=from_ranked(
        lambda data, *, axes, keepdims: [reduced_shape(data, axis=axes, keepdims=keepdims)] * 2
    ),
    outputs=("output0", "output1"),
)
def moments(data: Array, *, axes: Axes = None, keepdims: bool = False) -> tuple[Array, ...]:
    """Return the mean and the variance over `axes` (default: all)."""
    axes = reduced_axes(data.ndim, axes)
    mean = _mean(data, axes, True)
    return mean if keepdims else mean.squeeze(axes), _mean(np.square(data - mean), axes, keepdims)


@moments.gradient
@in_float32
def _(F: Ops, grads: Values, out: Value, data: Value, *, axes: Axes) -> Value:
    of_mean, of_variance = (F._spread(grad, data, axis=axes, share=True) for grad in grads)
    return of_mean + of_variance * (data - F._spread(out, data, axis=axes)) * 2


def _cumsum_shape(a: Shape, *, axis: int | None) -> Shape:
    if axis is None:
        return (product(a),)
    normal_axis(axis, len(a))
    return a


def _cumsum_dtype(inputs: DTypes, outputs: DTypes, *, dtype: DType | None) -> Claims:
    counts_bools = dtype is None and inputs[0] is np.bool_
    return dtype_attribute(inputs, outputs, dtype=np.int64 if counts_bools else dtype)


@op(infer=from_ranked(_cumsum_shape), dtype=_cumsum_dtype, aliases=["cumsum"])
def _np_cumsum(
    a: Array, *, axis: int | None = None, dtype: DType | None = None, result_dtype: DType
) -> Array:
    """Return the running sums along `axis`; with no axis, of all elements as a vector."""
    return a.cumsum(axis, np.float64 if needs_double(a, result_dtype) else result_dtype)


@_np_cumsum.gradient
def _(F: Ops, grad: Value, a_like: Value, *, axis: int | None) -> Value:
    backwards = F.cumsum(F.reverse(F._cast_like(grad, a_like), axis or 0), axis or 0)
    return F.reshape_like(F.reverse(backwards, axis or 0), a_like)


BATCHED[_np_cumsum] = batched_position


@ONNX.rule(norm)
def _(W: Model, data: Tensor, *, ord: int, axis: Axes, keepdims: bool) -> Tensor:
    axes = reduced_axes(data.ndim, axis)
    if ord not in (1, 2):
        raise Unexportable(f"expected 1 or 2 for ord, got {ord}")
    if not axes or (ord == 1 and data.dtype not in FLOATS):
        return onnx.summed(
            W, abs(data if data.dtype in FLOATS else W.cast(data, np.int64)), axes, keepdims
        )
    # Squares may leave float32's range.
    data = axes_onnx.widened(W, data) if ord == 1 else W.cast(data, np.float64)
    return onnx.by_node(f"ReduceL{ord}", W, data, axes, keepdims)


@ONNX.rule(moments)
def _(W: Model, data: Tensor, *, axes: Axes, keepdims: bool) -> list[Tensor]:
    axes, data = reduced_axes(data.ndim, axes), axes_onnx.widened(W, data)
    mean = onnx.averaged(W, data, axes, True)
    centred = W.cast(data, mean.dtype) - mean
    variance = onnx.averaged(W, centred * centred, axes, keepdims)
    return [squeezed(W, mean, () if keepdims else axes), variance]


@ONNX.rule(_np_cumsum)
def _(W: Model, a: Tensor, *, axis: int | None, result_dtype: DType) -> Tensor:
    a, axis = axes_onnx.along(W, a, axis)
    is_long = result_dtype is np.float32 and (a.fixed[axis] or math.inf) > FEW_TERMS
    return W.CumSum(
        W.cast(a, np.float64 if is_long or result_dtype is np.float16 else result_dtype), axis
    )


@ONNX.rule(_spread)
def _(W: Model, data: Tensor, like: Tensor, *, axis: Axes, exclude: bool, share: bool) -> Tensor:
    axes = reduced_axes(like.ndim, axis, exclude)
    kept = W.reshape(
        axes_onnx.widened(W, data), [1 if i in axes else n for i, n in enumerate(like.shape)]
    )
    count = math.prod(like.shape[i] for i in axes)
    return W.expand(kept / W.cast(count, kept.dtype) if share else kept, like.shape)


@ONNX.rule(_sum_to)
def _(W: Model, data: Tensor, like: Tensor) -> Tensor:
    axes = tuple(i for i, n in enumerate((1,) * (data.ndim - like.ndim) + like.fixed) if n == 1)
    return W.reshape(onnx.summed(W, data, axes, True), like.shape)


ONNX[_stretch_to] = lambda W, data, like: W.expand(data, like.shape)
ONNX[_argmax] = lambda W, data, *, axis, keepdims: onnx.position("ArgMax", W, data, axis, keepdims)
ONNX[_argmin] = lambda W, data, *, axis, keepdims: onnx.position("ArgMin", W, data, axis, keepdims)
ONNX[argmax_channel] = lambda W, data: onnx.position("ArgMax", W, data, 1, False)
