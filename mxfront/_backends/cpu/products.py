"""Dense layers and matrix products.

They avoid BLAS even where it is as fast, since its idle threads spin and starve ours.
"""

import math
from typing import Any

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops import products
from mxfront._ops.accumulation import LONGEST_DOT
from mxfront._ops.attribute_types import Ints
from mxfront._ops.nn import fully_connected
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

matmul, Product = native.matmul, native.Product


def _dense_sizes(data: Ints, weight: Ints) -> tuple[int, int, int]:
    """Return a dense layer's numbers of samples, of features and of units."""
    return math.prod(data) // weight[1], weight[1], weight[0]


@tunes(fully_connected.FullyConnected)
def _(plan: Plan) -> Any:
    sizes = _dense_sizes(*plan.shapes[:2])
    return Product(plan.shapes[-1], *sizes, turns_b=True, has_bias=plan.count > 2).of


@tunes(fully_connected._fully_connected_data_gradient)
def _(plan: Plan) -> Any:
    samples, width, units = _dense_sizes(plan.shapes[-1], plan.shapes[1])
    return Product(plan.shapes[-1], samples, units, width).of


@tunes(fully_connected._fully_connected_weight_gradient)
def _(plan: Plan) -> Any:
    samples, width, units = _dense_sizes(plan.shapes[1], plan.shapes[-1])
    return Product(plan.shapes[-1], units, samples, width, turns_a=True).of


def _matrix(array: Array, sums_first: bool) -> Array:
    """View a factor of `dot` as (the other axes, the axis that is summed over)."""
    return array.reshape(len(array), -1).T if sums_first else array.reshape(-1, array.shape[-1])


@tunes(products.dot)
def _(plan: Plan) -> Function | None:
    (lhs, rhs, out), attrs = plan.shapes, plan.operation.attrs
    first_a, first_b = attrs["transpose_a"], not attrs["transpose_b"]
    if len(lhs) == len(rhs) == 1 or lhs[0 if first_a else -1] > LONGEST_DOT:
        return None  # One sum is no work for a tile, and the twin adds up long ones in float64.
    return lambda a, b: matmul(_matrix(a, first_a), _matrix(b, first_b).T).reshape(out)


@tunes(products._dot_factor)
def _(plan: Plan) -> Function | None:
    (_, other, like, _), attrs = plan.shapes, plan.operation.attrs
    left = attrs["left"]
    own_first, other_first = (attrs["transpose_a"], not attrs["transpose_b"])[:: 1 if left else -1]
    if not (other and like) or math.prod(other[1:] if other_first else other[:-1]) > LONGEST_DOT:
        return None

    def kernel(grad: Array, other: Array, _: Array) -> Any:
        factor = _matrix(other, other_first)
        rows = grad.reshape(-1, len(factor)) if left else grad.reshape(len(factor), -1).T
        return (matmul(factor.T, rows.T) if own_first else matmul(rows, factor)).reshape(like)

    return kernel


@tunes(products.batch_dot)
def _(plan: Plan) -> Function:
    out, attrs = plan.shapes[-1], plan.operation.attrs

    def stacked(array: Array, transposed: bool) -> Array:
        stack = array.reshape(math.prod(array.shape[:-2]), *array.shape[-2:])
        return stack.mT if transposed else stack

    turn_a, turn_b = attrs["transpose_a"], attrs["transpose_b"]
    return lambda a, b: matmul(stacked(a, turn_a), stacked(b, turn_b)).reshape(out)
