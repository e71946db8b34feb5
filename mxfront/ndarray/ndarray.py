"""The array class and the functions that are more than one operator, under MXNet's import path."""

from mxfront._core import pickling as _pickling
from mxfront._core.dtypes import DTYPES as _DTYPES
from mxfront.ndarray._array import NDArray
from mxfront.ndarray._cached_op import CachedOp
from mxfront.ndarray._creation import (
    arange,
    array,
    empty,
    eye,
    from_numpy,
    full,
    linspace,
    ones,
    zeros,
)
from mxfront.ndarray._dlpack import from_dlpack, to_dlpack_for_read, to_dlpack_for_write
from mxfront.ndarray._functions import (
    add,
    concatenate,
    divide,
    equal,
    greater,
    greater_equal,
    histogram,
    lesser,
    lesser_equal,
    logical_and,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    modulo,
    moveaxis,
    multiply,
    not_equal,
    onehot_encode,
    power,
    split_v2,
    subtract,
    true_divide,
    waitall,
)

__all__ = [
    "CachedOp",
    "NDArray",
    "add",
    "arange",
    "array",
    "concatenate",
    "divide",
    "empty",
    "equal",
    "eye",
    "from_dlpack",
    "from_numpy",
    "full",
    "greater",
    "greater_equal",
    "histogram",
    "lesser",
    "lesser_equal",
    "linspace",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "modulo",
    "moveaxis",
    "multiply",
    "not_equal",
    "onehot_encode",
    "ones",
    "power",
    "split_v2",
    "subtract",
    "to_dlpack_for_read",
    "to_dlpack_for_write",
    "true_divide",
    "waitall",
    "zeros",
]

# Private in MXNet, but model converters read them to decode a variable's `__dtype__`.
_DTYPE_MX_TO_NP = {-1: None, **dict(enumerate(_DTYPES))}
_DTYPE_NP_TO_MX = {dtype: code for code, dtype in _DTYPE_MX_TO_NP.items()}

_pickling.publish(globals())
