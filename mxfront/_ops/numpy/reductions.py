"""NumPy's reductions that MXNet's operators do not cover."""

from typing import Any, Literal

import numpy as np

from mxfront._ops.attribute_types import Ints
from mxfront._ops.composites import primitive
from mxfront._ops.inference import Claims, DTypes, from_ranked
from mxfront._ops.reductions import reduced_shape
from mxfront._ops.registry import Array


def _count_dtype(inputs: DTypes, outputs: DTypes, *, function: str) -> Claims:
    return (), [np.bool_ if function in ("any", "all") else np.int64]


@primitive(infer=from_ranked(reduced_shape), dtype=_count_dtype, differentiable=False)
def _count(
    data: Array,
    *,
    function: Literal["any", "all", "count_nonzero", "argmax", "argmin"],
    axis: Ints | None = None,
    keepdims: bool = False,
) -> Any:
    """Give a truth, a count or a position for some axes; by default, for all."""
    axes = axis[0] if axis and len(axis) == 1 else axis or None
    reduce = getattr(np.ndarray, function, np.count_nonzero)
    return reduce(data, axis=axes, keepdims=keepdims)


@primitive(infer=from_ranked(reduced_shape))
def _complex_reduction(
    data: Array,
    *,
    function: Literal["sum", "prod", "mean", "max", "min"],
    axis: Ints,
    keepdims: bool = False,
) -> Any:
    """Reduce complex numbers over some axes. It has no gradient."""
    return getattr(np, function)(data, axis or None, keepdims=keepdims)
