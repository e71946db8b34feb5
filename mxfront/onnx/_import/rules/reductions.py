"""Reductions over some axes."""

from functools import partial
from typing import Any

from mxfront._ops.attribute_types import Ints
from mxfront.numpy._function import F
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor


def _reduced(
    name: str, data: Tensor, axes: Ints = (), *, keepdims: bool, noop_with_empty_axes: bool = False
) -> Any:
    if not axes and noop_with_empty_axes:
        return data
    return getattr(F, name)(data, axis=axes or None, keepdims=keepdims)


for _name in ("sum", "mean"):
    rule(f"Reduce{_name.title()}", folds=True)(partial(_reduced, _name))
