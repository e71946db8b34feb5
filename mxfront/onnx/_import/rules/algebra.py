"""Sums of products, and determinants."""

from typing import Any

import numpy as np

from mxfront import numpy as mxnp
from mxfront.numpy._function import F
from mxfront.onnx._import.table import rule
from mxfront.onnx._import.tensors import Tensor, cast


@rule("Einsum")
def _(*inputs: Tensor, equation: str) -> Any:
    result: Any = mxnp.einsum(equation, *inputs)
    return cast(result, inputs[0]._type)


@rule("Det")
def _(X: Tensor) -> Any:
    return cast(F._linalg_det(cast(X, np.float32) if X._type is np.float16 else X), X._type)
