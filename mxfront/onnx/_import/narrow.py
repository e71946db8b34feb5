"""The element types that we lack, such as bfloat16 and int4. A wider dtype holds their values.

A rule sees only that dtype. ONNX's inference says which results are narrow, and those are rounded.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mxfront._core.extras import onnx_library
from mxfront._ops.composites import primitive
from mxfront._ops.inference import same_shape
from mxfront._ops.registry import Array
from mxfront.numpy._function import F
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.reading import NARROW
from mxfront.onnx._import.schemas import inferred
from mxfront.onnx._import.table import Rule, Step, Subgraph
from mxfront.onnx._import.tensors import Tensor, builder

_BFLOAT16 = 16
_DTYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype", "precision")
_CASTS = ("Cast", "CastLike")
_CONVERSIONS = (*_CASTS, "Constant", "ConstantOfShape", "QuantizeLinear", "DequantizeLinear")


@primitive(infer=same_shape)
def _narrowed(data: Array, *, code: int, saturate: bool) -> Array:
    """Give the nearest values of the type that has one of ONNX's codes."""
    if code not in NARROW:
        raise ValueError(f"expected the code of a narrow type, got {code}")
    ml_dtypes = onnx_library("ml_dtypes")
    dtype = getattr(ml_dtypes, NARROW[code].name)
    if saturate:
        limits = (ml_dtypes.finfo if data.dtype.kind == "f" else ml_dtypes.iinfo)(dtype)
        data = np.clip(data, data.dtype.type(limits.min), data.dtype.type(limits.max))
    return data.astype(dtype).astype(data.dtype)


_narrowed.gradient(lambda F, grad: grad)


def marked(tensor: Tensor, code: int | None) -> Tensor:
    """Return a tensor as one of some element type, in which its values lie."""
    code = code if code in NARROW else None
    if tensor.narrow == code:
        return tensor
    if tensor.learned:
        tensor._made = tensor._output  # Both are one variable.
    tensor = copy.copy(tensor)
    tensor.narrow = code
    return tensor


def rounded(
    compute: Callable[..., list[Tensor]], rule: Rule, step: Step, inputs: Sequence[Any], own: Any
) -> list[Tensor]:
    """Return what `compute` gives for a step. `own` is the type of its attribute's tensor."""
    codes = [
        own,
        *map(step.attrs.get, _DTYPE_ATTRIBUTES),
        *(x.narrow for x in inputs if x is not None),
    ]
    if not (found := {code for code in codes if isinstance(code, int) and code in NARROW}):
        return compute(rule, step, inputs)
    is_opaque = step.op == "BitCast" or any(isinstance(x, Subgraph) for x in step.attrs.values())
    is_arithmetic = not (rule.moves or rule.measures or step.op in _CONVERSIONS)
    if is_opaque or (is_arithmetic and found != {_BFLOAT16}):
        raise Unsupported(f"the dtype {NARROW[max(found)].name} is not supported here")
    codes = [own] if own else [each.elem_type for each in inferred(step, inputs)]
    if step.op in _CASTS and codes[0] in NARROW and NARROW[codes[0]].holder is not np.float32:
        # Out of range, a float has no defined integer. Ours is the one that `ml_dtypes` gives.
        whole = F._narrowed(builder().solid(inputs[0]), code=codes[0], saturate=False)
        inputs = [whole, *inputs[1:]]
    results = []
    for result, code in zip(compute(rule, step, inputs), codes, strict=True):
        if code in NARROW and not own and (step.op in _CASTS or not rule.moves):
            is_float8 = NARROW[code].bits == 8
            saturate = step.attrs.get("saturate", 1) if is_float8 else step.op == "QuantizeLinear"
            result = F._narrowed(builder().solid(result), code=code, saturate=bool(saturate))
        results.append(marked(result, code))
    return results
