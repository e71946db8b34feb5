"""What the passes for prediction know about operators: five columns, and their entries.

A rule that builds nodes takes `B`, an `ir.passes.typed.Builder`: `B(operator, *inputs, **attrs)`
gives an output, and `B.shape(output)` its shape.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from mxfront.ops.arithmetic import BINARY
from mxfront.ops.attribute_types import Ints, Nested
from mxfront.ops.formulas import FORMULA
from mxfront.ops.inference import Claims, Shapes, same_float, same_shape, shape_like
from mxfront.ops.nn import activation, batch_norm, channels, dropout, pooling
from mxfront.ops.nn.convolution import Convolution
from mxfront.ops.nn.fully_connected import FullyConnected
from mxfront.ops.nn.fused_layer import LAYER, ONE_TAP
from mxfront.ops.nn.softmax_output import SoftmaxOutput
from mxfront.ops.nn.windows import Window, channel_axis, declared_window, legalized, split_shape
from mxfront.ops.registry import Array, Column, Operator, find

Attrs: TypeAlias = dict[str, Any]


class Step(NamedTuple):
    """What an operator does to a layer's output, which is its first input or either of two."""

    kind: Literal["scale", "shift", "slopes", "limit"]
    commutes: bool = False
    low: float = -math.inf
    high: float = math.inf


# Simpler nodes that give the first output outside training, or None: from `B`, inputs and attrs.
SIMPLER: Column[Callable[[Any, Sequence[Any], Attrs], Any]] = Column()
# The attributes to change so that it works on channel-last images, or None: from attrs and rank.
CHANNELS_LAST: Column[Callable[[Attrs, int], Attrs | None]] = Column()
# The step as which a layer can take it over, or None: from its attrs.
EPILOGUE: Column[Callable[[Attrs], Step | None]] = Column()
# Whether it leaves its first input's elements in their order: from its attrs and that shape.
RESHAPES: Column[Callable[[Attrs, Ints], bool]] = Column()
# Whether, outside training, each sample of its result comes from that sample alone, given that both
# have the batch as their first axis: from its attrs and its first input's rank.
BY_SAMPLE: Column[Callable[[Attrs, int], bool]] = Column()

TRANSPOSE = find("transpose")

# A result near 1 may be what is left of a sum as large as a bias, with that sum's rounding error.
# A huge factor makes products overflow, and an infinite one makes NaN of zeros.
_LIMITS = {"bias": 16, "own bias": 16, "offset": 16, "scale": 2.0**32, "slopes": 2.0**32}


def to_last(rank: int) -> Ints:
    """Return the order of axes that takes channel-first images to channel-last."""
    return (0, *range(2, rank), 1)


def to_first(rank: int) -> Ints:
    """Return the order that undoes `to_last`."""
    return (0, rank - 1, *range(1, rank - 1))


def order_of(attrs: Attrs, rank: int) -> Ints:
    """Return a `transpose`'s order of axes, in full."""
    return tuple(axis % rank for axis in attrs["axes"] or range(rank)[::-1])


def _factors(
    gamma: Array, mean: Array, variance: Array, *, eps: float, fix_gamma: bool
) -> tuple[Array, Array, Array]:
    """Return the shift that centres a batch normalisation's data, and the scale that follows.

    The third is what the shift takes from the result, in units of the result's largest deviation.
    """
    gain = np.ones_like(gamma) if fix_gamma else gamma
    scale = gain / np.sqrt(variance + eps)
    return -mean, scale, mean * scale / (np.abs(gain).max(initial=0) or 1)


def _folds_badly(*vectors: Array, roles: Nested) -> Any:
    """Give 1 if a layer with these vectors would not give what the separate operators do, else 0.

    `roles` names them: the layer's "scale", "bias" and "slopes", the "own bias" that it had, and
    the "offset" of each batch normalisation in it.
    """
    sizes = [(role, np.abs(vector).ravel()) for role, vector in zip(roles, vectors, strict=True)]
    weights = {"own bias": dict(sizes).get("scale", 1)}
    return [not all((size * weights.get(role, 1)).max() <= _LIMITS[role] for role, size in sizes)]


def _channel_slopes(data: Array, vector: Array, *, axis: int) -> Any:
    """Multiply each negative element by its channel's slope."""
    return np.where(data > 0, data, data * channels.along(vector, data, axis))


def _view(data: Array, *, shape: Ints) -> Array:
    """Give the same memory another shape."""
    return data.reshape(shape)


def _view_shapes(inputs: Shapes, outputs: Shapes, *, shape: Ints) -> Claims:
    return (), [shape]


FACTORS = Operator(
    _factors, {"infer": same_shape, "dtype": same_float, "outputs": ("shift", "scale", "offset")}
)
FOLDS_BADLY = Operator(_folds_badly, {"infer": lambda inputs, outputs: ((), [(1,)])})
SLOPES = Operator(_channel_slopes, {"infer": shape_like(0), "dtype": same_float})
VIEW = Operator(_view, {"infer": _view_shapes, "shares_input": True, "axisless": True})

FORMULA[SLOPES] = lambda F, x, vector, *, axis: F.where(
    F.greater(x, 0), x, x * vector.from_axis(axis)
)


def _layer(B: Any, inputs: Sequence[Any], source: Ints, window: Window, **attrs: Any) -> Any:
    roles = ("data", "weight", "bias")[: len(inputs)]
    return B(LAYER, *inputs, roles=roles, source=source, window=tuple(window), **attrs)


def _convolution(B: Any, inputs: Sequence[Any], attrs: Attrs) -> Any:
    (data, weight, *bias), rank = inputs, len(attrs["kernel"]) + 2
    if rank > 4:
        return None
    batch, _, sizes = split_shape(B.shape(data), attrs["layout"])
    declared = [attrs[key] for key in ("kernel", "stride", "dilate", "pad", "layout")]
    window = legalized(declared_window(*declared), sizes)
    is_first = channel_axis(attrs["layout"]) == 1
    if is_first:
        data = B(TRANSPOSE, data, axes=to_last(rank))
    else:
        weight = B(TRANSPOSE, weight, axes=to_first(rank))
    shape = (batch, *window.counts(sizes), attrs["num_filter"])
    result = _layer(
        B, [data, weight, *bias], B.shape(data), window, num_group=attrs["num_group"], shape=shape
    )
    return B(TRANSPOSE, result, axes=to_first(rank)) if is_first else result


def _dense(B: Any, inputs: Sequence[Any], attrs: Attrs) -> Any:
    data, (units, width) = B.shape(inputs[0]), B.shape(inputs[1])
    shape = (*(data[:1] if attrs["flatten"] else data[:-1]), units)
    return _layer(B, inputs, (1, math.prod(shape[:-1]), width), ONE_TAP, num_group=1, shape=shape)


def _batch_norm(B: Any, inputs: Sequence[Any], attrs: Attrs) -> Any:
    data, gamma, beta, *statistics = inputs
    factors, _ = B(FACTORS, gamma, *statistics, eps=attrs["eps"], fix_gamma=attrs["fix_gamma"])
    axis = attrs.get("axis", 1) % len(B.shape(data))
    # Centred first: scaling data that is far from zero would round away what tells it apart.
    centred = B(channels._channel_shift, data, (factors, 0), axis=axis)
    scaled = B(channels._channel_scale, centred, (factors, 1), axis=axis)
    return B(channels._channel_shift, scaled, beta, axis=axis)


def _leaky(B: Any, inputs: Sequence[Any], attrs: Attrs) -> Any:
    shape = B.shape(inputs[0])
    if len(shape) < 2:
        return None
    if attrs["act_type"] == "leaky":
        slopes = B(find("_full"), shape=shape[1], value=attrs["slope"])
        return B(SLOPES, inputs[0], slopes, axis=1)
    is_by_channel = attrs["act_type"] == "prelu" and B.shape(inputs[1]) == shape[1:2]
    return B(SLOPES, *inputs, axis=1) if is_by_channel else None


def _passed_on(B: Any, inputs: Sequence[Any], attrs: Attrs) -> Any:
    return None if attrs.get("mode") == "always" else inputs[0]


def _channel_softmax(B: Any, inputs: Sequence[Any], attrs: Attrs) -> Any:
    return B(find("softmax"), *inputs, axis=1) if attrs["mode"] == "channel" else None


SIMPLER[Convolution], SIMPLER[FullyConnected] = _convolution, _dense
SIMPLER[activation.LeakyReLU], SIMPLER[find("SoftmaxActivation")] = _leaky, _channel_softmax
SIMPLER.update(dict.fromkeys([dropout.Dropout, find("_copy"), find("BlockGrad")], _passed_on))
for _norm in (batch_norm.BatchNorm, batch_norm.BatchNorm_v1, batch_norm._contrib_SyncBatchNorm):
    SIMPLER[_norm] = _batch_norm
SIMPLER[batch_norm._contrib_BatchNormWithReLU] = lambda B, inputs, attrs: B(
    find("relu"), _batch_norm(B, inputs, attrs)
)


def _along(key: str, unless: str = "") -> Callable[[Attrs, int], Attrs | None]:
    """Return the rule of an operator that works along the axis in the attribute `key`."""
    return lambda attrs, rank: None if attrs.get(unless) else {key: to_first(rank)[attrs[key]]}


def _pooled_last(attrs: Attrs, rank: int) -> Attrs | None:
    return {"layout": {3: "NWC", 4: "NHWC"}[rank]} if channel_axis(attrs["layout"]) == 1 else None


def _padded_last(attrs: Attrs, rank: int) -> Attrs:
    widths = attrs["pad_width"]
    return {
        "pad_width": tuple(w for axis in to_last(rank) for w in widths[2 * axis : 2 * axis + 2])
    }


CHANNELS_LAST[pooling.Pooling], CHANNELS_LAST[find("Pad")] = _pooled_last, _padded_last
CHANNELS_LAST[find("Concat")] = _along("dim")
CHANNELS_LAST[find("SliceChannel")] = _along("axis", unless="squeeze_axis")
for _each in (SLOPES, channels._channel_scale, channels._channel_shift, find("slice_axis")):
    CHANNELS_LAST[_each] = _along("axis")
for _each in (find("softmax"), find("log_softmax")):
    CHANNELS_LAST[_each] = _along("axis", unless="use_length")


def _always(step: Step) -> Callable[[Attrs], Step]:
    return lambda attrs: step


_STEPS = {
    "add": Step("shift", commutes=True),
    "subtract": Step("shift"),
    "multiply": Step("scale", commutes=True),
    "divide": Step("scale"),
}
for _name, _step in _STEPS.items():
    EPILOGUE.update(dict.fromkeys(BINARY[_name][:3], _always(_step)))
EPILOGUE[find("add_n")] = _always(_STEPS["add"])
EPILOGUE[channels._channel_scale] = _always(Step("scale"))
EPILOGUE[channels._channel_shift] = _always(Step("shift"))
EPILOGUE[SLOPES] = _always(Step("slopes"))
EPILOGUE[find("relu")] = _always(Step("limit", low=0))
EPILOGUE[find("clip")] = lambda attrs: Step("limit", low=attrs["a_min"], high=attrs["a_max"])
EPILOGUE[activation.Activation] = lambda attrs: (
    Step("limit", low=0) if attrs["act_type"] == "relu" else None
)


def _moves_only_ones(attrs: Attrs, shape: Ints) -> bool:
    moved = [axis for axis in order_of(attrs, len(shape)) if shape[axis] != 1]
    return moved == sorted(moved)


RESHAPES[TRANSPOSE] = _moves_only_ones
for _name in ("Reshape", "reshape_like", "Flatten", "expand_dims", "squeeze"):
    RESHAPES[find(_name)] = lambda attrs, shape: True


def _unless_axis_0(key: str) -> Callable[[Attrs, int], bool]:
    return lambda attrs, rank: attrs.get(key, 1) % rank != 0


_ALWAYS = "Convolution Deconvolution FullyConnected Pooling Reshape Flatten squeeze expand_dims"
for _name in _ALWAYS.split():
    BY_SAMPLE[find(_name)] = lambda attrs, rank: rank > 1
for _name in ("BatchNorm", "BatchNorm_v1", "softmax", "log_softmax", "slice_axis", "SliceChannel"):
    BY_SAMPLE[find(_name)] = _unless_axis_0("axis")
BY_SAMPLE[find("Concat")] = _unless_axis_0("dim")
BY_SAMPLE[find("SoftmaxActivation")] = BY_SAMPLE[SoftmaxOutput] = lambda attrs, rank: rank > 1
BY_SAMPLE[find("Pad")] = lambda attrs, rank: not any(attrs["pad_width"][:2])
BY_SAMPLE[TRANSPOSE] = lambda attrs, rank: order_of(attrs, rank)[0] == 0
BY_SAMPLE[dropout.Dropout] = lambda attrs, rank: attrs["mode"] != "always"
BY_SAMPLE[activation.LeakyReLU] = lambda attrs, rank: rank > 1
