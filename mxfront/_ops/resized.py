"""A view whose shape another operation gives. Only passes make it."""

from typing import Any

from mxfront._ops.attribute_types import Ints, Nested
from mxfront._ops.inference import Claims, Shapes
from mxfront._ops.registry import Array, Operator


def _shapes(inputs: Shapes, outputs: Shapes, *, by: Any) -> Claims:
    return (), by.deduce_shapes([*inputs, None], 1, False)[-1:]


def _reshaped(*arrays: Array, by: Nested, result_shape: Ints) -> Array:
    """Give the first array's memory the shape of what the operation `by` makes of the arrays."""
    return arrays[0].reshape(result_shape)


RESHAPED = Operator(
    _reshaped, {"infer": _shapes, "dtype": lambda ins, outs: ((), ins[:1]), "shares_input": True}
)
