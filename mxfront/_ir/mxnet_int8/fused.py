"""`_sg_mkldnn_*`: a layer and what follows it as one node, which holds them as a subgraph."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mxfront._ir.functions import Callee, Function
from mxfront._ir.graph import Node
from mxfront._ir.mxnet_int8.operators import (
    finished,
    normalization,
    outputs_unless_float,
    with_ranges,
)
from mxfront._ir.mxnet_int8.ranges import (
    BYTES,
    CENTRED,
    Range,
    at_least_tiny,
    number,
    real,
    rounded,
    scaled,
)
from mxfront._ir.mxnet_int8.recipes import F, Takes, Value, applied, recipe
from mxfront._ir.serialization import SUBGRAPHS
from mxfront._ops.attribute_types import Ignored
from mxfront._ops.formulas import FORMULA
from mxfront._ops.nn.batch_norm import BatchNorm
from mxfront._ops.nn.convolution import Convolution
from mxfront._ops.nn.fully_connected import FullyConnected
from mxfront._ops.operation import bind
from mxfront._ops.registry import Attrs, Operator, find

_ADD = find("elemwise_add")
_STATISTICS = ("gamma", "beta", "mean", "var")
# After these, by name or by `act_type`, a calibrated result is uint8.
_UNSIGNED = {"relu", "sigmoid", "softrelu", "clip", "square", "sqrt", "exp", "abs"}
_MOST_STEPS = 8


class _Chain(NamedTuple):
    """A subgraph. Its flags, such as `with_bn`, only repeat what it shows."""

    layer: Node
    norm: Node | None
    steps: Sequence[Node]  # Activations, and at most one sum.

    @classmethod
    def of(cls, body: Function, kind: Operator) -> "_Chain":
        nodes = [node for node in body.graph.nodes if node.operation]
        links = [[x for x in node.inputs if x[0].operation] for node in nodes]
        is_linked = [*links, list(body.results)] == [[], *([(node, 0)] for node in nodes)]
        if not is_linked or len(nodes) > _MOST_STEPS or nodes[0].operation.op is not kind:
            raise ValueError(f"expected a subgraph that is a short chain from a {kind.name}")
        layer, *steps = nodes
        norm = steps.pop(0) if steps and steps[0].operation.op is BatchNorm else None
        if norm and (norm.operation.attrs["axis"] != 1 or norm.inputs[0][0] is not layer):
            raise ValueError("expected a BatchNorm of the layer's channels in the subgraph")
        others = [node for node in steps if node.operation.op not in FORMULA or node.inputs[1:]]
        if [node.operation.op for node in others] not in ([], [_ADD] * (kind is Convolution)):
            raise ValueError(f"expected activations in the subgraph, got {others[-1].operation}")
        return cls(layer, norm, steps)

    def roles(self) -> list[str]:
        """Return the inputs that it has before it is quantised."""
        has_sum = any(node.operation.op is _ADD for node in self.steps)
        return [*self.layer.operation.declared_inputs, *_STATISTICS * bool(self.norm)] + [
            "sum"
        ] * has_sum

    def folded(self, given: dict[str, Value]) -> list[Value]:
        """Return the weight and any bias, with the BatchNorm in them."""
        weight, bias = given["weight"], given.get("bias")
        if not self.norm:
            return [weight, bias] if bias else [weight]
        factor, term = normalization([given[x] for x in _STATISTICS], self.norm.operation.attrs)
        bias = F.elemwise_add(F.elemwise_mul(bias, factor), term) if bias else term
        return [F._channel_scale(weight, factor, axis=0), bias]

    def result(self, data: Value, weights: Sequence[Value], residual: Value | None) -> Value:
        """Return what it gives for real numbers."""
        operation = self.layer.operation
        operation = bind(operation.op, operation.given | {"no_bias": not weights[1:]})
        (result,) = applied(operation, [data, *weights])
        for node in self.steps:
            others = [residual] if residual and node.operation.op is _ADD else []
            result = applied(node.operation, [result, *others])[0]
        return result

    def dtype(self) -> Any:
        """Return that of its result, if that is calibrated."""
        last = self.steps[-1].operation if self.steps else None
        return (
            np.uint8 if last and last.attrs.get("act_type", last.op.name) in _UNSIGNED else np.int8
        )


def _as_int8(weight: Value, per_filter: bool) -> tuple[Value, Range]:
    """Return a float weight as it is once it is rounded, and its range."""
    peak = F.max(F.abs(weight), axis=0, exclude=True) if per_filter else Range.of(weight).peak()
    # As MXNet does it, since the largest weight falls on a half, which a division might move.
    factor = F._rdiv_scalar(at_least_tiny(peak), scalar=CENTRED[np.int8])
    steps = rounded(F._channel_scale(weight, factor, axis=0), number(1), np.int8)
    return scaled(steps, F.reciprocal(factor), axis=0), Range.within(peak)


def _is_calibrated(attrs: Attrs) -> bool:
    return None not in (attrs["min_calib_range"], attrs["max_calib_range"])


def _convolution_inputs(*, body: Function, quantized: bool) -> list[str]:
    roles = _Chain.of(body, Convolution).roles()
    ranged = [role for role in roles if role in ("data", "sum") and quantized]
    return roles + [f"{role}_{end}" for role in ranged for end in ("min", "max")]


@recipe(
    lambda *, quantized: {"data": BYTES, "sum": BYTES} if quantized else {},
    inputs=_convolution_inputs,
    outputs=lambda *, quantized: ("output", "output_min", "output_max")[: 1 + 2 * quantized],
    mutates=("mean", "var"),
    written=lambda: (),
)
def _sg_mkldnn_conv(
    *inputs: Value,
    body: Callee,
    quantized: bool = False,
    min_calib_range: float | None = None,
    max_calib_range: float | None = None,
    with_bn: Ignored = None,
    with_act: Ignored = None,
    with_relu: Ignored = None,
    with_sum: Ignored = None,
    with_postsum_act: Ignored = None,
    with_postsum_relu: Ignored = None,
    weight_channelwise_scale: Ignored = None,
) -> Value | list[Value]:
    """A convolution with any BatchNorm, activation and sum, as MXNet fuses them."""
    chain, roles = _Chain.of(body, Convolution), _convolution_inputs(body=body, quantized=quantized)
    given = dict(zip(roles, inputs, strict=True))
    weights, data, residual = chain.folded(given), given["data"], given.get("sum")
    if not quantized:
        return chain.result(data, weights, residual)
    attrs = {"min_calib_range": min_calib_range, "max_calib_range": max_calib_range}
    ends = Range(given["data_min"], given["data_max"])
    weights[0], weight_ends = _as_int8(weights[0], per_filter=_is_calibrated(attrs))
    residual = residual and real(residual, given["sum_min"], given["sum_max"])
    result = chain.result(real(data, *ends), weights, residual)
    return finished(result, [(data.dtype, ends), (np.int8, weight_ends)], attrs, chain.dtype())


def _dense_inputs(
    *, body: Function, quantized: bool, channel_wise_quantize: bool | None
) -> list[str]:
    roles = _Chain.of(body, FullyConnected).roles()
    ranged = roles[: 1 if channel_wise_quantize else 3] * quantized
    return roles + [f"{end}_{role}" for role in ranged for end in ("min", "max")]


def _dense_dtypes(*, quantized: bool, channel_wise_quantize: bool | None) -> Takes:
    weights = {} if channel_wise_quantize else {"weight": (np.int8,), "bias": (np.int8,)}
    return {"data": BYTES, **weights} if quantized else {}


@recipe(_dense_dtypes, inputs=_dense_inputs, outputs=outputs_unless_float)
def _sg_mkldnn_fully_connected(
    *inputs: Value,
    body: Callee,
    quantized: bool = False,
    enable_float_output: bool = False,
    channel_wise_quantize: bool | None = None,
    min_calib_range: float | None = None,
    max_calib_range: float | None = None,
    with_eltwise: Ignored = None,
    with_relu: Ignored = None,
) -> Value | list[Value]:
    """A dense layer with any activation, as MXNet fuses them."""
    roles = _dense_inputs(
        body=body, quantized=quantized, channel_wise_quantize=channel_wise_quantize
    )
    chain, given = _Chain.of(body, FullyConnected), dict(zip(roles, inputs, strict=True))
    if not quantized:
        return chain.result(given["data"], chain.folded(given), None)
    ends = {x: Range(given[f"min_{x}"], given[f"max_{x}"]) for x in roles if f"min_{x}" in given}
    reals = given | {role: real(given[role], *each) for role, each in ends.items()}
    attrs = {"min_calib_range": min_calib_range, "max_calib_range": max_calib_range}
    weights = chain.folded(reals)
    if channel_wise_quantize:
        per_filter = enable_float_output or _is_calibrated(attrs)
        weights[0], ends["weight"] = _as_int8(weights[0], per_filter)
    result = chain.result(reals["data"], weights, None)
    factors = [(given["data"].dtype, ends["data"]), (np.int8, ends["weight"])]
    return result if enable_float_output else finished(result, factors, attrs, chain.dtype())


def _declare_attention(kind: str, *roles: str) -> Operator:
    def attention(
        *inputs: Value,
        body: Callee,
        heads: int,
        quantized: bool = False,
        enable_float_output: bool = False,
        min_calib_range: float | None = None,
        max_calib_range: float | None = None,
    ) -> Value | list[Value]:
        """One of the two products of self-attention, as MXNet fuses it. It works in float32."""
        product: Callable[..., Value] = getattr(F, f"_contrib_interleaved_matmul_selfatt_{kind}")
        if not quantized:
            return product(*inputs, heads=heads)
        values, factors = with_ranges(inputs)
        result = product(*values, heads=heads)
        attrs = {"min_calib_range": min_calib_range, "max_calib_range": max_calib_range}
        return result if enable_float_output else finished(result, [factors[0], factors[-1]], attrs)

    attention.__name__ = f"_sg_mkldnn_selfatt_{kind}"
    limits = [f"{end}_{x}" for x in ("qkv", *roles[1:]) for end in ("min", "max")]
    return recipe(
        lambda *, quantized: dict.fromkeys(roles * quantized, BYTES),
        inputs=lambda *, quantized: [*roles, *limits * quantized],
        outputs=outputs_unless_float,
    )(attention)


for _operator in (
    _sg_mkldnn_conv,
    _sg_mkldnn_fully_connected,
    _declare_attention("qk", "queries_keys_values"),
    _declare_attention("valatt", "queries_keys_values", "attention"),
):
    SUBGRAPHS[_operator] = ("body",)
