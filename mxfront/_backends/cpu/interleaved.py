"""The products of attention on interleaved projections, each by itself, and their gradients."""

from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops.nn import attention
from mxfront._ops.places import PRODUCTS
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

dense, empty, matmul = native.dense, native.empty, native.matmul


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
            left = np.multiply(left, scale, out=empty(left.shape))
        if result is out:
            return matmul(_stack(left), _stack(right), None, None, out)
        result[...] = matmul(_stack(left), _stack(right)).reshape(result.shape)
        return out

    return kernel


@tunes(attention._merge_heads)
def _(plan: Plan) -> Function:
    attrs, shape = plan.operation.attrs, plan.shapes[-1]

    def kernel(data: Array) -> Array:
        out = empty(shape)
        if attrs["parts"] > 1:
            out.fill(0)
        return attention.merged(data, out, **attrs)

    return kernel
