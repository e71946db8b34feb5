"""The products of attention on interleaved projections, each by itself, and their gradients."""

from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._backends.cpu.moving import filled
from mxfront._ops.nn import attention
from mxfront._ops.places import PRODUCTS
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

dense, empty, matmul, move = native.dense, native.empty, native.matmul, native.move


def _scaled(view: Array, scale: float) -> Array:
    """Return a dense copy, times a number."""
    result: Array = native.packed(view)
    return result if scale == 1 else np.multiply(result, scale, out=result)


def _stack(matrices: Array) -> Array:
    """Join the axes of batch and heads, which needs no copy."""
    return matrices.reshape(-1, *matrices.shape[-2:])


@tunes(
    attention._contrib_interleaved_matmul_selfatt_qk,
    attention._contrib_interleaved_matmul_selfatt_valatt,
    attention._contrib_interleaved_matmul_encdec_qk,
    attention._contrib_interleaved_matmul_encdec_valatt,
)
def _(plan: Plan) -> Function:
    rule: Any = PRODUCTS[plan.operation.op]
    attrs, shape = plan.operation.attrs, plan.shapes[-1]

    def kernel(*inputs: Array) -> Any:
        out = empty(shape)
        (_, left), (_, right), result, scale = rule(attrs, *map(dense, inputs), out)
        if scale != 1:
            left = _scaled(left, scale)
        if result is out:
            return matmul(_stack(left), _stack(right), None, None, out)
        move(result, matmul(_stack(left), _stack(right)).reshape(result.shape))
        return out

    return kernel


@tunes(attention._split_heads)
def _(plan: Plan) -> Function:
    shape, where = plan.shapes[-1], dict(plan.operation.attrs)
    scale = attention.scale_for(shape[2], where.pop("scaled"))
    return lambda data: _scaled(attention.part_of(dense(data), **where), scale).reshape(shape)


@tunes(attention._merge_heads)
def _(plan: Plan) -> Function:
    (source, shape), where = plan.shapes, dict(plan.operation.attrs)
    scale = attention.scale_for(source[2], where.pop("scaled"))

    def kernel(data: Array) -> Array:
        out: Array = filled(shape, np.zeros((), np.float32)) if where["parts"] > 1 else empty(shape)
        view = attention.part_of(out, **where)
        move(view, (data if scale == 1 else _scaled(data, scale)).reshape(view.shape))
        return out

    return kernel
