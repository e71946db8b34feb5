"""What the exporter knows of ONNX's operators: their forms in each opset, and their dtypes."""

import operator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import ALL_DTYPES, DType
from mxfront._core.extras import onnx_library
from mxfront._ops.exporting import Unexportable
from mxfront._ops.registry import Array, Function
from mxfront.onnx._export.tensor import has_tensor

onnx = onnx_library("onnx")

OPSETS = range(11, 23)
USUAL_OPSET = 17  # The first with `LayerNormalization`, and one that most engines read.

CODES: dict[DType, int] = {
    dtype: onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)) for dtype in ALL_DTYPES
}
DTYPE_OF = {code: dtype for dtype, code in CODES.items()}
_BY_TEXT = {f"tensor({onnx.TensorProto.DataType.Name(c).lower()})": t for c, t in DTYPE_OF.items()}

# The dtypes, by NumPy's letters, for which ONNX Runtime has kernels where ONNX allows more.
_RUNNABLE = {
    "ef": """Acos Acosh Asin Asinh Atan Atanh AveragePool Celu Col2Im Conv ConvTranspose Cosh Det
        Elu Erf Gelu GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample GRU HardSigmoid
        HardSwish InstanceNormalization LeakyRelu LpPool LRN LSTM MaxRoiPool Mean Multinomial PRelu
        Resize RNN Selu Sinh Softplus Softsign Tan""",
    "efd": "DepthToSpace Gemm MaxPool Relu SpaceToDepth",
    "ilefd": """ArgMax ArgMin CumSum Einsum Neg Pow Range ReduceL1 ReduceL2 ReduceMax ReduceMean
        ReduceMin ReduceProd ReduceSum ReduceSumSquare TopK Trilu Where""",
    "ilLefd": """Abs Add Clip Div Greater GreaterOrEqual Less LessOrEqual MatMul Max Min Mod Mul
        Sign Sub""",
    "bBilLefd": "Pad",
    "?ilLefd": "Equal",
    "?ilef": "NonZero",
    "lfd": "Unique",
    "BIL": "BitShift",
}
_LETTERS = {name: letters for letters, names in _RUNNABLE.items() for name in names.split()}
_SUBSTITUTES = (np.int32, np.uint32, np.int64, np.float32, np.float64)


class NeedsOpset(Unexportable):
    """A later opset has what a node needs."""

    def __init__(self, opset: int, what: str) -> None:
        super().__init__(f"{what} needs opset {opset}")
        self.opset = opset


class Form(NamedTuple):
    """An operator in one opset. Inputs and outputs of one *kind* have one dtype."""

    schema: Any
    inputs: list[str]
    input_kinds: list[str]
    output_kinds: list[str]
    dtypes: dict[str, list[DType]]  # That each kind may have.

    def kind(self, position: int) -> str:
        return self.input_kinds[min(position, len(self.input_kinds) - 1)]

    def substitute(self, kind: str, dtype: DType) -> DType:
        """Return the dtype in which to work: if possible, one that loses nothing."""
        if dtype in (allowed := self.dtypes[kind]):
            return dtype
        if issubclass(dtype, np.complexfloating):
            raise Unexportable("ONNX computes with no complex numbers")
        if dtype is np.uint64 and self.schema.name in ("CumSum", "Neg", "Trilu", "Where"):
            return np.int64  # These give the same bits.
        others = [each for each in _SUBSTITUTES if each in allowed] or allowed
        return next((each for each in others if np.can_cast(dtype, each)), others[-1])


def check_opset(opset: object) -> None:
    """Refuse anything but None and the opsets that can be written."""
    if opset is not None and not (isinstance(opset, int) and opset in OPSETS):
        raise ValueError(f"expected an opset from {OPSETS[0]} to {OPSETS[-1]}, got {opset!r}")


@cache
def form_of(name: str, opset: int) -> Form:
    """Return an operator's form."""
    if not onnx.defs.has(name, opset):
        raise NeedsOpset(min(each for each in OPSETS if onnx.defs.has(name, each)), name)
    schema = onnx.defs.get_schema(name, opset)
    dtypes = {
        each.type_str: [dtype for text, dtype in _BY_TEXT.items() if text in each.types]
        for each in (*schema.inputs, *schema.outputs)
    }
    kinds = [[each.type_str for each in ends] for ends in (schema.inputs, schema.outputs)]
    if letters := _LETTERS.get(name):
        main = kinds[0][-1 if name == "Where" else 0]
        dtypes[main] = [dtype for dtype in dtypes[main] if np.dtype(dtype).char in letters]
    return Form(schema, [each.name for each in schema.inputs], kinds[0], kinds[1], dtypes)


def check_is_implied(name: str, key: str, value: Any, opset: int) -> None:
    """Refuse a keyword that the opset cannot take, unless its value is a later one's default."""
    for later in range(opset, OPSETS.stop):
        form = form_of(name, later)
        if (attribute := form.schema.attributes.get(key)) and not has_tensor(value):
            if onnx.helper.make_attribute(key, value) == attribute.default_value:
                return
            raise NeedsOpset(later, f"{name} with {key}={value!r}")
        if key in form.inputs:
            raise NeedsOpset(later, f"{name} with {key}")
    raise Unexportable(f"ONNX's {name} needs fixed numbers as its {key}")


def _sliced(data: Array, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Array:
    key = [slice(None)] * data.ndim
    for i, axis in enumerate(range(len(starts)) if axes is None else axes):
        key[axis] = slice(starts[i], ends[i], 1 if steps is None else steps[i])
    return data[tuple(key)]


def _reshaped(data: Array, shape: Any, allowzero: int = 0) -> Array:
    return data.reshape([n if n or allowzero else data.shape[i] for i, n in enumerate(shape)])


# What the nodes that rearrange weights, or add up sizes, give for constants.
ON_CONSTANTS: dict[str, Function] = {
    "Add": operator.add,
    "Cast": lambda data, to: data.astype(DTYPE_OF[to]),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Gather": lambda data, indices, axis=0: np.take(data, indices, axis),
    "Mul": operator.mul,
    "Neg": operator.neg,
    "Reshape": _reshaped,
    "Slice": _sliced,
    "Squeeze": lambda data, axes: np.squeeze(data, tuple(axes)),
    "Sub": operator.sub,
    "Transpose": lambda data, perm=None: np.transpose(data, perm),
    "Unsqueeze": lambda data, axes: np.expand_dims(data, tuple(axes)),
}
