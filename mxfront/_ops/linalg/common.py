"""What the operators on matrices share."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from mxfront._core.dtypes import COMPLEX, name_of
from mxfront._ops.derivative import Ops, Value
from mxfront._ops.inference import Claims, DTypes, Shape, Shapes, merge_shapes, same_dtype
from mxfront._ops.registry import Function, Operator, Traits, op
from mxfront._ops.rules import (
    BATCHED,
    Batch,
    stacked,
)


def lapack_dtype(inputs: DTypes, outputs: DTypes) -> Claims:
    """All inputs and outputs have one dtype, of single or double precision."""
    claims = same_dtype(inputs, outputs)
    if claims[1][0] not in (np.float32, np.float64, *COMPLEX, None):
        raise ValueError(f"expected float32 or float64, got {name_of(claims[1][0])}")
    return claims


def _of_stacks(batch: Batch) -> Any:
    return stacked(batch) if batch.attrs.get("axis", -2) < 0 else None


def linalg_op(**traits: Unpack[Traits]) -> Callable[[Function], Operator]:
    """Like `op`, for the namespace's member of the kernel's name. It takes float32 and float64."""

    def declare(kernel: Function) -> Operator:
        name = f"linalg_{traits.get('name', kernel.__name__)}"
        defaults: Traits = {"aliases": [name], "dtype": lapack_dtype}
        operator = op(**(defaults | traits | {"name": f"_{name}"}))(kernel)
        BATCHED[operator] = _of_stacks
        return operator

    return declare


def matrices(shape: Shape) -> Shape:
    """Return a shape, once it is known to have two axes or more."""
    if len(shape) < 2:
        raise ValueError(f"expected matrices, got shape {shape}")
    return shape


def square(shape: Shape) -> Shape:
    """Return all that is known of the shape of square matrices."""
    sizes = set(matrices(shape)[-2:]) - {None}
    if len(sizes) > 1:
        raise ValueError(f"expected square matrices, got shape {shape}")
    return (*shape[:-2], *sizes, *sizes) if sizes else shape


def same_square(inputs: Shapes, outputs: Shapes) -> Claims:
    """The input and the output are square matrices of one shape."""
    shape = merge_shapes(inputs[0], outputs[0])
    shape = None if shape is None else square(shape)
    return [shape], [shape]


def transposed(F: Ops, value: Value) -> Value:
    """Transpose each matrix, in a gradient rule."""
    return F.SwapAxis(value, dim1=-2, dim2=-1)


def per_element(F: Ops, value: Value, like: Value) -> Value:
    """Repeat one number for each matrix over the elements of `like`, in a gradient rule."""
    return F._spread(value, like, axis=(-2, -1))
