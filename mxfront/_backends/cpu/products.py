"""Dense layers and matrix products.

They avoid BLAS even where it is as fast, since its idle threads spin and starve ours.
"""

import math
from typing import Any

from mxfront._backends.cpu.declaring import native, tunes
from mxfront._ops import products
from mxfront._ops.nn import fully_connected
from mxfront._ops.plan import Plan
from mxfront._ops.registry import Array, Function

matmul, transposed = native.matmul, native.transposed

_THIN = 4  # With fewer columns most lanes would idle, and NumPy's matrix-vector product is better.
_LONG = 8  # A left operand is read down its columns where it lies, so its rows should be short.


@tunes(fully_connected.FullyConnected)
def _(plan: Plan) -> Function:
    width, shape = plan.shapes[1][1], plan.outputs[0][0]

    def kernel(data: Array, weight: Array, bias: Array | None = None) -> Array:
        result: Array = matmul(data.reshape(-1, width), weight.T, bias).reshape(shape)
        return result

    return kernel


@tunes(fully_connected._fully_connected_data_gradient)
def _(plan: Plan) -> Function:
    shape = plan.outputs[0][0]
    return lambda grad, weight, like: matmul(grad.reshape(-1, len(weight)), weight).reshape(shape)


@tunes(fully_connected._fully_connected_weight_gradient)
def _(plan: Plan) -> Function:
    units, width = plan.outputs[0][0]
    if units < _LONG * width:
        return lambda grad, data, like: matmul(grad.reshape(-1, units).T, data.reshape(-1, width))

    def kernel(grad: Array, data: Array, like: Array) -> Any:
        product = matmul(data.reshape(-1, width).T, grad.reshape(-1, units))
        return transposed(product, 1, width, units, (units, width))

    return kernel


@tunes(products.dot, products.batch_dot)
def _(plan: Plan) -> Function | None:
    (lhs, rhs, out), attrs = plan.shapes, plan.operation.attrs
    batched = plan.operation.op is products.batch_dot
    if not (batched or len(lhs) == len(rhs) == 2) or out[-1] < _THIN:
        return None

    def stacked(array: Array, transposed: bool) -> Array:
        stack = array.reshape(math.prod(array.shape[:-2]), *array.shape[-2:])
        return stack.mT if transposed else stack

    turn_a, turn_b = attrs["transpose_a"], attrs["transpose_b"]
    return lambda a, b: matmul(stacked(a, turn_a), stacked(b, turn_b)).reshape(out)
